"""Records from JSON lines, a JSON array or indented objects, and checks on their fields."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO, Any

from span_ner.errors import UserError
from span_ner.formats.files import parquet
from span_ner.formats.files.text import check_decoded, decoded_lines
from span_ner.formats.shared.notes import BadInput, Notes, quote

Record = dict[str, Any]

MAX_DEPTH = 100
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep. Flatten them."
LINKS = "relations, events and other annotation that is not an entity"
FENCE = re.compile(r"```\w*\s*")  # a line around what was copied from a chat or a page
_SAMPLE_LINES = 20
_BLANK = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes NaN, which JSON lacks
_KINDS = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the file and line in front of a complaint about the data."""
    try:
        yield
    except BadInput:  # it names its place
        raise
    except ValueError as error:
        message = str(error)
        raise UserError(f"{place}: {message}{'' if message.endswith('.') else '.'}") from None


def read_records(
    path: str | Path, encoding: str | None = None, notes: Notes | None = None
) -> Iterator[tuple[str, Record]]:
    """Each object of a file, after its place. What is no JSON object is rejected in `notes`."""
    notes = notes or Notes()
    for place, value in read_values(path, encoding, notes):
        if isinstance(value, dict):
            yield place, value
        else:
            notes.reject(place, f"found {quote(value)}. A record is a JSON object, {{...}}.")


def read_values(
    path: str | Path, encoding: str | None = None, notes: Notes | None = None
) -> Iterator[tuple[str, Any]]:
    """Each line, row or element of a file, after its place. Only lines and rows are read lazily."""
    if parquet.is_parquet(path):
        yield from parquet.read_rows(path)
        return
    notes = notes or Notes()
    with closing(decoded_lines(path, encoding)) as lines:
        filled = dropwhile(lambda item: not item[1].strip(), enumerate(lines, 1))
        numbered = (item for item in filled if not FENCE.fullmatch(item[1]))
        first = list(islice(numbered, _SAMPLE_LINES))
        if _is_json_lines([line for _, line in first if line.strip()]):
            yield from _line_values(path, chain(first, numbered), notes)
        else:
            text = "\n".join(line.rstrip("\r\n") for _, line in chain(first, numbered))
            check_decoded(text, path, first[0][0])
            yield from _split_text(path, text, first[0][0])


def _is_json_lines(lines: list[str]) -> bool:
    """As against one array, or indented objects. The first line may be the bad one."""
    if not lines or lines[0].lstrip()[0] not in "[{":
        return True
    if lines[0].lstrip()[0] == "[":  # arrays of objects, a line each, are one list of records
        is_list_of_records = re.match(r"\s*\[\s*[{\]]", lines[0])
        return len(lines) > 1 and not is_list_of_records and _is_json(lines[0])
    if lines[0].rstrip()[-1] in "{[":
        return False
    return _is_json(lines[0]) or any(line[0] == "{" and _is_json(line) for line in lines)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _line_values(
    path: str | Path, lines: Iterable[tuple[int, str]], notes: Notes
) -> Iterator[tuple[str, Any]]:
    for number, line in lines:
        if not (line := line.strip()):
            continue
        try:
            check_decoded(line, path, number)
            value = _DECODER.decode(line)
        except UserError as error:
            notes.report(BadInput(str(error)))
        except (ValueError, RecursionError) as error:
            notes.report(BadInput(str(_not_json(path, number, error))))
        else:
            yield f"{path}, line {number}", value


def _split_text(path: str | Path, text: str, first_line: int) -> Iterator[tuple[str, Any]]:
    """The values of a text, one by one. An array stands for its elements."""
    line, counted, position, count, in_array = first_line, 0, 0, 0, False

    def after_blanks(index: int) -> int:
        return _BLANK.match(text, index).end()  # type: ignore[union-attr]

    try:
        while (position := after_blanks(position)) < len(text) or in_array:
            if text.startswith("]" if in_array else "[", position):
                in_array, position = not in_array, position + 1
                continue
            line += text.count("\n", counted, position)
            counted, count = position, count + 1
            value, position = _DECODER.raw_decode(text, position)
            position = after_blanks(position)
            if in_array and text.startswith(",", position):
                position += 1
            elif in_array and not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            yield f"{path}, line {line}" + (f", record {count}" if in_array else ""), value
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError):
            line = first_line + error.lineno - 1
        raise _not_json(path, line, error) from None


def _not_json(path: str | Path, line: int, error: Exception) -> UserError:
    if isinstance(error, RecursionError):
        return UserError(f"{path}, line {line}: {TOO_DEEP}")
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    else:
        cause = str(error)
    return UserError(f"{path}, line {line}: not valid JSON ({cause}). Mend or remove the record.")


def check_depth(value: Any) -> None:
    """Refuse a value that passes through, if it is too deep to be written again."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return
    raise UserError(TOO_DEEP)


def expect(value: Any, kind: type, name: str) -> Any:
    if kind is int and isinstance(value, float) and value.is_integer():
        return int(value)  # as pandas writes them
    if type(value) is not kind:
        found = "missing" if value is None else quote(value)
        raise UserError(f"{name} is {found}. It must be {_KINDS[kind]}.")
    return value


def field(record: Any, key: str, kind: type) -> Any:
    return expect(expect(record, dict, f'what holds "{key}"').get(key), kind, f'"{key}"')


def first_item(record: Record, key: str) -> Any:
    """The first item of the list under a key, or None."""
    return record[key][0] if isinstance(record.get(key), list) and record[key] else None


def list_field(record: Record, key: str, kind: type) -> list[Any]:
    """A list of one kind of value. A missing or null list is empty."""
    if record.get(key) is None:
        return []
    return [expect(item, kind, f'an item of "{key}"') for item in field(record, key, list)]


def expect_words(value: Any, name: str) -> list[str]:
    if type(value) is not list or not set(map(type, value)) <= {str}:
        found = "missing" if value is None else quote(value)
        raise UserError(f"{name} is {found}. It must be a list of words, each a string.")
    return value


def expect_label(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        found = "missing" if value is None else quote(value)
        raise UserError(f'a label is {found}. It must be a name, such as "PER".')
    return value


def other_keys(record: Record, *used: str) -> Record:
    """The keys that pass through, less those that mean something in the document record."""
    reserved = {"id", "text", "entities", "sentence", "sentences", "tokens", "word_offsets", *used}
    extra = {key: value for key, value in record.items() if key not in reserved}
    check_depth([extra, record.get("id")])
    return extra


def note_links(record: Record, notes: Notes, place: str) -> None:
    """Count the annotation beside the entities, for which a Document has no place."""
    for key in ("relations", "relation_mentions", "events", "event_mentions", "clusters"):
        if isinstance(record.get(key), list):
            notes.ignore(LINKS, place, sum(map(bool, record[key])))


def write_json_lines(records: Iterable[Record], stream: IO[str]) -> None:
    stream.writelines(map(json_line, records))


def json_line(record: Record) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"
