"""Raw text -> the blocks that it is laid out in: paragraphs, ended lines, list items and cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import regex

from span_ner.document import LINE_BREAKS, Offsets
from span_ner.errors import UserError

# A block's part of each line that it is wrapped over.
Block = list[Offsets]

NEARBY_LINES = 3  # the longest line within so many gives the width that a text was wrapped at
FULL = 0.88  # of that width: what a line and the next word reach, also in a proportional font
NEARLY_FULL = 0.55  # enough where the sentence plainly goes on
MIN_WIDTH = 28  # columns; shorter lines are a list
USUAL_WIDTHS = range(50, 141)  # outside these, only a sentence that plainly goes on is wrapped
MAX_NEXT_WORD = 20  # a long address would fit on no line
WIDE_GAP = 4  # so many spaces part cells even if no other line has them there

_LINE = regex.compile(r"([^\n\r\v\f\x85\u2028\u2029]*+)(\r\n|.|$)", regex.DOTALL)
_MARGIN = regex.compile(r"(\s*+)(>[\s>]*+)?")  # indentation, and the marks of quoted mail
_QUOTED = regex.compile(r"[ \t]*+>")
_GAP = regex.compile(r"(?<!\s)\s*+(?:\|\s*+)++|\s{2,}+|\t")
_ITEM = regex.compile(r"(?:[-–—*+•◦▪‣·●■]|#{1,6}|\(?(?:\d{1,3}(?:\.\d+)*|[a-z]|[ivx]+)[.)])\s")
_FIELD = regex.compile(r"\p{Lu}[\w/-]*(?: [\w/-]+){0,2}:\s")
_NEXT_WORD = regex.compile(rf"\p{{ea=W}}|\S{{1,{MAX_NEXT_WORD}}}")
_LOWER_WORD = regex.compile(r"\p{Ll}[\p{Ll}\p{M}'’-]*+[\p{P}--@]*+(?:\s|$)", regex.VERSION1)
_OPEN_END = regex.compile(r"(?r)(?:\w[-\u2010\u00ad]|[,(]|\s\p{Ll}{1,3})$")  # "Copen-", "of"
_FINAL = regex.compile(r"(?r)[.!?:…؟।。！？][\s\"'”’»)\]」』）]*$")
_WIDE = regex.compile(r"\p{ea=W}|\p{ea=F}")


@dataclass(slots=True)
class Line:
    """`text` lies at `start`, after a margin of `indent` characters, and has no space around it."""

    start: int
    text: str
    indent: int
    quote_depth: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def width(self) -> int:
        wide = 0 if self.text.isascii() else len(_WIDE.findall(self.text))
        return self.indent + len(self.text) + wide


def check_line_breaks(line_breaks: str) -> str:
    if line_breaks not in LINE_BREAKS:
        raise UserError(f"line_breaks is {line_breaks!r}; choose one of: {', '.join(LINE_BREAKS)}.")
    return line_breaks


def find_blocks(text: str, line_breaks: str = "auto") -> Iterator[Block]:
    """Blank lines always end a block. With `never`, nothing else does."""
    check_line_breaks(line_breaks)
    for lines in _paragraphs(text):
        if line_breaks == "never":
            yield [(line.start, line.end) for line in lines]
            continue
        rows = _cells(lines)
        wraps = _wraps(lines, rows) if line_breaks == "auto" else [False] * (len(lines) - 1)
        block: Block = []
        for cells, wrapped in zip(rows, [*wraps, False], strict=True):
            if len(cells) == 1:
                block += cells
            else:
                yield from ([cell] for cell in cells if cell[0] < cell[1])
            if block and not wrapped:
                yield block
                block = []


def _paragraphs(text: str) -> Iterator[list[Line]]:
    """The runs of lines between blank lines."""
    lines: list[Line] = []
    marks = None
    for match in _LINE.finditer(text):
        whole, ending = match.groups()
        follows_quote = marks is not None
        margin, marks = _MARGIN.match(whole).groups()  # type: ignore[union-attr]
        if marks and (follows_quote or _QUOTED.match(text, match.end())):  # not a lone "> 18 years"
            margin += marks
        if content := whole[len(margin) :].rstrip():
            lines.append(Line(match.start() + len(margin), content, len(margin), margin.count(">")))
        if lines and (not content or ending in ("\f", "\u2029")):
            yield lines
            lines = []
    if lines:
        yield lines


def _cells(lines: list[Line]) -> list[list[Offsets]]:
    """Each line's cells: what tabs, bars, and spaces that line up with a nearby row's, part."""
    gaps = [_gaps(line) for line in lines]
    edges = [{edge for gap in found for edge in _edges(gap)} for found in gaps]
    rows = []
    for index, line in enumerate(lines):
        cuts = [line.start]
        if gaps[index]:
            nearby = set().union(*edges[max(0, index - 2) : index], *edges[index + 1 : index + 3])
            for gap in gaps[index]:
                if _parts_cells(gap, not nearby.isdisjoint(_edges(gap))):
                    cuts += [line.start + offset - line.indent for offset in gap.span()]
        cuts.append(line.end)
        rows.append(list(zip(cuts[::2], cuts[1::2], strict=True)))
    return rows


def _gaps(line: Line) -> list["regex.Match[str]"]:
    """Possible borders of cells, at their columns. A list item's mark is no cell."""
    text = line.text
    if "  " not in text and "\t" not in text and "|" not in text:
        return []
    mark = _ITEM.match(text)
    gaps = _GAP.finditer("." * line.indent + text)
    return [gap for gap in gaps if not mark or gap.start() >= line.indent + mark.end()]


