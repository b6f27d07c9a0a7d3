"""Names the encoding of a text, with chardet, and announces a guess."""

import codecs
import logging
from functools import lru_cache
from pathlib import Path

from span_ner.errors import UserError

logger = logging.getLogger(__name__)

# A few accents among ASCII fit many code pages. Below this, chardet's choice is often not the
# commonest of them, Latin-1, for text that is.
_MIN_CONFIDENCE = 0.1
_MIN_EVIDENCE_BYTES = 32
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class NotText(UserError):
    """A picture, a program or the like. In a folder, such a file is passed over."""


def detect_encoding(data: bytes, path: str | Path) -> str:
    """`data` is whole lines, from the first that are not plain ASCII."""
    is_wide = data.startswith(_MARKS) or b"\0" in data
    if not is_wide and _is_mostly_utf8(data):
        return "utf-8"

    import chardet

    evidence = data if is_wide else b"\n".join(_marked_words(data))
    guess = chardet.detect(evidence, prefer_superset=True, compat_names=False)
    encoding = guess["encoding"] or ""
    if is_wide and not encoding.startswith(("utf-16", "utf-32", "utf-8-sig")):
        if _is_mostly_utf8(data):
            return "utf-8"
        raise NotText(f"{path} is not a text file. Save or export it as text in UTF-8.")
    if data.startswith(_MARKS):
        return encoding
    if guess["confidence"] < _MIN_CONFIDENCE or encoding in ("", "cp1252", "iso8859-1"):
        encoding = "cp1252"
    elif len(evidence) < _MIN_EVIDENCE_BYTES and not is_wide:
        raise UserError(
            f"{path} is not UTF-8, and too short to be sure that it is {encoding}. "
            "Name its encoding with --encoding."
        )
    name = "Latin-1" if encoding == "cp1252" else encoding
    _announce(Path(path).name, name, hash(data[:4096]))
    return encoding


def _marked_words(data: bytes) -> list[bytes]:
    """The words that tell encodings apart. Tags, keys and numbers only dilute them."""
    return [word for word in data.split() if not word.isascii()]


def _is_mostly_utf8(data: bytes) -> bool:
    """A few bad bytes are faults of their lines, and no reason to garble all the others."""
    if _is_utf8(data):
        return True
    words = _marked_words(data)
    return sum(map(_is_utf8, words)) * 3 > len(words)


def _is_utf8(data: bytes) -> bool:
    return len(data.decode("utf-8", "ignore").encode()) == len(data)


@lru_cache(maxsize=256)
def _announce(path: str, encoding: str, content: int) -> None:
    """Once, though a file is opened several times."""
    logger.warning("%s is not UTF-8; reading it as %s. --encoding names another.", path, encoding)
