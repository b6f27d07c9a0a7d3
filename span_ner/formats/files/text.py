"""Bytes to text: the one place that opens, unpacks and decodes a file."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

from span_ner.common.outputs import note_input
from span_ner.errors import UserError
from span_ner.formats.files.encodings import NotText as NotText
from span_ner.formats.files.encodings import detect_encoding
from span_ner.formats.shared.notes import BadInput, Notes

MAX_EXPANSION = 200  # compressed data may grow this many times ...
FREE_EXPANSION_BYTES = 128 << 20  # ... once it is larger than this
CHUNK_BYTES = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"
_DECODED_BYTES = 1 << 16
_RESUMED: dict[str, IO[bytes]] = {}
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # as "surrogateescape" decodes one


def read_lines(
    path: str | Path, encoding: str | None = None, notes: Notes | None = None
) -> Generator[str, None, None]:
    """The lines of a file, or of standard input for "-", lazily and without their line ends.

    A line that cannot be decoded is rejected in `notes`, and is given as an empty one.
    """
    with closing(decoded_lines(path, encoding)) as lines:
        for number, line in enumerate(lines, 1):
            if not line.isascii():
                try:
                    check_decoded(line, path, number)
                except UserError as error:
                    (notes or Notes()).report(BadInput(str(error), "line"))
                    line = ""
            yield line.rstrip("\r\n")


def read_text(path: str | Path, encoding: str | None = None, limit: int = -1) -> str:
    """A file's text, or its first `limit` characters. Line ends stay as they are."""
    text = decoded_text(path, encoding, limit)
    check_decoded(text, path)
    return text


def read_bytes(path: str | Path) -> bytes:
    """A whole file, unpacked if it is gzip."""
    with open_bytes(path) as stream:
        return bytes(stream.read())


def decoded_lines(path: str | Path, encoding: str | None) -> Generator[str, None, None]:
    """Lines with their ends. Bad bytes are left in them, for `check_decoded` to find."""
    with closing(_decoded_chunks(path, encoding)) as chunks:
        unfinished: list[str] = []
        for chunk in chain(chunks, [None]):
            unfinished.append(chunk or "")
            if chunk is None or "\n" in chunk or "\r" in chunk:
                text = "".join(unfinished)
                lines = io.StringIO(text, newline="").readlines()
                unfinished = [] if chunk is None or text.endswith("\n") else [lines.pop()]
                if "\ufeff" in text:  # joined files have a mark in each
                    lines = [line.removeprefix("\ufeff") for line in lines]
                yield from lines


def decoded_text(path: str | Path, encoding: str | None, limit: int = -1) -> str:
    """As `read_text`. Bad bytes are left in it, for `check_decoded` to find."""
    parts, length = [], 0
    with closing(_decoded_chunks(path, encoding)) as chunks:
        for chunk in chunks:
            parts.append(chunk)
            if 0 <= limit < (length := length + len(chunk)):
                break
    text = "".join(parts).removeprefix("\ufeff")
    return text if limit < 0 else text[:limit]


def check_decoded(text: str, path: str | Path, first_line: int = 1) -> None:
    """Refuse a text that had bytes which are not UTF-8."""
    if not text.isascii() and (match := _BAD_BYTE.search(text)):
        line = first_line + text.count("\n", 0, match.start())
        raise UserError(
            f"{path}, line {line}: has bytes that are not UTF-8. "
            "Mend them, or if the file is not utf-8, name its encoding with --encoding."
        )


def first_bytes(path: str | Path, count: int) -> bytes:
    """The start of a regular file as it is on disk. A pipe gives nothing, and loses nothing."""
    if str(path) == "-" or not Path(path).is_file():
        return b""
    with open(path, "rb") as stream:
        return stream.read(count)


