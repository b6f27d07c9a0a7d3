"""Data, runs and scores, each made once and named by what it is made of."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import span_ner
from span_ner.commands.main import main
from span_ner.common.outputs import atomic_write
from span_ner.corpora.sources import read_input
from span_ner.curation.selection import count_words
from span_ner.document import Document, Entity, Sentence
from span_ner.formats.standard.record import to_record
from span_ner.scoring import score_documents
from span_ner.scoring.counts import Counts
from span_ner.training.configs import load_config
from span_ner.training.run_files import is_finished

Scores = dict[str, list[int]]  # label -> correct, predicted, gold


@dataclass
class Workspace:
    folder: Path
    split: str

    def write(self, documents: Iterable[Document]) -> Path:
        content = "".join(json.dumps(to_record(document)) + "\n" for document in documents)
        path = self.folder / "data" / f"{_digest(content)}.jsonl"
        if not path.exists():
            with atomic_write(path) as file:
                file.write(content)
        return path

    def train(self, name: str, config: str, *mixins: str, **fields: Any) -> Path:
        settings = [f"{field}={json.dumps(value, default=str)}" for field, value in fields.items()]
        run = self.folder / f"{name}-{_digest(load_config(config, mixins, settings))}"
        if not is_finished(run):
            flags = [f"--with={mixin}" for mixin in mixins] + [f"--set={s}" for s in settings]
            _allennlp("train", config, *flags, "-s", run, *(["--recover"] if run.exists() else []))
        return run

    def output(self, *command: Any) -> Path:
        """The `--output-file` of an `allennlp` command."""
        path = self.folder / "data" / f"{command[0]}-{_digest(command)}.jsonl"
        if not path.exists():
            _allennlp(*command, "--output-file", path)
        return path

    def scores(self, run: Path, data: str | Path) -> Scores:
        kept = run / f"scores-{_digest(data)}.json"
        if not kept.exists():
            gold = read(data)
            labels = score_documents(gold, list(span_ner.load(run).pipe(gold))).labels
            with atomic_write(kept) as file:
                json.dump({n: [c.correct, c.predicted, c.gold] for n, c in labels.items()}, file)
        return json.loads(kept.read_bytes())

    def conll_f1(self, run: Path) -> float:
        return f1_of(self.scores(run, f"corpus:conll2003/{self.split}"))


def f1_of(scores: Scores, labels: Sequence[str] | None = None) -> float:
    return Counts(*map(sum, zip(*(scores[label] for label in labels or scores), strict=True))).f1


def read(data: str | Path) -> list[Document]:
    return list(read_input(data))


def marking(documents: Iterable[Document], labels: Sequence[str]) -> list[Document]:
    """With only the entities of these labels, and no word of that."""
    return [replace(d, entities=[e for e in d.entities if e.label in labels]) for d in documents]


def sentences(documents: Iterable[Document]) -> list[Document]:
    """Each given sentence as a document."""
    return [_alone(d, sentence) for d in documents for sentence in d.sentences or ()]


def first_words(documents: Iterable[Document], words: int) -> list[Document]:
    """The first documents, as many as fit in so many words."""
    taken = []
    for document in documents:
        if (words := words - count_words(document)) < 0:
            break
        taken.append(document)
    return taken


def _alone(document: Document, sentence: Sentence) -> Document:
    start, end = sentence.start, sentence.end
    inside = [e for e in document.entities if start <= e.start and e.end <= end]
    entities = [Entity(e.start - start, e.end - start, e.label) for e in inside]
    words = [(first - start, last - start) for first, last in sentence.words]
    return Document(document.text[start:end], entities, [Sentence(words)])


def _allennlp(*arguments: Any) -> None:
    if status := main(list(map(str, arguments))):
        raise SystemExit(status)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:10]