def _edges(gap: "regex.Match[str]") -> list[tuple[str, int]]:
    """What another row shares if it lines up: a bar, or where the next cell starts or ends."""
    if "|" in gap[0]:
        return [("bar", 0)]
    if gap.string[gap.start() - 1] in ".!?" and len(gap[0]) == 2:  # as typists end a sentence
        return []
    ending = gap.string.find("  ", gap.end(), gap.end() + 20)
    is_number = gap.string[gap.end()].isdigit()  # numbers are aligned to the right
    right = [("end", len(gap.string) if ending < 0 else ending)] if is_number else []
    return [("start", gap.end()), *right]


def _parts_cells(gap: "regex.Match[str]", lines_up: bool) -> bool:
    if "|" in gap[0]:
        return lines_up or len(gap[0]) > 2
    return lines_up or "\t" in gap[0] or len(gap[0]) >= WIDE_GAP


def _wraps(lines: list[Line], rows: list[list[Offsets]]) -> list[bool]:
    """For each break between these lines, whether it is only wrapping.

    A break may be a wrap if the next word would not have fitted. So may those of a list of long
    items, so a run of such breaks must also show that it is running text.
    """
    if len(lines) == 1:
        return []
    widths = [line.width for line in lines]
    in_list = sum(_ITEM.match(line.text) is not None for line in lines) > 1
    shown = [width if _shows_width(line) else 0 for line, width in zip(lines, widths, strict=True)]
    verdicts = []
    for index, (line, following) in enumerate(pairwise(lines)):
        in_table = len(rows[index]) > 1 or len(rows[index + 1]) > 1
        is_item = (in_list or line.text[-1] == ":") and _ITEM.match(following.text)
        if in_table or is_item or line.quote_depth != following.quote_depth:
            verdicts.append(_ENDED)
            continue
        width = max(shown[max(0, index - NEARBY_LINES) : index + NEARBY_LINES + 1]) or widths[index]
        verdicts.append(_judge(line, following, widths[index], width))

    wraps: list[bool] = []
    for is_open, group in groupby(verdicts, key=bool):
        run = list(group)
        first, last = len(wraps), len(wraps) + len(run)
        wraps += [is_open and _is_running_text(lines[first : last + 1], run)] * len(run)
    return wraps


_ENDED, _FULL_LINE, _GOES_ON = range(3)


def _shows_width(line: Line) -> bool:
    """A line of one word, such as an address, may be longer than the text is wide."""
    return " " in line.text or not line.text.isascii()


def _judge(line: Line, following: Line, length: int, width: int) -> int:
    """The break after a line of this `length`, in text of this `width`."""
    needed = length + 1 + len(_NEXT_WORD.match(following.text)[0])  # type: ignore[index]
    is_nearly_full = needed >= max(MIN_WIDTH, NEARLY_FULL * width)
    ending = line.text[-5:]
    if _LOWER_WORD.match(following.text):
        is_hyphenated = ending[-1] in "-\u2010\u00ad" and ending[-2:-1].isalpha()
        opens_prose = line.text[0].isupper() and len(following.text) >= USUAL_WIDTHS.start
        if is_hyphenated or (_shows_width(line) and (is_nearly_full or opens_prose)):
            return _GOES_ON
    is_set_in = following.indent > line.indent and not _ITEM.match(line.text)
    if not is_nearly_full or is_set_in or ending[-1] == ":" or _FIELD.match(following.text):
        return _ENDED
    if _OPEN_END.search(ending) or following.text[0] in "),;":
        return _GOES_ON
    return _FULL_LINE if needed > FULL * width else _ENDED


def _is_running_text(lines: list[Line], verdicts: list[int]) -> bool:
    """Whether lines that are all full, but for the last, read as a wrapped paragraph."""
    if _GOES_ON in verdicts:
        return True
    if lines[0].width + MAX_NEXT_WORD // 2 not in USUAL_WIDTHS:
        return False
    if _FINAL.search(lines[-1].text[-8:]):
        return True
    # With no full stop either, the break must cut a name: in prose, or after its first word.
    words = lines[0].text.split()
    if not (words[-1].istitle() and words[-1].isalpha()):
        return False
    is_prose = 2 * sum(word.islower() for word in words) > len(words)
    is_cut = len(words) > 1 and not words[-2].istitle() and lines[1].text.split()[0].istitle()
    return is_prose or (is_cut and lines[-1].width < FULL * lines[0].width)
