"""Which key of a record could hold its text, for the advice in an error."""

from span_ner.formats.detection.flags import flags
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import quote_keys
from span_ner.formats.shared.options import ReadOptions

_MAX_CHOICES = 3


def text_keys(record: Record) -> list[str]:
    """The keys with a string or a list of words, the likeliest first."""
    keys = [
        key
        for key, value in record.items()
        if _is_text(value) and (key in names.TEXT or not (key in names.ENTITIES or key in names.ID))
    ]
    return sorted(keys, key=lambda key: (names.TEXT.rank(key), -len(str(record[key]))))


def lacks_text(path: object, record: Record, options: ReadOptions) -> str:
    """Say that a file's first record has no text where one is looked for, and what would do."""
    choices = " or ".join(flags(text_field=key) for key in text_keys(record)[:_MAX_CHOICES])
    advice = f"Name the key of the text, as with {choices}"
    return (
        f"{path} is JSON in none of the formats that docs/formats.md lists: its first record "
        f'has no "{options.text_field or "text"}". Its keys are {quote_keys(list(record), 200)}. '
        f"{advice if choices else 'Give each record its text as one string'}."
    )


def _is_text(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(word, str) and " " not in word for word in value)
    return isinstance(value, str)