def suffix_of(path: Path) -> str:
    """In lower case, and before any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def sibling(path: Path, suffix: str, own_suffix: str | None = None) -> Path | None:
    """The file beside `path` with another suffix, in either case, and perhaps with .gz."""
    name = path.name.removesuffix(".gz")
    stem = name[: -len(own_suffix)] if own_suffix else name.rpartition(".")[0]
    names = [stem + case + end for case in (suffix, suffix.upper()) for end in ("", ".gz")]
    return next((path.parent / name for name in names if (path.parent / name).is_file()), None)


def check_expansion(path: str | Path, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes):
        raise UserError(
            f"{path} unpacks to more than {MAX_EXPANSION} times its size, which text does not. "
            "If you trust it, unpack it yourself."
        )


def is_pipe(path: str | Path) -> bool:
    """Whether it can be read only once: standard input, a named pipe or a device."""
    path = Path(path)
    return str(path) == "-" or (path.exists() and not (path.is_file() or path.is_dir()))


@contextmanager
def resumed(path: str | Path, head: bytes, rest: IO[bytes]) -> Iterator[None]:
    """Within the block, opening the pipe gives it from its start, though `head` was read."""
    _RESUMED[str(path)] = io.BufferedReader(_Joined(io.BytesIO(head), rest))
    try:
        yield
    finally:
        del _RESUMED[str(path)]


@contextmanager
def open_bytes(path: str | Path) -> Iterator[Any]:
    """A binary stream with `peek`, unpacked if it is gzip."""
    with ExitStack() as stack:
        stream: Any
        if str(path) in _RESUMED:
            stream = _RESUMED[str(path)]
        elif str(path) == "-":
            stream = sys.stdin.buffer
            if not hasattr(stream, "peek"):
                stream = io.BufferedReader(io.BytesIO(stream.read()))
        elif Path(path).is_dir():
            raise UserError(f"{path} is a folder. Name a file.")
        elif not Path(path).exists():
            raise UserError(f"{path} does not exist. Check the name.")
        else:
            note_input(path)
            stream = stack.enter_context(open(path, "rb"))
        if stream.peek(2)[:2] == GZIP_MAGIC:
            stream = stack.enter_context(io.BufferedReader(_Gunzip(stream, path), CHUNK_BYTES))
        yield stream


class _Joined(io.RawIOBase):
    def __init__(self, first: Any, second: Any) -> None:
        self._first, self._second = first, second

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._first.readinto(buffer) or self._second.readinto1(buffer))


class _Counted:
    """Counts the packed bytes as gzip takes them, since a pipe has no size."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.count = 0

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self.count += len(data)
        return data


class _Gunzip(io.RawIOBase):
    """Unpacks gzip, within the limit on expansion."""

    def __init__(self, packed: IO[bytes], path: str | Path) -> None:
        self._path = path
        self._packed = _Counted(packed)
        self._gzip = gzip.GzipFile(fileobj=cast(IO[bytes], self._packed), mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._gzip.readinto(buffer)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise UserError(
                f"{self._path} is a damaged gzip file ({error}). Copy or download it again."
            ) from None
        check_expansion(self._path, self._packed.count, self._gzip.tell())
        return count


def _decoded_chunks(path: str | Path, encoding: str | None) -> Generator[str, None, None]:
    """ASCII is the same in every encoding, so none is chosen until other bytes come."""
    with open_bytes(path) as stream:
        chunk = stream.read(_DECODED_BYTES)
        while encoding is None and chunk.isascii() and b"\0" not in chunk:
            if not chunk:
                return
            yield chunk.decode("ascii")
            chunk = stream.read(_DECODED_BYTES)
        if encoding is None:
            chunk += stream.read(4 * _DECODED_BYTES) + stream.readline(CHUNK_BYTES)
            encoding = detect_encoding(chunk, path)
        try:
            "".encode(encoding)  # refuses zlib and the other codecs that give no text
        except LookupError:
            raise UserError(f"{encoding!r} is not an encoding. Try utf-8 or latin-1.") from None
        is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
        errors = "surrogateescape" if is_utf8 else "strict"
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        try:
            while chunk:
                yield decoder.decode(chunk)
                chunk = stream.read(_DECODED_BYTES)
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise UserError(
                f"{path} is not {encoding} throughout ({error}). Name its encoding with --encoding."
            ) from None
