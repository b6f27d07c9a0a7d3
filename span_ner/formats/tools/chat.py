"""Chat and instruction records: a text in the user's turn, and its entities in the answer.

The answer is JSON or a Python literal that lists them, or the text again with marks in it.
`prompt` gives the words around the text in the user's turn, as "Tag this: {text}".
"""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats.files.json_files import Record, expect_label, other_keys, read_records
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import NO_ANNOTATION
from span_ner.formats.shared.unplaced import place_entities
from span_ner.formats.standard import markup
from span_ner.processing.word_edges import is_on_words

TEXT = "{text}"

_CHAT_KEYS = ("messages", "conversations", "conversation")
_QUESTION_KEYS = ("input", "prompt", "instruction")
_ANSWER_KEYS = ("output", "completion", "response")
_NAME_KEYS = ("text", "name", "word", "mention", "span", "value", "entity_text", "entity")
_LABEL_KEYS = ("label", "type", "entity_type", "entity_group", "category", "tag", "entity")
_FENCED = re.compile(r"```\w*\s(.*?)```", re.DOTALL)
_NOTHING = re.compile(r"(none|null|no (named )?entities( (were )?found)?)\.?", re.IGNORECASE)
_ONE_LABEL = re.compile(r"What describes (.+) in the text\?")  # as UniversalNER asks

Exchange = tuple[str, Any]  # the user's turn, and the answer or None


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    if options.prompt and options.prompt.count(TEXT) != 1:
        raise UserError(f"--prompt must have {TEXT} once, where the text stands.")
    seen: set[str] = set()
    for place, record in read_records(path, options.encoding, notes):
        with notes.checking(place):
            turns = exchanges(record, options)
            if not turns:
                raise UserError("the record has no turn of a user. Give it one, or remove it.")
            documents = []
            for number, (question, answer) in enumerate(turns, 1):
                if number < len(turns) and question in seen:
                    notes.ignore("examples that a prompt repeats", place)
                else:
                    documents.append(_document(question, answer, options, notes, place))
                    seen.update([question] if number < len(turns) else [])
            for document in documents:
                document.id = record.get("id") if len(documents) == 1 else None
                document.extra = other_keys(record, *_CHAT_KEYS, *_QUESTION_KEYS, *_ANSWER_KEYS)
                yield document


def exchanges(record: Record, options: ReadOptions) -> list[Exchange]:
    chat = next((record[key] for key in _CHAT_KEYS if isinstance(record.get(key), list)), None)
    if chat is None:
        keys = [options.text_field] if options.text_field else _QUESTION_KEYS
        question = next(filter(None, map(record.get, keys)), None)
        answer = next((record[key] for key in _ANSWER_KEYS if record.get(key) is not None), None)
        return [(question, answer)] if isinstance(question, str) else []
    turns: list[Exchange] = []
    for message in (each for each in chat if isinstance(each, dict)):
        role = str(message.get("role", message.get("from"))).lower()
        if role in ("user", "human"):
            turns.append((_content(message), None))
        elif role in ("assistant", "gpt", "model") and turns:
            turns[-1] = turns[-1][0], _content(message)
    asked = [_ONE_LABEL.fullmatch(question) for question, _ in turns[1:]]
    if asked and all(asked):
        answers = (_value(answer) for _, answer in turns[1:])
        by_label = {match[1]: names for match, names in zip(asked, answers, strict=True) if match}
        return [(turns[0][0].removeprefix("Text: "), AnswersByLabel(by_label))]
    return turns


class AnswersByLabel(dict[str, Any]):
    """The answers to a question on each of some labels. No other label was looked for."""


def _content(message: Record) -> str:
    content = message.get("content", message.get("value"))
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def _document(
    question: str, answer: Any, options: ReadOptions, notes: Notes, place: str
) -> Document:
    before, _, after = (options.prompt or TEXT).partition(TEXT)
    if not (question.startswith(before) and question.endswith(after)):
        raise UserError(f"{quote(question)} does not fit the prompt {quote(options.prompt)}.")
    text = question[len(before) : len(question) - len(after)]
    if answer is None:
        return Document(text, unreviewed=NO_ANNOTATION)
    labels = list(answer) if isinstance(answer, AnswersByLabel) else None
    entities = entities_in_answer(answer, text, notes, place)
    return Document(text, entities, annotated_labels=labels)


def entities_in_answer(answer: Any, text: str, notes: Notes, place: str) -> list[Entity]:
    value = _value(answer)
    if isinstance(value, str):
        marked = markup.parse(value)
        shift = text.rfind(marked.text)
        if shift < 0 or not (marked.entities or value == text.strip()):
            raise UserError(
                f"the answer {quote(value)} is neither a list of entities in JSON nor the text "
                "with marks in it. Mend or remove the record."
            )
        return [Entity(e.start + shift, e.end + shift, e.label) for e in marked.entities]
    placed, unplaced = [], []
    for item in _items(value):
        with notes.checking(place, "entity"):
            name, label, start, end = _parts(item)
            has_offsets = type(start) is type(end) is int and 0 <= start < end <= len(text)
            is_pair = isinstance(item, list | tuple) and isinstance(name, str)
            if is_pair and label in text and name not in text:
                name, label = label, expect_label(name)  # a pair may have either order
            if has_offsets and name in (None, text[start:end]):
                if name is None and not is_on_words(text, start, end):
                    raise UserError(f"the entity {quote(item)} cuts a word. Give its text.")
                placed.append(Entity(start, end, label))
            elif isinstance(name, str):  # a model often miscounts, so its words come first
                unplaced.append((name, label))
            else:
                raise UserError(f'the entity {quote(item)} has no "text" to look for.')
    return placed + place_entities(text, unplaced, notes, place)


def _value(answer: Any) -> Any:
    """What an answer spells, if it is JSON or a literal; else the answer."""
    if not isinstance(answer, str):
        return answer
    fenced = _FENCED.search(answer)
    written = (fenced[1] if fenced else answer).strip()
    if _NOTHING.fullmatch(written):
        return []
    for parse in (json.loads, ast.literal_eval) if written.startswith(("[", "{")) else ():
        try:
            return parse(written)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return written


def _items(value: Any) -> list[Any]:
    """From a list, `{"entities": [...]}`, `{"LOC": ["Oslo"]}` or `{"Oslo": "LOC"}`."""
    if isinstance(value, dict):
        value = next((value[key] for key in value if str(key).lower() == "entities"), value)
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        raise UserError(f"the answer {quote(value)} lists no entities. Mend or remove the record.")
    items: list[Any] = []
    for key, held in value.items():
        if isinstance(held, list):
            named = (each if isinstance(each, dict) else {"text": each} for each in held)
            items += [{"label": key} | each for each in named]
        elif held:
            items.append((key, held))
    return items


def _parts(item: Any) -> tuple[Any, str, Any, Any]:
    """An entity's words, label, start and end."""
    if isinstance(item, list | tuple) and len(item) == 2:
        return item[0], expect_label(item[1]), None, None
    if isinstance(item, list | tuple) and len(item) == 3:
        return None, expect_label(item[2]), item[0], item[1]
    if not isinstance(item, dict):
        raise UserError(f'an entity is {quote(item)}. It must have a "text" and a "label".')
    label_key = next((key for key in _LABEL_KEYS if key in item), None)
    name = next((item[key] for key in _NAME_KEYS if key in item and key != label_key), None)
    return name, expect_label(item.get(label_key)), item.get("start"), item.get("end")


register_format(Format("chat", read))
