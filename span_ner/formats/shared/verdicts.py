"""What a reviewer said of a span, a row or a record, under whatever key."""

from collections.abc import Container, Mapping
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
        if key in used or not (word := _word(value)):
            continue
        if key in names.VERDICT:
            is_rejected = word in _DISMISSED
        elif key in names.ACCEPTED:  # "entity" may as well hold the word "no"
            is_rejected = word in _NO and (isinstance(value, bool) or key.lower() != "entity")
        elif key in names.REJECTED:
            is_rejected = word in _YES
        else:
            is_content = any(key in role for role in (names.TEXT, names.QUOTED, names.LABEL))
            is_rejected = word in _REJECTED and not is_content
        if is_rejected:
            return key
    return None


def pending_field(fields: Mapping[str, Any]) -> str | None:
    """The key that says that nobody has reviewed a span or a row yet."""
    for key, value in fields.items():
        if (key in names.VERDICT and _word(value) in _PENDING) or (
            key in names.REVIEWED and _word(value) in _NO
        ):
            return key
    return None


def doubt_about(record: Mapping[str, Any]) -> str | None:
    """Why the entities of a whole record are no gold, if one of its keys says so."""
    verdicts = {
        key: value
        for key, value in record.items()
        if key in names.REJECTED or (key in names.VERDICT and _word(value) in _REJECTED)
    }
    return DISMISSED if rejecting_field(verdicts) else PENDING if pending_field(record) else None


def _word(value: Any) -> str:
    is_short = isinstance(value, int) or (isinstance(value, str) and len(value) < 20)
    return str(value).strip().lower().replace("_", " ").removesuffix(".0") if is_short else ""
