"""What redaction leaves readable, and its speed. Writes `redaction` into results.json.

    python benchmarks/redaction.py synthetic NAME MODEL data/presidio/synthetic.jsonl.gz
    python benchmarks/redaction.py corpus NAME MODEL meddocan/test.jsonl
    python benchmarks/redaction.py speed NAME MODEL corpus:conll2003/test

`synthetic` and `corpus` run `allennlp evaluate --redaction` with its defaults. `synthetic` takes
the second half of presidio-research's synthetic set, as the defaults were chosen on the first.
Each replaces the entry NAME of its kind, and leaves the others.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import span_ner
from span_ner import Document, Entity, Redactor
from span_ner.common.outputs import atomic_write
from span_ner.corpora.sources import read_input
from span_ner.formats import Notes, write_documents
from span_ner.redaction.redactor import THRESHOLD

KINDS = {
    "persons": ["PERSON"],
    "addresses_and_ids": ["EMAIL_ADDRESS", "DOMAIN_NAME", "IBAN_CODE", "US_SSN", "IP_ADDRESS"],
    "cards": ["CREDIT_CARD"],
    "phones": ["PHONE_NUMBER"],
}
GROWTH = 8  # how much longer the long text of each pair is
SHORT_CHARACTERS = 25_000


def evaluated(model: str, data: str | Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "span_ner", "evaluate", model, str(data), "--redaction"]
    return {"threshold": THRESHOLD} | json.loads(subprocess.check_output([*command, "--json"]))


def corpus(args: argparse.Namespace) -> dict[str, Any]:
    return evaluated(args.model, args.data)


def synthetic(args: argparse.Namespace) -> dict[str, Any]:
    documents = list(read_input(args.data))
    with tempfile.TemporaryDirectory() as folder:
        half = Path(folder, "second_half.jsonl")
        write_documents(documents[len(documents) // 2 :], half, "record", Notes())
        scores = evaluated(args.model, half)
    hidden = {}
    for kind, labels in KINDS.items():
        counts = [scores["labels"][label] for label in labels if label in scores["labels"]]
        readable = sum(each["wholly"] + each["partly"] for each in counts)
        hidden[kind] = 1 - readable / sum(each["entities"] for each in counts)
    return {"wholly_hidden": hidden} | scores


def seconds(work: Callable[[], Iterator[Any]]) -> float:
    start = time.perf_counter()
    deque(work(), maxlen=0)
    return time.perf_counter() - start


def speed(args: argparse.Namespace) -> dict[str, Any]:
    """Tagging and redaction take turns on the same raw texts, with the model loaded."""
    every = [document.text for document in read_input(args.data)]
    texts, words = [], 0
    for text in every:
        if words < args.words:
            texts.append(text)
            words += len(text.split())
    tagger = span_ner.load(args.model)
    seconds(lambda: tagger.pipe_redacted(texts[:5]))
    turns = [
        (seconds(lambda: tagger.pipe(texts)), seconds(lambda: tagger.pipe_redacted(texts)))
        for _ in range(args.turns)
    ]
    tagging, redacting = map(statistics.median, zip(*turns, strict=True))
    book = "\n\n".join(every)
    growth = {"book": time_growth(book, lambda text: lambda: tagger.pipe_redacted([text]), 1)}
    redactor = Redactor(placeholders="numbered")

    def without_model(text: str) -> Callable[[], Iterator[Document]]:
        starts = (start for start in range(len(text)) if text.startswith("Ann Lee", start))
        document = Document(text, [Entity(start, start + 7, "PER") for start in starts])
        return lambda: map(redactor.redact, [document])

    for name, unit in {"digits": "7", "numbers": "1234 56 ", "one_name": "Ann Lee left. "}.items():
        growth[name] = time_growth(unit, without_model, 5)
    return {
        "words": words,
        "tagging_words_a_second": words / tagging,
        "redaction_words_a_second": words / redacting,
        "share_of_tagging": statistics.median(tag / redact for tag, redact in turns),
        "text_growth": GROWTH,
        "time_growth": growth,
    }


def time_growth(
    unit: str, prepare: Callable[[str], Callable[[], Iterator[Any]]], repeats: int
) -> float:
    """How many times as long one text takes, if it is `GROWTH` copies of a shorter one."""
    text = (unit * (SHORT_CHARACTERS // len(unit) + 1))[:SHORT_CHARACTERS]
    short, long = prepare(text), prepare(text * GROWTH)
    return min(map(seconds, [long] * repeats)) / min(map(seconds, [short] * max(repeats, 3)))


def main() -> None:
    steps = {"synthetic": synthetic, "corpus": corpus, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=steps)
    for name in ("name", "model", "data"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("--words", type=int, default=20_000, help="to time in each turn")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--json", type=Path, default=Path(__file__).with_name("results.json"))
    args = parser.parse_args()
    entry = steps[args.step](args)
    results = json.loads(args.json.read_bytes()) if args.json.exists() else {}
    results.setdefault("redaction", {}).setdefault(args.step, {})[args.name] = entry
    with atomic_write(args.json) as file:
        file.write(json.dumps(results, indent=2) + "\n")
    print(json.dumps({key: value for key, value in entry.items() if key != "labels"}, indent=2))


if __name__ == "__main__":
    main()
