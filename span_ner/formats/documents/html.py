"""A web page: one document of the text that a reader sees, with its path as the id.

A blank line ends each block and a tab each cell, since both are always boundaries to the model.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.documents import plain_text
from span_ner.formats.files.encodings import BYTE_ORDER_MARKS, is_utf8
from span_ner.formats.files.text import read_bytes, read_text
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

MAX_DEPTH = 10_000  # the parser searches the open elements for each new one

_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_START = re.compile(r"(?is)(?>\s+|<\?xml.*?>|<!--.*?-->)*<(!doctype\s+html|html)\b")

_BLOCK, _CELL, _SPACE = "\n\n", "\t", " "
_GAPS = ["", _SPACE, _CELL, _BLOCK]  # of two that meet, the later one here stays
_BLOCKS = """address article aside blockquote body br button caption center dd details dialog dir
    div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li
    listing main menu nav noscript ol option p plaintext pre search section select summary table
    text textarea title tr ul xmp"""
_GAP_AROUND = dict.fromkeys(_BLOCKS.split(), _BLOCK) | {
    **dict.fromkeys(("td", "th"), _CELL),
    **dict.fromkeys(("img", "input", "label", "svg"), _SPACE),
}
_NOT_TEXT = {
    *("script", "style", "template", "iframe", "noembed", "noframes", "datalist"),
    *("rt", "rp", "annotation", "desc", "metadata", "xml"),  # ruby, MathML, SVG and Word
}
_PREFORMATTED = {"pre", "textarea", "listing", "plaintext", "xmp"}
_HIDING_STYLE = re.compile(r"(?i)(^|[;\s])display\s*:\s*none")
_PREFORMATTED_STYLE = re.compile(r"(?i)white-space\s*:\s*pre")
_WHITE_SPACE = re.compile(r"\s+")
_CHARSET = re.compile(rb"""(?i)<meta[^>]*charset\s*=\s*["']?([\w-]+)""")
# To an HTML parser these are start tags, which would take the rest of the page for code.
_EMPTY_IN_XHTML = re.compile(rb"(?i)<(script|style|title|textarea|iframe)\b[^<>]*/>")
_TAG = re.compile(rb"<(/?)([a-z][a-z0-9:-]{0,30})(?=[\s>/])")
# These hold nothing, or end with no end tag.
_NEVER_NESTED = set(
    b"""a area base br circle col dd dt embed hr img input li line link meta option p param path
    polygon rb rect rp rt source tbody td th tr track use wbr""".split()
)


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    text = page_text(_markup(path, options.encoding), path, notes)
    if not text and not options.texts_only:
        raise UserError(f"{path} has no text that a reader sees. --from text keeps its markup.")
    yield Document(text, id=str(path))


def page_text(markup: str | bytes, place: object, notes: Notes) -> str:
    """What a reader sees. Text that the markup hides is left out, and counted."""
    from selectolax.lexbor import LexborHTMLParser

    if isinstance(markup, str):  # a byte-order mark overrules what the page declares
        markup = markup.encode("utf-8-sig", "replace")
    markup = _EMPTY_IN_XHTML.sub(rb"<\1></\1>", markup)
    _check_depth(markup, place)
    page = _PageText()
    page.add_tree(LexborHTMLParser(markup, encoding=True).root)
    if page.hidden:
        example = f"{quote(page.hidden[0])} in {place}"
        notes.ignore("pieces of text that a page hides", example, len(page.hidden))
    return page.text()


def _markup(path: Path, encoding: str | None) -> str | bytes:
    """Bytes if the page says how to decode them. An editor may have saved it as UTF-8 since."""
    data = read_bytes(path)
    declared = _CHARSET.search(data, 0, 1024)
    is_unicode = data.startswith(BYTE_ORDER_MARKS) or (is_utf8(data) and not data.isascii())
    if encoding or is_unicode or not declared or declared[1].lower().startswith(b"utf"):
        return read_text(path, encoding)
    return data


def _check_depth(markup: bytes, place: object) -> None:
    """Before parsing, whose time grows as the square of the depth."""
    unclosed: Counter[bytes] = Counter()
    depth = 0
    for match in _TAG.finditer(markup.lower()):
        is_end, tag = match.groups()
        if tag in _NEVER_NESTED or (is_end and not unclosed[tag]):
            continue
        unclosed[tag] += -1 if is_end else 1
        if (depth := depth + (-1 if is_end else 1)) > MAX_DEPTH:
            cause = f"elements are nested more than {MAX_DEPTH:,} deep"
            raise UserError(f"{place}: {cause}. Close their tags.")


class _PageText:
    """Builds a page's text from its tree."""

    def __init__(self) -> None:
        self.hidden: list[str] = []
        self._parts: list[str] = []
        self._gap = ""  # to write before the next text
        self._modes = ["flowing"]  # for each open element: flowing, preformatted, hidden or code

    def add_tree(self, root: Any) -> None:
        pending = [root]  # nodes to visit, and the tags of those to leave
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                self._add_gap(_GAP_AROUND.get(node, ""))
                self._modes.pop()
            elif node.is_text_node:
                self._add_data(node.text_content)
            elif node.is_element_node:
                self._modes.append(_mode(node.tag, node.attributes, self._modes[-1]))
                self._add_gap(_GAP_AROUND.get(node.tag, ""))
                pending += [node.tag, *reversed(list(node.iter(include_text=True)))]

    def text(self) -> str:
        return "".join(self._parts).strip()

    def _add_data(self, text: str) -> None:
        text = text.replace("\N{SOFT HYPHEN}", "")
        if self._modes[-1] == "preformatted":
            self._add_text(text)
        elif self._modes[-1] == "flowing":
            for index, word in enumerate(_WHITE_SPACE.split(text)):
                self._add_gap(_SPACE if index else "")
                self._add_text(word)
        elif self._modes[-1] == "hidden" and text.strip():
            self.hidden.append(text.strip())

    def _add_gap(self, gap: str) -> None:
        if self._modes[-1] in ("flowing", "preformatted"):
            self._gap = max(self._gap, gap, key=_GAPS.index)

    def _add_text(self, text: str) -> None:
        if text:
            self._parts.append(self._gap + text)
            self._gap = ""


def _mode(tag: str, attributes: Mapping[str, str | None], outer: str) -> str:
    """How an element's text is taken, given how that of the element around it is."""
    style = attributes.get("style") or ""
    if outer == "code" or tag in _NOT_TEXT:
        return "code"
    # A page that hides its whole body does so only until a script has run.
    is_hidden = ("hidden" in attributes or _HIDING_STYLE.search(style)) and tag not in (
        "html",
        "body",
    )
    if outer == "hidden" or is_hidden:
        return "hidden"
    return "preformatted" if tag in _PREFORMATTED or _PREFORMATTED_STYLE.search(style) else outer


def _recognise(sample: Sample) -> bool:
    head = sample.head.replace(b"\0", b"").decode("ascii", "ignore")  # also if it is UTF-16
    starts_as_page = sample.suffix not in plain_text.SUFFIXES and bool(_START.match(head))
    return sample.suffix in _SUFFIXES or starts_as_page


register_format(Format("html", read, recognise=_recognise, rank=Rank.CERTAIN, has_entities=False))
