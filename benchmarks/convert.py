"""The speed and memory of `allennlp convert`, on a corpus and on ten copies of it.

    python benchmarks/convert.py data/conll2003/eng.train

Each figure is of a whole process, start-up included. The status is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ALLENNLP = [sys.executable, "-m", "span_ner"]
COPIES = 10
MIN_WORDS_A_SECOND = 200_000
MAX_START_SECONDS = 1.0
NOISE = 1.2  # time may grow by this much more than COPIES


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(arguments: list[str], repeats: int, clock: str) -> Cost:
    """The best of several runs."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        with tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen([*ALLENNLP, *arguments], stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                log.seek(0)
                sys.exit(log.read())
        seconds = usage.ru_utime + usage.ru_stime if clock == "cpu" else time.perf_counter() - start
        costs.append(Cost(seconds, usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)))
    return min(costs, key=lambda cost: cost.seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="a column file, such as CoNLL-2003's eng.train")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu, if busy")
    args = parser.parse_args()
    counts = subprocess.check_output([*ALLENNLP, "corpus-stats", str(args.corpus), "--json"])
    words = json.loads(counts)["words"]
    with tempfile.TemporaryDirectory() as folder:
        large, tiny = Path(folder, "large.conll"), Path(folder, "tiny.conll")
        with large.open("wb") as stream:
            for _ in range(COPIES):
                stream.write(args.corpus.read_bytes() + b"\n\n")
        tiny.write_text("Oslo B-LOC\n")
        output = [str(Path(folder, "out.jsonl")), "--force"]
        commands = [["convert", str(tiny), *output], ["corpus-stats", str(tiny)]]
        commands += [["download", "-h"]]
        starts = [measure(command, args.repeats, args.clock).seconds for command in commands]
        one, ten = (
            measure(["convert", str(path), *output], args.repeats, args.clock)
            for path in (args.corpus, large)
        )
    print(f"| Words | Seconds ({args.clock}) | Words a second | Peak MB |")
    print("| --- | --- | --- | --- |")
    for count, cost in ((words, one), (words * COPIES, ten)):
        speed = count / cost.seconds
        print(f"| {count:,} | {cost.seconds:.2f} | {speed:,.0f} | {cost.megabytes:.0f} |")
    for command, seconds in zip(commands, starts, strict=True):
        print(f"Start of {command[0]}: {seconds:.2f} s")
    targets = {
        f"{MIN_WORDS_A_SECOND:,} words a second": words / one.seconds >= MIN_WORDS_A_SECOND,
        "time at most linear": ten.seconds <= NOISE * COPIES * one.seconds,
        "memory at most linear": ten.megabytes <= COPIES * one.megabytes,
        f"start in under {MAX_START_SECONDS:g} s": max(starts) < MAX_START_SECONDS,
    }
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
