"""Word vectors in fastText's text format -> a word list and a memory-mapped fp16 table."""

import gzip
import hashlib
import json
import logging
import shutil
import zlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from span_ner.common.files import cache_folder, data_folder, sha256_of
from span_ner.errors import UserError
from span_ner.storage.assets import make_folder

logger = logging.getLogger(__name__)

_WORDS, _TABLE = "words.json", "vectors.f16"


class WordVectors:
    """Row 0 of `table` is zeros, for unknown words. Every other row has length 1."""

    def __init__(self, folder: Path) -> None:
        words = json.loads((folder / _WORDS).read_bytes())
        self.rows = {word: row for row, word in enumerate(words, start=1)}
        self.table = np.memmap(folder / _TABLE, "<f2", mode="r").reshape(len(words) + 1, -1)


def vectors_asset(source: str, max_words: int | None) -> str:
    """The name of the table among a run's assets."""
    return f"vectors-{hashlib.sha256(repr((source, max_words)).encode()).hexdigest()[:8]}"


def cached_vectors(source: str, max_words: int | None) -> list[Path]:
    """The word list and the table of a file or a URL, which is converted once."""
    folder = _converted(_local_file(source), max_words)
    return [folder / _WORDS, folder / _TABLE]


def open_vectors(folder: Path) -> WordVectors:
    return _open(folder, (folder / _TABLE).stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _open(folder: Path, modified: int) -> WordVectors:
    """The readers and the model share one word list."""
    return WordVectors(folder)


def _local_file(source: str) -> Path:
    mend = "Give a .vec or .vec.gz file in SPAN_NER_VECTORS, or SPAN_NER_VECTORS=none."
    if not source.startswith(("http://", "https://")):
        if not Path(source).expanduser().is_file():
            raise UserError(f"The word vectors {source} do not exist. {mend}")
        return Path(source).expanduser()
    name = source.rpartition("/")[2]
    if (downloaded := data_folder() / "vectors" / name).is_file():
        return downloaded
    path = cache_folder() / "downloads" / hashlib.sha256(source.encode()).hexdigest()[:16] / name
    if not path.is_file():
        from span_ner.common.downloads import fetch

        try:
            fetch(source, path)
        except UserError as error:
            raise UserError(f"{error}\n{mend}") from error
    return path


def _converted(path: Path, max_words: int | None) -> Path:
    key = f"{sha256_of(path)[:32]}-{max_words}"
    folder = cache_folder() / "vectors" / key
    if folder.is_dir() and not _is_whole(folder):
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.is_dir():
        logger.info(f"Converting {path}, once")
        try:
            make_folder(folder, lambda draft: _convert(path, max_words, draft))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UserError(f"{path} is damaged: {error}. Download it again.") from error
    return folder


def _checksum(folder: Path) -> str:
    return " ".join(sha256_of(folder / name) for name in (_WORDS, _TABLE))


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / "checksum").read_bytes() == _checksum(folder).encode()
    except OSError:
        return False


def _convert(path: Path, max_words: int | None, folder: Path) -> None:
    """Lines split as bytes, since a word may hold a no-break space. The header is optional."""
    with path.open("rb") as file:
        opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
    words: dict[str, None] = {}
    width = 0
    with opener(path, "rb") as lines, (folder / _TABLE).open("wb") as table:
        for number, line in enumerate(lines, start=1):
            fields = line.removeprefix(b"\xef\xbb\xbf").split()
            if not fields or (number == 1 and len(fields) == 2 and fields[0].isdigit()):
                continue
            if not width:
                width = len(fields) - 1
                table.write(np.zeros(width, "<f2").tobytes())
            try:
                vector = np.array(fields[1:], dtype=np.float32)
            except ValueError:
                vector = np.zeros(0, dtype=np.float32)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise UserError(
                    f"{path}, line {number}: expected a word and {width or 'some'} numbers. "
                    "Word vectors must be in fastText's text format (.vec), not .bin."
                )
            word = fields[0].decode("utf-8", "surrogateescape")
            if word not in words:
                words[word] = None
                table.write((vector / (np.linalg.norm(vector) or 1)).astype("<f2").tobytes())
            if len(words) == max_words:
                break
    if not words:
        raise UserError(f"{path} holds no word vectors.")
    (folder / _WORDS).write_text(json.dumps(list(words)))
    (folder / "checksum").write_text(_checksum(folder))
