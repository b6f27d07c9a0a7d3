"""Names the encoding of a text, with chardet, and announces a guess."""

import codecs
import logging
from functools import lru_cache
from pathlib import Path

from span_ner.errors import UserError

logger = logging.getLogger(__name__)

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_ASCII = bytes(range(1, 128))
_LEAD_BYTES = 64


class NotText(UserError):
    """A picture, a program or the like. In a folder, such a file is passed over."""


def detect_encoding(data: bytes, path: str | Path) -> str:
    """chardet weighs only the start of what it is given, so that is where plain ASCII ends."""
    if is_utf8(data):
        return "utf-8"

    import chardet

    plain = len(data) - len(data.lstrip(_ASCII))
    encoding = chardet.detect(
        data[max(plain - _LEAD_BYTES, 0) :],
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data),
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise NotText(f"{path} is not a text file. Save or export it as text in UTF-8.")
    if encoding != "utf-8" and not data.startswith(BYTE_ORDER_MARKS):
        _announce(Path(path).name, encoding, hash(data[:4096]))
    return encoding


def is_utf8(data: bytes) -> bool:
    """A few bad bytes are faults of their lines, and no reason to garble all the others."""
    text = data.decode("utf-8", "ignore")
    bad_bytes = len(data) - len(text.encode())
    good_letters = len(text) - len(text.encode("ascii", "ignore"))
    return b"\0" not in data and bad_bytes <= good_letters


@lru_cache(maxsize=256)
def _announce(name: str, encoding: str, content: int) -> None:
    """Once, though a file is opened several times."""
    logger.warning("%s is not UTF-8; reading it as %s. --encoding names another.", name, encoding)
