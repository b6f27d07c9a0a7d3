"""A Word file (.docx): one document of its headers, body, notes, comments and footers.

As in a web page, a blank line ends each paragraph and a tab each cell. Tracked changes are read as
if accepted.
"""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.documents import plain_text
from span_ner.formats.files.archives import check_zip, zip_has
from span_ner.formats.files.text import read_bytes
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_PARTS_AFTER = ("footnotes", "endnotes", "comments", "footer")
_EMBEDDED = ("oleObject", "package", "aFChunk", "chart", "diagramData")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Settings, what was deleted or moved away, ruby, and the copy of a text box for older programs.
_NOT_TEXT = {"pPr", "rPr", "sdtPr", "del", "moveFrom", "rt", "Fallback"}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    import docx

    data = read_bytes(path)
    if data.startswith(_COMPOUND_FILE):
        raise UserError(f"{path} has a password, or is an old .doc. Save it as .docx, with none.")
    try:
        check_zip(path, zipfile.ZipFile(io.BytesIO(data)))
        main = docx.Document(io.BytesIO(data)).part
        roots = [*_parts(main, "header"), main.element, *_parts(main, *_PARTS_AFTER)]
    except UserError:
        raise
    except Exception as error:  # python-docx passes on those of zip, zlib, XML and its own checks
        raise UserError(f"{path} is a damaged Word file ({error}). Save it again.") from None
    for link in main.rels.values():
        if link.reltype.rpartition("/")[2] in _EMBEDDED:
            notes.skip("attachments, which are not read", f"{quote(link.target_ref)} in {path}")
    reader = _WordText()
    texts = ("\n\n".join(reader.blocks(root)) for root in roots)
    text = "\n\n".join(dict.fromkeys(filter(None, texts)))  # each section may repeat a header
    if reader.hidden:
        example = f"{quote(reader.hidden[0])} in {path}"
        notes.ignore("pieces of text that a Word file hides", example, len(reader.hidden))
    if not text:
        notes.skip("Word files with no text (pictures are not read)", str(path))
    yield Document(text, id=str(path))


def _parts(main: Any, *kinds: str) -> Iterator[Any]:
    from docx.oxml import parse_xml

    for kind in kinds:
        for link in main.rels.values():
            if link.reltype.endswith(f"/{kind}") and not link.is_external:
                yield parse_xml(link.target_part.blob)


class _WordText:
    """Walks the XML, since python-docx's own `text` passes over insertions, fields and boxes."""

    def __init__(self) -> None:
        self.hidden: list[str] = []

    def blocks(self, element: Any) -> Iterator[str]:
        """The paragraphs and the rows of tables, in order."""
        for child in _children(element):
            if _name(child) == "p":
                boxes: list[Any] = []
                if text := "".join(self._pieces(child, boxes)).strip():
                    yield text
                yield from (block for box in boxes for block in self.blocks(box))
            elif _name(child) == "tr":
                if row := "\t".join(self._cells(child)).strip():
                    yield row
            else:
                yield from self.blocks(child)

    def _cells(self, row: Any) -> Iterator[str]:
        for child in _children(row):
            if _name(child) == "tc":
                yield "\n\n".join(self.blocks(child))
            else:
                yield from self._cells(child)

    def _pieces(self, element: Any, boxes: list[Any]) -> Iterator[str]:
        """The text of a paragraph. Its text boxes are put aside, so as not to cut a sentence."""
        for child in _children(element):
            name = _name(child)
            if name == "txbxContent":
                boxes.append(child)
            elif name == "r" and _is_hidden(child):
                self.hidden += filter(None, ["".join(self._pieces(child, [])).strip()])
            elif name == "t":
                yield child.text or ""
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            else:
                yield from self._pieces(child, boxes)


def _children(element: Any) -> Iterator[Any]:
    return (child for child in element.iterchildren("*") if _name(child) not in _NOT_TEXT)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _is_hidden(run: Any) -> bool:
    mark = run.find(f"{_W}rPr/{_W}vanish")
    return mark is not None and mark.get(f"{_W}val") not in ("0", "false", "off")


def _recognise(sample: Sample) -> bool:
    is_unnamed = plain_text.has_no_suffix(sample)
    return sample.suffix == ".docx" or (is_unnamed and zip_has(sample.path, "word/document.xml"))


register_format(Format("docx", read, recognise=_recognise, rank=Rank.CERTAIN, has_entities=False))
