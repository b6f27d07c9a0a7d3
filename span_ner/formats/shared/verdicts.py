"""What a reviewer said of a span, a row or a record, under whatever key."""

from collections.abc import Container, Mapping
from functools import lru_cache
from typing import Any

from span_ner.formats.shared import key_names as names

PENDING = "texts that wait for review"
DISMISSED = "texts whose annotation is marked as rejected"

_REJECTED = frozenset({"reject", "rejected"})  # under any key
_DISMISSED = _REJECTED | {
    *("deleted", "removed", "discarded", "declined", "dismissed", "ignore", "ignored"),
    *("incorrect", "wrong", "invalid", "false positive", "no", "false"),
}
_PENDING = frozenset({"pending", "unreviewed", "not reviewed", "suggested", "predicted", "todo"})
_YES = frozenset({"true", "1", "yes", "y", "x"})
_NO = frozenset({"false", "0", "no", "n"})


def rejecting_field(fields: Mapping[str, Any], used: Container[object] = ()) -> str | None:
    """The key that says that a span or a row is no entity. `used` keys hold its text or label."""
    for key, value in fields.items():
        words = _rejecting_words(key)
        may_reject = words and (words is not _REJECTED or isinstance(value, str))
        is_mention = key in ("entity", "Entity") and not isinstance(value, bool)  # the word "no"
        if may_reject and not is_mention and key not in used and _word(value) in words:
            return key
    return None


def pending_field(fields: Mapping[str, Any]) -> str | None:
    """The key that says that nobody has reviewed a span or a row yet."""
    for key, value in fields.items():
        if (words := _pending_words(key)) and _word(value) in words:
            return key
    return None


def doubt_about(record: Mapping[str, Any]) -> str | None:
    """Why the entities of a whole record are no gold, if one of its keys says so."""
    for key, value in record.items():
        words = _rejecting_words(key)
        if words in (_DISMISSED, _YES) and _word(value) in (words if words is _YES else _REJECTED):
            return DISMISSED
    return PENDING if pending_field(record) else None


@lru_cache(maxsize=4096)
def _rejecting_words(key: str) -> frozenset[str]:
    for role, words in ((names.VERDICT, _DISMISSED), (names.ACCEPTED, _NO), (names.REJECTED, _YES)):
        if key in role:
            return words
    is_content = any(key in role for role in (names.TEXT, names.QUOTED, names.LABEL))
    return frozenset() if is_content else _REJECTED


@lru_cache(maxsize=4096)
def _pending_words(key: str) -> frozenset[str]:
    return _PENDING if key in names.VERDICT else _NO if key in names.REVIEWED else frozenset()


def _word(value: Any) -> str:
    is_short = isinstance(value, int) or (isinstance(value, str) and len(value) < 20)
    return str(value).strip().lower().replace("_", " ").removesuffix(".0") if is_short else ""
