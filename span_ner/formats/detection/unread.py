"""Finds annotation that no reader takes, so that it is never read as mere text in silence."""

import json
import re
from typing import Any

from span_ner.errors import UserError
from span_ner.formats.shared.notes import quote

_LABEL = r"[A-Z][A-Z_]{1,30}"
_NUMBER = r"\d{1,9}"
_QUOTE = r"""\\?["']"""  # perhaps inside a JSON string
_MARKUP = re.compile(
    "|".join(
        [
            r"<(?i:ENAMEX|TIMEX|NUMEX|START:|persName|placeName|orgName)[^<>\n]{0,80}>",
            r"<(?i:entity|ne|name|rs|mark|category)[ =][^<>\n]{0,80}>",
            r"<(?!HTML|HEAD|BODY|TITLE|TEXT|DOC|TABLE|DIV|SPAN|FONT|CENTER|STRONG|PRE|CODE)"
            r"(?P<tag>[A-Z][A-Z_]{2,30}|(?i:per|person|org|organi[sz]ation|loc|location))>"
            r"[^<>\n]{1,100}</(?P=tag)>",
            rf"\[[^\[\]\n]{{1,100}}\](\((?!README|LICENSE|CHANGE|CONTRIB|NOTICE)({_LABEL}|person|location)\)|{_LABEL}\b)",
            r"\[(PER|PERSON|ORG|LOC|GPE|MISC)[ :][^\[\]\n\d]{1,100}\]",
            r"\[[a-z][a-z_]{2,30} : [^\[\]\n]{1,100}\]",
            r"\S[/_|](?:[BI]-[A-Za-z]{2,}|O \S{1,50}[/_|]O)(?!\S)",
            r"(?<!\S)O[ ,]+[BI]-[A-Z]{2,}|(?<!\S)[BI]-[A-Z]{2,}[ ,]+(?:O|I-[A-Z]{2,})(?!\S)",
        ]
    )
)
_OFFSETS = re.compile(
    "|".join(
        [
            rf"[\[(]{_NUMBER}, ?{_NUMBER}, ?{_QUOTE}\w+",
            rf"{_QUOTE}[^\W\d]\w{{0,30}}{_QUOTE}, ?{_NUMBER}, ?{_NUMBER}[\])]",
            rf"{_QUOTE}\w{{0,20}}(?i:start|begin|offset)(?i:_?(?:offset|char|pos|idx|index)\w*)?"
            rf"{_QUOTE}: ?{_NUMBER}[,}}\n]",
            rf"""\b(?i:start|begin|offset)\w{{0,10}}=["']{_NUMBER}["']""",
            rf"{_QUOTE}[BI]-[A-Za-z_]{{2,}}{_QUOTE}[,\]]",
            rf"{_QUOTE}\w{{0,10}}(?:label|type|tag){_QUOTE}: ?{_QUOTE}"
            rf"(?:PER|PERSON|ORG|ORGANI[SZ]ATION|LOC|LOCATION|GPE){_QUOTE}",
        ]
    )
)
_STANDOFF_LINE = re.compile(
    rf"\w[\t ]{_NUMBER}[\t ]{_NUMBER}\t[^\W\d]|\t{_NUMBER}\t{_NUMBER}\t[^\W\d]"
)
_TAGGED_LINE = re.compile(r"(?:^|[ \t,;])[BI]-[A-Z]{2,}(?:$|[\t,;])", re.MULTILINE)
_ANNOTATION_NAME = re.compile(
    r"(named[ _]?)?entit(y|ies)([ _]\w+)?|ents|spans?|annotations?|ner([ _]\w+)?", re.IGNORECASE
)
_LINKED_WORD = re.compile(r"\[[^\[\]\n]{1,100}\](?:\(|\{ ?\"entity\": ?\")([a-z_]{2,30})[)\"]")
_ABOUT_WORDS = ("tokens", "words", "sentences", "word_offsets")


class UnreadAnnotation(UserError):
    """A file with annotation in none of the formats. In a folder, it is left out and counted."""

    def __init__(self, place: object, sign: str, as_texts: str | None = "--texts-only") -> None:
        super().__init__(
            f"{place} seems to hold annotation ({sign}), in a form that is not recognised. "
            "docs/formats.md lists the formats, and the options that name keys and columns."
            + (f" {as_texts} reads the text and no entity." if as_texts else "")
        )


def sign_in_text(text: str) -> str | None:
    """The first piece of the text that looks like a tag, inline markup or an entity's offsets."""
    for pattern in (_MARKUP, _OFFSETS, _STANDOFF_LINE, _TAGGED_LINE):
        if match := pattern.search(text):
            return quote(match[0])
    links = list(_LINKED_WORD.finditer(text))  # Markdown's links have many targets, and labels few
    if len(links) > max(2, len({link[1] for link in links})):
        return quote(links[0][0])
    return None


def is_standoff(text: str) -> bool:
    """Whether most lines are an id, two offsets and a label, with no room for a text."""
    lines = text.strip().splitlines()
    fitting = sum(len(line) < 200 and bool(_STANDOFF_LINE.search(line)) for line in lines)
    return fitting > 1 and fitting * 2 > len(lines)


def sign_in_fields(fields: dict[str, Any]) -> str | None:
    """The first key or column whose name or value looks like annotation."""
    for key, value in fields.items():
        if not value or key in _ABOUT_WORDS or isinstance(value, int | float):
            continue
        written = value if isinstance(value, str) else json.dumps(value, default=str)
        if _ANNOTATION_NAME.fullmatch(key) or _OFFSETS.search(written):
            return f"{quote(key)} is {quote(value)}"
    return None
