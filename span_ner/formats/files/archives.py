"""Unpacks zip and tar files into a folder, within limits, and never outside that folder."""

import errno
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from span_ner.errors import UserError
from span_ner.formats.files.text import CHUNK_BYTES, check_expansion, first_bytes, open_bytes
from span_ner.formats.shared.notes import quote

MAX_MEMBERS = 200_000
_OFFICE_SUFFIXES = (".docx", ".xlsx", ".xlsb", ".pptx", ".odt", ".ods", ".epub")
_OFFICE_MEMBERS = ("[Content_Types].xml", "xl/workbook.xml", "word/document.xml")
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_TAR_MARKS = (b"ustar\x0000", b"ustar  \0")
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError),  # RuntimeError: a password is needed
)

_Member = tuple[str, IO[bytes] | None]  # its name, and its content unless it is a link or a device


def is_archive(path: Path, head: bytes) -> bool:
    """`head` is the start of the file, after any gzip."""
    if path.suffix.lower() in _OFFICE_SUFFIXES or zip_has(path, *_OFFICE_MEMBERS):
        return False
    return head.startswith(_ZIP_STARTS) or head[257:265] in _TAR_MARKS


def zip_has(path: str | Path, *names: str) -> bool:
    """Whether it is a sound zip file with one of these members."""
    if first_bytes(path, 4) not in _ZIP_STARTS:
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name in names for name in archive.namelist())
    except _DAMAGE:
        return False


def check_zip(path: str | Path, archive: zipfile.ZipFile) -> None:
    """Hold a zip file to the limits by its index. No member is read past its stated size."""
    members = archive.infolist()
    _check_limits(path, len(members), sum(member.file_size for member in members))


def unpack(path: Path, folder: Path, strict: bool = False) -> list[str]:
    """Unpack the plain files. Gives the names of the links and devices, which are left out.

    strict: refuse those, and a name that starts with "/", which is otherwise put in the folder.
    """
    left_out = []
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name, content in _members(path):
            parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
            target = folder.joinpath(*parts)
            if ".." in parts or not target.is_relative_to(folder):
                raise UserError(f"{path} has {quote(name)}, a path that leaves it. Pack it again.")
            if strict and (content is None or name.startswith(("/", "\\"))):
                raise UserError(f"{path} is refused: {quote(name)} is no plain file inside it.")
            if content is None:
                left_out.append(name)
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            with content, target.open("wb") as stream:
                shutil.copyfileobj(content, stream, CHUNK_BYTES)
    except _DAMAGE as error:
        if isinstance(error, UserError) or getattr(error, "errno", None) == errno.ENOSPC:
            raise
        raise UserError(f"{path} cannot be unpacked ({error}). Get it again.") from None
    return left_out


def _members(path: Path) -> Iterator[_Member]:
    with open_bytes(path) as stream:
        is_zip = stream.peek(4)[:4] in _ZIP_STARTS
        yield from _zip_members(path) if is_zip else _tar_members(path, stream)


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        check_zip(path, archive)
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, archive.open(member)


def _tar_members(path: Path, stream: IO[bytes]) -> Iterator[_Member]:
    """A tar file has no index, so each member is checked as it comes."""
    unpacked = 0
    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
        for count, member in enumerate(archive, 1):
            _check_limits(path, count, unpacked := unpacked + member.size)
            if not member.isdir():
                yield member.name, archive.extractfile(member) if member.isfile() else None
    while stream.read(CHUNK_BYTES):  # gzip compares its checksum at the very end
        pass


def _check_limits(path: str | Path, members: int, unpacked_bytes: int) -> None:
    if members > MAX_MEMBERS:
        raise UserError(f"{path} has over {MAX_MEMBERS:,} files. Unpack it yourself.")
    check_expansion(path, Path(path).stat().st_size, unpacked_bytes)
