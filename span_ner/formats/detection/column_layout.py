"""Works out, from the first lines of a column file, where its words and tags are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from span_ner.formats.detection import column_contents as contents
from span_ner.formats.detection.column_contents import Column, tag_style
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.column_lines import (
    Row,
    Splitter,
    is_document_mark,
    keeping_empty_cells,
    split_as_csv,
    split_at_blanks,
    split_at_tabs,
)
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import from_suffixed, is_labelled_tag, parse_tag
from span_ner.formats.standard.conll_layout import SENTENCE_END, ColumnLayout

FIRST_LINES = 300  # enough for what every row shows
_MAX_TITLES = 10  # rows above the headings
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")  # CoNLL-U Plus names its columns


def find_layout(lines: Sequence[str], options: ReadOptions) -> ColumnLayout | None:
    """The layout that most lines fit, or None if these are not columns of words and tags."""
    declared = next((match[1].split() for match in map(_DECLARATION.match, lines) if match), None)
    filled = [line for line in lines if line.strip() and not is_document_mark(line)]
    filled = [line for line in filled if not line.startswith(("#", '"#'))] or filled
    best, best_fit = None, 0.0
    for delimiter, split in _splitters(filled):
        rows = [row for row in map(split, filled) if any(row)]
        layout = ColumnLayout(delimiter, split, _width(rows, delimiter))
        columns = _columns(layout, [declared, *rows] if declared else rows, options)
        if columns and _find_words_and_tags(layout, columns, options):
            fit = _fit(layout, rows, columns)
            layout.titles = layout.titles if layout.header else _titles(layout, rows)
            if fit >= 0.5 and fit > best_fit:
                best, best_fit = (layout, columns), fit
        if best_fit == 1:
            break
    if best:
        _find_boundaries(*best, lines)
    return best[0] if best else None


def full_rows(lines: Sequence[str], layout: ColumnLayout) -> list[Row]:
    """The rows of words that have every cell."""
    rows = (layout.split(line) for line in lines if not is_document_mark(line))
    return [row for row in rows if len(row) == layout.width and row != layout.header]


def _splitters(lines: Sequence[str]) -> Iterator[tuple[str, Splitter]]:
    """Each delimiter that these lines may have, with a way to split at it; the likeliest first."""
    text = "\n".join(lines) + "\n"
    ways: list[tuple[str, Splitter]] = [("\t", split_at_tabs), (" ", split_at_blanks)]
    ways += [(delimiter, split_as_csv(delimiter)) for delimiter in ",;|"]
    # In "1, Oslo, B-LOC" the spaces would cut as many cells, and leave a comma on each word.
    spaced = [d for d in ",;|" if sum(f"{d} " in line for line in lines) * 10 >= len(lines) * 9]
    ways.sort(key=lambda way: way[0] not in ["\t", *spaced])
    # A spreadsheet writes the word " as """", and may quote a comma or every cell.
    if '""""\t' in text or re.search(r'\t"[^\t\n]+"[ \t]*\n|\n","\t', text):
        ways.insert(0, ("\t", split_as_csv("\t")))
    for delimiter, split in ways:
        if delimiter in text or delimiter == " ":
            yield delimiter, split
        if delimiter != " " and re.search(rf"\{delimiter}[ \t]*\n", text):
            yield delimiter, keeping_empty_cells(split, delimiter)


def _width(rows: list[Row], delimiter: str) -> int:
    """The commonest number of cells. Labels with spaces widen the rows of entities only."""
    rows = [row for row in rows if len(row) > 1]
    outside = [row for row in rows if "O" in row] if delimiter == " " else []
    return Counter(map(len, outside or rows)).most_common(1)[0][0] if rows else 0


def _columns(layout: ColumnLayout, rows: list[Row], options: ReadOptions) -> list[Column]:
    """The columns of the rows that have every cell. Sets the headings and the titles."""
    for number, row in enumerate(rows[: _MAX_TITLES + 1]):
        if any(cell == "O" or is_labelled_tag(cell) or from_suffixed(cell) for cell in row):
            break
        if len(row) == layout.width and _is_header(row, rows, options):
            layout.header, layout.titles = row, rows[:number]
            break
    rows = [row for row in rows[len(layout.titles) :] if row != layout.header]
    return list(zip(*(row for row in rows if len(row) == layout.width), strict=True))


