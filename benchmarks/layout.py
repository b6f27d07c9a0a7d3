"""How well, and how fast, raw text is read: the figures of docs/results.md.

    python benchmarks/layout.py runs/biaffine_conll2003

MODEL has CoNLL-2003's labels. The data folder (SPAN_NER_DATA) holds conll2003/, meddocan/, chia/
and klue/. The lists, tables and signatures in layout_cases/ are model-written and model-labelled.
The status is 1 if a bar is missed.
"""

import argparse
import io
import json
import os
import re
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import span_ner
from span_ner import Document, Entity
from span_ner.commands.main import main as allennlp
from span_ner.common.files import data_folder
from span_ner.common.tables import plain_table
from span_ner.corpora.sources import find_source
from span_ner.processing.alignment import CROSSING, SECOND_LABEL
from span_ner.scoring import score_documents
from span_ner.tagger import Tagger

ROOT = Path(__file__).parents[1]
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# A corpus -> its encoder, the least share in reach, and the flags that it is read with.
REACH = {
    "meddocan": (MULTILINGUAL, 99.5, []),
    "chia": (ENGLISH, 99.5, ["--skip-bad"]),
    "klue": (MULTILINGUAL, 90.0, []),
}
LONG_TEXTS: dict[str, Callable[[int], str]] = {
    "short lines": lambda size: "".join(f"Name {n}\n" for n in range(size)),
    "words with no white space": lambda size: "".join(f"a{n}," for n in range(size // 2)),
    "flag emoji": lambda size: "🇩🇪" * size,
}
# Run by each checkout: the CPU seconds for each line's list of texts.
TIMING = """
import json, sys, time, span_ner
tagger = span_ner.load(sys.argv[1])
for texts in map(json.loads, sys.stdin):
    start = time.process_time()
    list(tagger.pipe(texts))
    print(time.process_time() - start, flush=True)
"""
TEXTS_A_TURN = 8


class Row(NamedTuple):
    measure: str
    value: float
    bar: str = ""
    is_met: bool = True


def at_most(measure: str, value: float, bar: float) -> Row:
    return Row(measure, value, f"at most {bar}", value <= bar)


def at_least(measure: str, value: float, bar: float) -> Row:
    return Row(measure, value, f"at least {bar}", value >= bar)


def f1(tagger: Tagger, gold: list[Document]) -> float:
    return 100 * score_documents(gold, list(tagger.pipe(gold))).to_json()["f1"]


def conll(split: str) -> list[Document]:
    return list(find_source(f"corpus:conll2003/{split}").read())


def hard_wrapped(document: Document, width: int = 72) -> Document:
    """Spaces become line breaks, so that the entities keep their offsets."""
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    text = "\n".join(map(wrapper.fill, document.text.split("\n")))
    return replace(document, text=text, sentences=None)


def in_case(document: Document, change: Callable[[str], str]) -> Document:
    """A letter that would become two stays as it is."""
    text = "".join(change(c) if len(change(c)) == 1 else c for c in document.text)
    return replace(document, text=text)


def laid_out(split: str) -> Iterator[Document]:
    """The cases, in which an entity is written {LABEL text}."""
    cases = (ROOT / "benchmarks" / "layout_cases" / f"{split}.txt").read_text("utf-8")
    for case in cases.split("====\n"):
        text, entities = "", []
        for before, label, name in re.findall(r"([^{]*)(?:\{(\w+) ([^}]*)\})?", case):
            text += before + name
            if label:
                entities.append(Entity(len(text) - len(name), len(text), label))
        yield Document(text, entities)


def raw_text(tagger: Tagger, args: argparse.Namespace) -> Iterator[Row]:
    documents = conll(args.split)
    given = f1(tagger, documents)
    yield Row(f"CoNLL-2003 {args.split} as given sentences: F1", given)
    lines = [replace(document, sentences=None) for document in documents]
    yield at_most("As raw text, a sentence a line: F1 below that", given - f1(tagger, lines), 0.8)
    wrapped = list(map(hard_wrapped, documents))
    yield at_most("The same, wrapped at 72 columns", given - f1(tagger, wrapped), 0.8)


def lists(tagger: Tagger, args: argparse.Namespace) -> Iterator[Row]:
    gold = list(laid_out(args.split))
    count = sum(len(document.entities) for document in gold)
    scores = score_documents(gold, list(tagger.pipe(gold))).to_json()
    measure = f"Found of {count} entities in lists, tables and signatures, %"
    yield at_least(measure, 100 * scores["recall"], 90)
    yield Row("Precision there, %", 100 * scores["precision"])


def case(tagger: Tagger, args: argparse.Namespace) -> Iterator[Row]:
    documents = conll(args.split)
    for name, change in {"its own": str, "lower": str.lower, "upper": str.upper}.items():
        changed = [in_case(document, change) for document in documents]
        yield Row(f"CoNLL-2003 {args.split} in {name} case: F1", f1(tagger, changed))


def reach(tagger: Tagger, args: argparse.Namespace) -> Iterator[Row]:
    for corpus, (encoder, bar, flags) in REACH.items():
        with redirect_stdout(io.StringIO()) as output:
            folder = str(data_folder() / corpus)
            if allennlp(["corpus-stats", folder, "--json", "--encoder", encoder, *flags]):
                sys.exit(2)
        counts = json.loads(output.getvalue())
        # A second label or a crossing is out of the heads' reach, however the text is cut.
        cut = (n for why, n in counts["unreachable"].items() if why not in (SECOND_LABEL, CROSSING))
        share = 1 - sum(cut) / counts["entities"]
        edges = "pieces" if counts["piece_spans"] else "words"
        yield at_least(f"Reachable entities in {corpus}, at {edges}, %", 100 * share, bar)
    if args.klue_model:
        documents = list(find_source(str(data_folder() / "klue" / f"{args.split}.jsonl.gz")).read())
        yield Row(f"KLUE {args.split}: F1", f1(span_ner.load(args.klue_model), documents))


def growth(tagger: Tagger, args: argparse.Namespace) -> Iterator[Row]:
    for name, make in LONG_TEXTS.items():
        seconds = []
        for size in (10_000, 100_000):
            document, start = Document(make(size)), time.process_time()
            tagger.backend.builder.build(document)
            seconds.append(time.process_time() - start)
        measure = f"Time to cut 100,000 {name}, over that for 10,000"
        yield at_most(measure, seconds[1] / seconds[0], 20)


def speed(tagger: Tagger, args: argparse.Namespace) -> Iterator[Row]:
    """Both checkouts run MODEL, so the earlier one must have exported it."""
    if args.against is None:
        sys.exit("speed needs --against: a checkout to compare with.")
    sentences = (document.text.split("\n") for document in conll(args.split))
    prose = [" ".join(line for line in lines if line.endswith(".")) for lines in sentences]
    for name, texts in {"prose": prose, "wrapped prose": list(map(textwrap.fill, prose))}.items():
        earlier, today = _seconds_in_turns([args.against, ROOT], args.model, texts)
        yield at_least(f"Speed on {name}, % of {args.against}'s", 100 * earlier / today, 90)


def _seconds_in_turns(checkouts: list[Path], model: str, texts: list[str]) -> list[float]:
    """They take turns, since a slow spell of the machine would otherwise decide."""
    command = [sys.executable, "-c", TIMING, str(Path(model).resolve())]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    seconds = [0.0] * len(checkouts)
    with ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen(command, cwd=path, env=environment, **pipes))
            for path in checkouts
        ]
        for start in range(0, len(texts), TEXTS_A_TURN):
            for index, worker in enumerate(workers):
                turn = json.dumps(texts[start : start + TEXTS_A_TURN])
                print(turn, file=worker.stdin, flush=True)
                seconds[index] += float(worker.stdout.readline())
    return seconds


PARTS = {part.__name__: part for part in (raw_text, lists, reach, growth, case, speed)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS)[:4])
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="tune on dev")
    parser.add_argument("--klue-model", metavar="MODEL", help="also score this one, in reach")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="for speed")
    parser.add_argument("-o", "--overrides", default="", help="JSON that overrides MODEL's config")
    args = parser.parse_args()
    tagger = span_ner.load(args.model, overrides=args.overrides)
    rows = [row for name in args.only for row in PARTS[name](tagger, args)]
    table = [[r.measure, f"{r.value:.2f}", r.bar, "" if r.is_met else "MISSED"] for r in rows]
    print(plain_table([["measure", "value", "bar", ""], *table]))
    return 0 if all(row.is_met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
