"""Mail, as one message (.eml) or a mailbox (.mbox): From, To, Cc, Subject and one body of each."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.headerregistry import HeaderRegistry
from email.message import Message
from pathlib import Path
from typing import cast

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.documents import plain_text
from span_ner.formats.documents.html import page_text
from span_ner.formats.files.encodings import BYTE_ORDER_MARKS, detect_encoding
from span_ner.formats.files.text import open_bytes, read_bytes, read_text
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import BadInput, Notes, quote
from span_ner.formats.shared.options import ReadOptions

HEADERS = ("From", "To", "Cc", "Subject")
MAX_DEPTH = 100  # of parts within parts

# Every header as mere text. Parsed as addresses, "a@b.example (Ann Lee)" would lose its name.
_AS_TEXT = HeaderRegistry(use_default_map=False)
# What mail programs mean by these names.
_CHARSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}
_SEPARATOR = re.compile(rb"From (\S* +[A-Z][a-z]{2},? .*\d\d:\d\d|(- *)?\r?$)")
_QUOTED_FROM = re.compile(rb">+From ")
_HEADER_BLOCK = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_MACHINE_HEADER = re.compile(rb"(?im)^(message-id|mime-version|received|return-path):")


def read_message(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    data = read_bytes(path)
    if data.startswith(BYTE_ORDER_MARKS):  # an editor has saved it
        data = read_text(path).encode()
    yield Document(_Mail(path, options, notes).text(data), id=str(path))


def read_mailbox(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    with open_bytes(path) as stream:
        lines = (line for run in stream for line in run.splitlines(keepends=True))  # at CR too
        for number, data in enumerate(_messages(lines, path), 1):
            try:
                text = _Mail(f"{path}, message {number}", options, notes).text(data)
            except UserError as error:
                notes.report(BadInput(str(error), "message"))
            else:
                yield Document(text, id=f"{path}:{number}")


def _messages(lines: Iterable[bytes], path: Path) -> Iterator[bytes]:
    """The `mailbox` module would open the file for writing, and cut at any line with "From "."""
    message: list[bytes] | None = None
    for line in lines:
        if _SEPARATOR.match(line.removeprefix(codecs.BOM_UTF8)):
            if message is not None:
                yield b"".join(message)
            message = []
        elif message is not None:
            message.append(line[1:] if _QUOTED_FROM.match(line) else line)
        elif line.strip():
            raise UserError(
                f'{path} does not start with a line "From SENDER DATE", as a mailbox does. '
                "--from eml reads one message."
            )
    if message is not None:
        yield b"".join(message)


class _Mail:
    """Decodes one message, and counts what it leaves out."""

    def __init__(self, place: str | Path, options: ReadOptions, notes: Notes) -> None:
        self._place, self._encoding, self._notes = place, options.encoding, notes

    def text(self, data: bytes) -> str:
        try:
            message = message_from_bytes(data.lstrip(b"\r\n"))
            headers, body = "\n".join(self._headers(message)), self._body(message, 0)
        except RecursionError:
            raise self._too_deep() from None
        except (MessageError, UnicodeError, LookupError) as error:
            cause = f"cannot be decoded ({error}). Name its encoding with --encoding."
            raise UserError(f"{self._place}: {cause}") from None
        return "\n\n".join(filter(None, [headers, body]))

    def _headers(self, message: Message) -> Iterator[str]:
        for name in HEADERS:
            for key, raw in message.raw_items():
                if key.lower() == name.lower():
                    data = raw.encode("ascii", "surrogateescape")
                    folded = self._decoded(data, "utf-8", message.get_content_charset())
                    if value := _header_text(folded):
                        yield f"{name}: {value}"

    def _body(self, part: Message, depth: int) -> str:
        """Of alternatives, the plain one. Some programs cut a body into parts around each file."""
        if depth > MAX_DEPTH:
            raise self._too_deep()
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            parts = cast(list[Message], part.get_payload())
            if part.get_content_subtype() == "alternative":
                parts = sorted(parts, key=lambda each: each.get_content_type() != "text/plain")
                return next(filter(None, (self._body(each, depth + 1) for each in parts)), "")
            return "\n\n".join(filter(None, (self._body(each, depth + 1) for each in parts)))
        kind = part.get_content_type()
        is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
        is_file = part.get_content_disposition() == "attachment" or part.get_filename()
        if not is_text or (is_file and depth):
            name = _header_text(part.get_filename() or kind)
            self._notes.skip("attachments, which are not read", f"{quote(name)} in {self._place}")
            return ""
        data = cast(bytes, part.get_payload(decode=True))
        text = self._decoded(data, part.get_content_charset()).replace("\r\n", "\n")
        return page_text(text, self._place, self._notes) if kind == "text/html" else text.strip()

    def _decoded(self, data: bytes, *charsets: str | None) -> str:
        """By the first charset that fits. Mail often names none, or a wrong one."""
        for charset in filter(None, charsets):
            with suppress(ValueError, LookupError):
                return data.decode(_CHARSETS.get(charset, charset))
        return data.decode(self._encoding or detect_encoding(data, self._place))

    def _too_deep(self) -> UserError:
        cause = f"its parts are nested more than {MAX_DEPTH} deep"
        return UserError(f"{self._place}: {cause}. Save its text as a .txt file.")


def _header_text(folded: str) -> str:
    return " ".join(str(_AS_TEXT("text", " ".join(folded.split()))).split())


def _is_message(sample: Sample) -> bool:
    """By its name, or as a mail folder's files have none, by a header that only programs write."""
    headers = sample.suffix not in plain_text.SUFFIXES and _HEADER_BLOCK.match(sample.head)
    return sample.suffix == ".eml" or bool(headers and _MACHINE_HEADER.search(headers[0]))


def _is_mailbox(sample: Sample) -> bool:
    first, _, rest = sample.head.partition(b"\n")
    starts_as_one = bool(_SEPARATOR.match(first) and _HEADER_BLOCK.match(rest))
    is_named_otherwise = sample.suffix in (*plain_text.SUFFIXES, ".eml")
    return sample.suffix == ".mbox" or (starts_as_one and not is_named_otherwise)


register_format(
    Format("eml", read_message, recognise=_is_message, rank=Rank.CERTAIN, has_entities=False)
)
register_format(
    Format("mbox", read_mailbox, recognise=_is_mailbox, rank=Rank.CERTAIN, has_entities=False)
)