def _is_header(row: Row, rows: list[Row], options: ReadOptions) -> bool:
    has_word = any(map(_is_word_heading, row)) or options.text_field in row
    has_tag = any(map(contents.TAG_HEADING.fullmatch, row)) or _named(row, options.tags_field)
    is_value = parse_tag(row[-1]) is not None or any(r[-1] == row[-1] and r != row for r in rows)
    return bool((has_word and has_tag) or ((has_word or has_tag) and not is_value))


def _is_word_heading(name: str) -> bool:
    return bool(contents.WORD_HEADING.fullmatch(name) or contents.TEXT_HEADING.fullmatch(name))


def _named(header: Row, headings: str | None) -> list[int]:
    """The columns that a list of headings with commas names, if it names only columns."""
    lower = [name.lower() for name in header]
    wanted = [name.strip().lower() for name in (headings or "").split(",") if name.strip()]
    return [lower.index(name) for name in wanted] if set(wanted) <= set(lower) else []


def _headed(layout: ColumnLayout, heading: "re.Pattern[str]") -> list[int]:
    return [n for n, name in enumerate(layout.header or ()) if heading.fullmatch(name)]


def _find_words_and_tags(layout: ColumnLayout, columns: list[Column], options: ReadOptions) -> bool:
    """Set the columns of words and of tags, and say whether there are such."""
    width = layout.width
    given = [n + width if n < 0 else n - 1 for n in options.tag_columns or ()]
    given = given or _named(layout.header or [], options.tags_field)
    layout.word = _word_column(layout, columns, given, options)
    if not all(0 <= n < width for n in (*given, layout.word)):
        return False
    if not options.word_column and contents.lacks_words(columns[layout.word][:FIRST_LINES]):
        return False
    named = given or _headed(layout, contents.TAG_HEADING)
    styles = {}
    for n in given or range(width):
        style = tag_style(columns[n], n in named) or (("bare", "O") if given else None)
        if style and n != layout.word:
            styles[n] = style
    chosen = given if given and layout.word not in given else _tag_columns(layout, columns, styles)
    if not chosen:
        return False
    layout.tags = [n - width for n in chosen]
    layout.style, layout.outside = next(
        (styles[n] for n in chosen if styles[n][0] != "empty"), ("prefixed", "O")
    )
    after = chosen[-1] + 1
    is_untyped = any(tag in ("B", "I") for tag in columns[after - 1])
    if (
        is_untyped
        and after < width
        and contents.holds_labels_of(columns[after], columns[after - 1])
    ):
        layout.label = after
    if not given:
        layout.spare = [n - width for n in chosen if set(columns[n]) <= {"", "_", "-"}]
        layout.spare = layout.spare if len(layout.spare) < len(chosen) else []
        others = set(styles) - {*chosen, layout.label}
        layout.unread = [n - width for n in sorted(others) if styles[n][0] in ("bare", "suffixed")]
    return True


def _word_column(
    layout: ColumnLayout, columns: list[Column], tags: list[int], options: ReadOptions
) -> int:
    if options.word_column:
        return options.word_column - 1
    named = (
        _named(layout.header or [], options.text_field)
        or _headed(layout, contents.WORD_HEADING)
        or _headed(layout, contents.TEXT_HEADING)
    )
    if named:
        return named[0]
    columns = [column[:FIRST_LINES] for column in columns]
    ids = _headed(layout, contents.SENTENCE_HEADING) + _headed(layout, contents.DOCUMENT_HEADING)
    others = [n for n in range(layout.width) if n not in tags + ids]
    variety = {n: len(set(columns[n])) for n in others if contents.may_hold_words(columns[n])}
    likely = [n for n, count in variety.items() if count * 4 > max(variety.values())]
    if not likely and len(others) > 2 and contents.counts_words(columns[0]):
        return 1
    return (likely or others or [-1 if ids else 0])[0]


