"""What a command or a config names as data: a path, or `corpus:NAME/SPLIT` in the data folder."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from span_ner.common.files import data_folder, shipped_folder
from span_ner.corpora.named import locate
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import Notes, ReadOptions, read_documents
from span_ner.formats.corpus import CorpusReader
from span_ner.formats.detection.formats import ARCHIVE
from span_ner.formats.reading import PlacedDocument
from span_ner.formats.shared.review import gold_only
from span_ner.formats.texts import TextReader

CORPUS_PREFIX = "corpus:"


@dataclass
class Source:
    path: Path
    format: str | None
    options: ReadOptions

    @property
    def files(self) -> list[Path]:
        """The data, and the files that its options name."""
        named = (self.options.label_names, self.options.split_lists, self.options.texts)
        return [self.path, *(Path(name) for name in named if isinstance(name, str))]

    def read(self, notes: Notes | None = None) -> Iterator[Document]:
        """Its gold, or with `texts_only` its texts."""
        documents = self.read_any(notes)
        return documents if self.options.texts_only else gold_only(documents, self.path)

    def read_any(self, notes: Notes | None = None) -> Iterator[Document]:
        """Its gold; or, if nothing in it is annotated, its texts, marked as unreviewed."""
        return read_documents(self.path, self.format, self.options, notes)

    def read_with_ids(self, notes: Notes) -> Iterator[Document]:
        return (placed.with_id() for placed in self.read_with_places(notes))

    def read_with_places(self, notes: Notes) -> Iterator[PlacedDocument]:
        reader = TextReader if self.options.texts_only else CorpusReader
        return reader(self.format).read(self.path, self.options, notes)


def read_input(
    name: str | Path,
    format: str | None = None,
    options: ReadOptions | None = None,
    notes: Notes | None = None,
) -> Iterator[Document]:
    """As `read_documents`, for whatever a command takes as data, `corpus:NAME/SPLIT` too."""
    return locate_input(name, format, options).read(notes)


def locate_input(
    name: str | Path, format: str | None = None, options: ReadOptions | None = None
) -> Source:
    return find_source(str(name), format, vars(options or ReadOptions()))


def find_source(
    name: str, format: str | None = None, read_options: dict[str, Any] | None = None
) -> Source:
    """`format` and `read_options` override what the corpus itself implies."""
    known = [field.name for field in fields(ReadOptions)]
    for key in read_options or {}:
        if key not in known:
            settable = known[: known.index("layout")]  # detection and redaction fill in the rest
            raise UserError(f"read_options has no {key!r}. It takes: {', '.join(settable)}.")
    corpus, _, split = name.removeprefix(CORPUS_PREFIX).partition("/")
    if not name.startswith(CORPUS_PREFIX):
        source = Source(Path(name), None, ReadOptions())
    elif corpus == "sample":
        path = shipped_folder("fixtures") / "sample_corpus" / f"{split}.jsonl"
        source = Source(path, None, ReadOptions())
    else:
        found = locate(corpus, split, data_folder())
        source = Source(found.path, found.format, found.options)
    if name != "-" and not source.path.exists():
        raise UserError(f"{source.path} does not exist. Check the path.")
    defaults = ReadOptions()
    given = {k: v for k, v in (read_options or {}).items() if v != getattr(defaults, k)}
    options = replace(source.options, **given)
    format = format or source.format
    if options.texts_only and name.startswith(CORPUS_PREFIX) and format is None:
        format = _format_of_corpus(source.path, options)
    return Source(source.path, format, options)


def _format_of_corpus(path: Path, options: ReadOptions) -> str | None:
    """A named corpus gives its words as texts, though its files may be called .txt."""
    files = CorpusReader().find_files(path, replace(options, texts_only=False), Notes())
    formats = {file.format for file in files} - {ARCHIVE}
    return formats.pop() if len(formats) == 1 else None


def data_names(config: dict[str, Any]) -> list[str]:
    """The data that training this config reads, if it uses span_ner's reader."""
    reader = config.get("dataset_reader")
    if not isinstance(reader, dict) or reader.get("type") != "span_ner":
        return []
    keys = ["train_data_path", "validation_data_path"]
    keys += ["test_data_path"] if config.get("evaluate_on_test") else []
    values = [config[key] for key in keys if config.get(key) is not None]
    return [str(name) for v in values for name in (v if isinstance(v, list) else [v])]
