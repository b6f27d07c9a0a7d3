"""A PDF: one document of its pages' text and its filled-in fields, with a blank line after each."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.text import check_expansion, read_bytes
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

_LIGATURE = re.compile("[\ufb00-\ufb06]")  # such as "fi", which typesetting makes one character


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it tells of each flaw that it mends
    data = read_bytes(path)
    try:
        pdf = pypdf.PdfReader(io.BytesIO(data))
        _check_expansion(pdf, path)
        pages = [page.extract_text().strip() for page in pdf.pages]
        fields = [value for value in pdf.get_form_text_fields().values() if isinstance(value, str)]
        attachments = [attachment.name for attachment in pdf.attachment_list]
    except UserError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise UserError(f"{path} has a password. Save a copy with none.") from None
    except Exception as error:  # pypdf passes on Python's own where a file is damaged
        raise UserError(f"{path} cannot be read as a PDF ({error}). Save it again.") from None
    text = "\n\n".join(filter(None, [*pages, *map(str.strip, fields)]))
    if not text:
        raise UserError(
            f"{path} is a PDF with no text, as a scan is. Add its text with OCR, such as ocrmypdf."
        )
    for number in (number for number, page in enumerate(pages, 1) if not page):
        notes.skip("pages with no text, which may be scans", f"{path}, page {number}")
    for name in attachments:
        notes.skip("attachments, which are not read", f"{quote(name)} in {path}")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    yield Document(text, id=str(path))


def _check_expansion(pdf: Any, path: Path) -> None:
    """pypdf limits each stream, but a file may have many, or show one on every page."""
    packed, unpacked = path.stat().st_size, 0
    for page in pdf.pages:
        if (contents := page.get_contents()) is not None:
            check_expansion(path, packed, unpacked := unpacked + len(contents.get_data()))


def _recognise(sample: Sample) -> bool:
    return sample.suffix == ".pdf" or sample.head.startswith(b"%PDF-")


register_format(Format("pdf", read, recognise=_recognise, rank=Rank.CERTAIN, has_entities=False))