def _tag_columns(
    layout: ColumnLayout, columns: list[Column], styles: dict[int, tuple[str, str]]
) -> list[int]:
    """The columns in the likeliest style. Chunks and columns with no entity come last."""

    def having(*wanted: str) -> list[int]:
        return [n for n, (style, _) in styles.items() if style in wanted]

    named = _headed(layout, contents.TAG_HEADING)
    last = [layout.width - 1]
    if not all(contents.holds_chunks(columns[n]) for n in having("prefixed")):
        return having("prefixed", "empty")
    if having("suffixed"):
        return having("suffixed", "empty")
    for style in ("bare", "pairs", "integer"):
        found = [n for n in having(style) if n in named] or [
            n
            for n in having(style)
            if style == "bare" or n in last or n == 9  # CoNLL-U's MISC
        ]
        found = [n for n in found if layout.name(n) not in names.PREDICTED] or found
        has_o = any("O" in columns[n] for n in having("prefixed", "empty"))
        if found and not (style != "bare" and has_o):
            return found[-1:]
    return having("prefixed", "empty")


def _fit(layout: ColumnLayout, rows: list[Row], columns: list[Column]) -> float:
    """The share of rows that fit. Columns with no O and no entity are a last resort."""
    rows = [row for row in rows if row != layout.header]
    share = sum(_fits(layout, row) for row in rows) / len(rows)
    tags = {tag for column in layout.tags for tag in columns[column]}
    if tags in ({""}, {"o"}) and not layout.header:
        return 0.0
    return min(share, 0.5) if tags <= {"", "_", "-"} else share


def _fits(layout: ColumnLayout, row: Row) -> bool:
    """Whether a row has a tag where the layout has its last."""
    if layout.style not in ("prefixed", "suffixed"):
        return len(row) == layout.width
    if len(row) < max(2, -min(layout.tags)):
        return False
    if row[layout.tags[-1]] == "O":
        return True
    if layout.outside and not any(row[column] for column in layout.tags):
        return False
    cells = [row[layout.tags[-1]]]
    if layout.delimiter == " " and len(row) > layout.width:  # its label may have spaces
        cells.append(row[layout.tags[-1] + layout.width])
    return any(parse_tag(c) is not None or c == layout.outside or from_suffixed(c) for c in cells)


def _titles(layout: ColumnLayout, rows: list[Row]) -> list[Row]:
    """The first rows, if they are a title or unknown headings, and no word with a mistyped tag."""
    first = list(takewhile(lambda row: not _fits(layout, row), rows))
    are_few = len(first) <= min(_MAX_TITLES, len(rows) // 3)
    texts = [" ".join(row).split() for row in first]
    are_titles = all(len(text) > 1 and not re.match(r"\w[-_]", text[-1]) for text in texts)
    return first if are_few and are_titles else []


def _find_boundaries(layout: ColumnLayout, columns: list[Column], lines: Sequence[str]) -> None:
    """Set the columns that say where sentences and documents end."""
    is_filled = "".join("x" if line.strip(" \t" + layout.delimiter) else " " for line in lines)
    breaks = len(is_filled.split()) - 1 - bool(layout.titles and " " in is_filled[:_MAX_TITLES])
    layout.has_empty_lines = breaks > 0
    taken = {layout.word, layout.label, *(n + layout.width for n in layout.tags + layout.unread)}
    free = [n for n in range(layout.width) if n not in taken]

    def first(found: list[int]) -> int | None:
        return next((n for n in found if n in free), None)

    layout.sentence = first(_headed(layout, contents.SENTENCE_HEADING))
    layout.document = first(_headed(layout, contents.DOCUMENT_HEADING))
    layout.starts = first(_headed(layout, contents.START_HEADING))
    marked = [n for n in free if any(map(SENTENCE_END.search, set(columns[n])))]
    marked = [
        n for n in marked if not contents.may_hold_words(columns[n]) or len(set(columns[n])) < 9
    ]
    layout.ends = first(_headed(layout, contents.END_HEADING) + marked)
    layout.index = first([n for n in range(layout.word)[::-1] if contents.counts_words(columns[n])])
    if layout.sentence is not None:  # an empty row may be a stray one
        layout.has_empty_lines = breaks + 1 >= len(set(columns[layout.sentence]) - {""}) > 1
    if layout.has_empty_lines or {layout.sentence, layout.starts, layout.ends} != {None}:
        return
    ids = [n for n in free if n != layout.document and contents.holds_ids(columns[n])]
    ids = [n for n in ids if n < layout.word or all(re.search("[0-9]", v) for v in columns[n])]
    layout.sentence = max(ids, key=lambda n: len(set(columns[n])), default=None)
