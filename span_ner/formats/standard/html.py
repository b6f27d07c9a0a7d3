"""A web page: one document of the text that a reader sees, with its path as the id.

A blank line ends each block and a tab each cell, since both are always boundaries to the model.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import located
from span_ner.formats.files.text import read_text
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

MAX_DEPTH = 10_000  # the parser searches the open elements for each end tag

_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")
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
# Browsers break the line at these even with no start tag. The parser would pass over them.
_LONE_END_TAG = re.compile(r"(?i)</(br|p)\s*/?>")


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Read a page. Text that its markup hides is left out, and counted."""
    from lxml import etree

    markup = _LONE_END_TAG.sub(r"\g<0><br>", read_text(path, options.encoding))
    page = _PageText()
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True, no_network=True)
    with located(path):
        text = etree.fromstring(markup.encode(), parser)
    if page.hidden:
        example = f"{quote(page.hidden[0])} in {path}"
        notes.ignore("pieces of text that a page hides", example, len(page.hidden))
    if not text and not options.texts_only:
        raise UserError(f"{path} has no text that a reader sees. --from text keeps its markup.")
    yield Document(text, id=str(path))


class _PageText:
    """Builds a page's text from the parser's events."""

    def __init__(self) -> None:
        self.hidden: list[str] = []
        self._parts: list[str] = []
        self._gap = ""  # to write before the next text
        self._modes = ["flowing"]  # for each open element: flowing, preformatted, hidden or code

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._modes) > MAX_DEPTH:
            raise UserError(f"elements are nested more than {MAX_DEPTH:,} deep. Close their tags.")
        self._modes.append(_mode(tag, attributes, self._modes[-1]))
        self._add_gap(_GAP_AROUND.get(tag, ""))

    def end(self, tag: str) -> None:
        self._add_gap(_GAP_AROUND.get(tag, ""))
        self._modes.pop()

    def data(self, text: str) -> None:
        text = text.replace("\N{SOFT HYPHEN}", "")
        if self._modes[-1] == "preformatted":
            self._add_text(text)
        elif self._modes[-1] == "flowing":
            for index, word in enumerate(_WHITE_SPACE.split(text)):
                self._add_gap(_SPACE if index else "")
                self._add_text(word)
        elif self._modes[-1] == "hidden" and text.strip():
            self.hidden.append(text.strip())

    def close(self) -> str:
        return "".join(self._parts).strip()

    def _add_gap(self, gap: str) -> None:
        if self._modes[-1] in ("flowing", "preformatted"):
            self._gap = max(self._gap, gap, key=_GAPS.index)

    def _add_text(self, text: str) -> None:
        if text:
            self._parts.append(self._gap + text)
            self._gap = ""


def _mode(tag: str, attributes: Mapping[str, str], outer: str) -> str:
    """How an element's text is taken, given how that of the element around it is."""
    style = attributes.get("style", "")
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
    starts_as_page = sample.suffix not in _TEXT_SUFFIXES and bool(_START.match(head))
    return sample.suffix in _SUFFIXES or starts_as_page


register_format(Format("html", read, recognise=_recognise, rank=Rank.CERTAIN, has_entities=False))
