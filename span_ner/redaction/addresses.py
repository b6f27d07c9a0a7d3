"""Patterns for e-mail addresses, URLs and IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

import phonenumbers
import regex

from span_ner.processing.word_edges import UNSPACED
from span_ner.redaction.spans import Span

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_LOCAL = rf"[{_LETTER}_.%+'’&=#-]"
_HOST_PART = rf"[{_LETTER}_-]++"
_AT = r"(?:[@＠] ?|%40| @ | ?[(\[{](?i:at|arroba)[)\]}] ?)"
_DOT = r"(?:\.| ?[(\[{](?i:dot|punto|\.)[)\]}] ?)"
# Each starts only where a word does, and gives nothing back, so that matching is linear.
_EMAIL = regex.compile(
    rf"(?<!{_LOCAL})[.'’#-]*+(?P<it>{_LOCAL}++"
    rf"(?:{_AT}{_HOST_PART}(?:{_DOT}{_HOST_PART})++(?<=\p{{L}}[\p{{M}}_-]*)|@\p{{L}}{_HOST_PART}))",
    regex.VERSION1,
)
_MAY_HAVE_EMAIL = re.compile(r"[@＠]|[(\[{](?i:at|arroba)[)\]}]")
_PATH = r"""[^\s<>"“”«»，。、；（）]*+"""
_URL = regex.compile(
    rf"(?<![{_LETTER}_-])(?:(?P<opening>(?i:[a-z][a-z0-9]{{1,9}}://|www\.))(?=\S){_PATH}"
    rf"|(?<![{_LETTER}_-]\.|@)(?:{_HOST_PART}\.(?={_LETTER}))++(?P<ending>{_LETTER}++)"
    rf"(?::\d{{2,5}})?(?P<path>[/?](?=[{_LETTER}~@#]){_PATH})?)",
    regex.VERSION1,
)
_MAY_HAVE_URL = re.compile(r"://|\.[^\W\d_]{2}")
_FIELD = re.compile(r"\S+")
_CLOSING = ".,;:!?'’)]}*"
# Of the countries' endings, these are more often a file's or a unit's.
_NOT_ENDINGS = {"py", "md", "sh", "rs", "ml", "mm", "cm", "mg", "kg", "km", "ps", "pm", "am", "so"}
_ENDINGS = {
    *("com", "org", "net", "edu", "gov", "mil", "int", "info", "biz", "eu", "uk", "app", "dev"),
    *("xyz", "online", "site", "shop", "blog", "cloud", "tech", "cat", "example", "рф"),
    *(region.lower() for region in phonenumbers.SUPPORTED_REGIONS),
} - _NOT_ENDINGS
_BYTE = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IP_4 = re.compile(rf"(?<!\d)(?<!\d\.){_BYTE}(?:\.{_BYTE}){{3}}(?!\.?\d)")
_IP_6 = re.compile(r"(?<![0-9A-Za-z])(?:[0-9A-Fa-f]{0,4}:){2,8}[0-9A-Fa-f.]{0,15}(?![0-9A-Za-z])")
_MAC = re.compile(r"(?<![\w-])[0-9A-Fa-f]{2}([:-])(?:[0-9A-Fa-f]{2}\1){4}[0-9A-Fa-f]{2}(?![\w-])")
_MAY_HAVE_HEX = re.compile(r"[:-][0-9A-Fa-f]{0,4}[:-]")


def find_addresses(text: str) -> Iterator[Span]:
    if _MAY_HAVE_EMAIL.search(text):
        yield from (Span(each.start("it"), each.end(), "EMAIL") for each in _EMAIL.finditer(text))
    if _MAY_HAVE_URL.search(text):
        for field in _FIELD.finditer(text):
            if _MAY_HAVE_URL.search(field[0]):
                yield from _urls(text, *field.span())
    yield from (Span(*match.span(), "IP") for match in _IP_4.finditer(text))
    if _MAY_HAVE_HEX.search(text):
        yield from (Span(*match.span(), "ID") for match in _MAC.finditer(text))
        for match in _IP_6.finditer(text):
            if address := next(filter(_is_ip_6, (match[0], match[0].rstrip(".:"))), None):
                yield Span(match.start(), match.start() + len(address), "IP")


def _urls(text: str, start: int, end: int) -> Iterator[Span]:
    while match := _URL.search(text, start, end):
        ending, start = match["ending"] or "", match.end()
        is_shouted = len(ending) > 2 and match[0].isupper()  # not a ticker, such as AKZO.AS
        is_host = (ending.lower() if is_shouted else ending) in _ENDINGS
        if match["opening"] or (is_host and len(match[0]) > 5 and text[start : start + 1] != "@"):
            yield Span(match.start(), match.start() + len(match[0].rstrip(_CLOSING)), "URL")
        elif ending:  # it may have run into one: "see.https://..."
            start = match.start("ending")


def _is_ip_6(candidate: str) -> bool:
    try:
        ipaddress.IPv6Address(candidate)
    except ValueError:
        return False
    return len(candidate) > 5 and any(map(str.isdigit, candidate))
