"""What becomes of a record's other fields, and which names its id may hold."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from span_ner.document import INCOMPLETE, Document
from span_ner.redaction.lexicon import is_ordinary

# These repeat the text or its entities, and so are never passed on.
WORD_KEYS = ("text", "sentence", "sentences", "tokens", "word_offsets", "entities")

_SUFFIX_AND_PLACE = re.compile(r"(\.\w{1,7}){1,2}([:,][^/\\]*)?$")
_LINE = re.compile(r"(.*\.[^\W\d]\w{0,6})(:\d+)")
_LETTERS = re.compile(r"[A-Z][a-z]+(?=[A-Z])|[^\W\d_]{2,}")
_MAX_ID_CHARACTERS = 1_000


def named_keys(extra: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    """The keys with these names, in any case. A table's reader puts `input_` before a taken one."""
    wanted = {_plain(name) for name in names}
    if not wanted:
        return []
    return [key for key in extra if wanted & {_plain(key), _plain(key).removeprefix("input_")}]


def as_text(value: Any) -> str | None:
    """A string or a number, as a text to read."""
    is_text = isinstance(value, str | int | float) and not isinstance(value, bool)
    return str(value) if is_text else None


def left_out(document: Document, redacted: Document) -> list[str]:
    """The fields that a redacted document lacks, other than its words."""
    gone = (key for key in document.extra if key not in redacted.extra)
    return [key for key in gone if key not in (*WORD_KEYS, INCOMPLETE)]


def without_line(id: Any) -> tuple[str, str]:
    """An id as a text to read, and the line's number if it is FILE:LINE."""
    match = _LINE.fullmatch(str(id))
    return (match[1], match[2]) if match else (str(id), "")


def names_in_id(id: Any) -> str:
    """The parts of an id or a path that may be a name, written so that a model can read them.

    "mail/ann_lee.txt" gives "Ann Lee".
    """
    if not isinstance(id, str):
        return ""
    parts = re.split(r"[/\\]", _SUFFIX_AND_PLACE.sub("", id[-_MAX_ID_CHARACTERS:]))
    names = []
    for words in map(_LETTERS.findall, parts):
        has_capital = any(word.istitle() and len(word) > 2 for word in words)
        if has_capital or (len(words) > 1 and not all(map(is_ordinary, words))):
            names.append(" ".join(words).title())
    return "\n\n".join(names)


def _plain(name: object) -> str:
    return " ".join(str(name).split()).casefold()
