"""`--to counts`: a row for each distinct name and label, the commonest first."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from span_ner.document import Document
from span_ner.formats.files.table_writers import OutputTable, TableWriter
from span_ner.formats.format import Format, Writer, register_format
from span_ner.formats.shared.notes import Notes
from span_ner.processing.words import WORD_BREAK

_COLUMNS = {"text": str, "label": str, "mentions": int, "documents": int}
_LINE_BREAK = re.compile(r"[\n\r][\s>]*")  # with the margin of quoted mail

_Name = tuple[str, str]  # its letters with no spacing, and its label


def write(documents: Iterable[Document], write_table: TableWriter, notes: Notes) -> None:
    """Names that differ only in spacing share a row, which shows the commonest spelling."""
    spellings: dict[_Name, Counter[str]] = defaultdict(Counter)
    in_documents: Counter[_Name] = Counter()
    for document in documents:
        names = set()
        for entity in document.entities:
            spelling = _on_one_line(entity.text)
            names.add(name := (spelling.replace(" ", ""), entity.label))
            spellings[name][spelling] += 1
        in_documents.update(names)
    rows = [
        (counts.most_common(1)[0][0], name[1], counts.total(), in_documents[name])
        for name, counts in spellings.items()
    ]
    rows.sort(key=lambda row: (-row[2], -row[3], row))
    write_table(OutputTable(_COLUMNS, map(list, rows)), notes)


def _on_one_line(text: str) -> str:
    """A hyphen at a line's end goes in "Copen-hagen", and stays in "Jean-Pierre"."""
    joined = WORD_BREAK.sub(lambda at: "" if text[at.end() :][:1].islower() else at[1], text)
    words = _LINE_BREAK.sub(" ", joined).replace("\N{SOFT HYPHEN}", "").split()
    return unicodedata.normalize("NFC", " ".join(words))


register_format(Format("counts", writer=Writer(write, ".csv", "table")))
