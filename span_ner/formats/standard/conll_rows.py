"""From the lines of a column file to sentences of checked rows, with every tag as B-PER."""

import re
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.shared.column_lines import Row, is_document_mark, split_at_blanks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.tags import OUTSIDE, from_suffixed, name_of_tag, parse_tag
from span_ner.formats.standard.conll_layout import SENTENCE_END, ColumnLayout
from span_ner.formats.standard.conllu import pairs_in

_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|```\w*")  # as <s> and </p>, alone on a line
_OTHER_JOINT = re.compile(r" ?[;,+/ |] ?(?=[BIELSU]-\w)")  # between the tags of nested entities
_OTHER_DASH = re.compile(r"^([BIELSU]) ?[-:. –] ?(?=\w)")
_TRUE = frozenset({"1", "1.0", "true", "yes", "y", "x"})


def sentences(
    path: Path, lines: Iterable[str], layout: ColumnLayout, names: list[str] | None, notes: Notes
) -> Iterator[tuple[int, list[Row] | str]]:
    """The first line number and rows of each sentence, or the id of a document that starts.

    `names` are those of integer tags. A sentence with a bad row is rejected whole.
    """
    split, width = layout.split, layout.width
    tags_of = itemgetter(*layout.tags)
    checker, boundaries = _Checker(layout, names, notes), _Boundaries(layout)
    plain_tags, has_boundaries = checker.plain_tags, boundaries.are_in_columns
    rows: list[Row] = []
    first, has_bad_row = 0, False
    for number, line in enumerate(lines, 1):
        row, is_bad = split(line), False
        boundary: str | bool = False  # a document's id, or whether a sentence ends before the line
        if len(row) != width or tags_of(row) not in plain_tags or line[0] in '-#" \t':
            if is_document_mark(line):
                row, boundary = [], line.partition("=")[2].strip() if line[0] == "#" else ""
            elif not "".join(row).strip() or (len(row) == 1 and _MARKUP.fullmatch(row[0])):
                row, boundary = [], layout.has_empty_lines or layout.sentence is None
            else:
                try:
                    row = checker.checked(line, row, f"{path}, line {number}")
                except UserError as error:
                    notes.reject(f"{path}, line {number}", error, "sentence")
                    row, is_bad = (row + [""] * width)[:width], True
        if has_boundaries and row:
            boundary = boundaries.before(row)
        if boundary is not False:
            if rows and not has_bad_row:
                yield first, rows
            rows, has_bad_row = [], False
            if boundary is not True:
                yield number, boundary
        if row:
            if not rows:
                first = number
            rows.append(row)
            has_bad_row |= is_bad
    if rows and not has_bad_row:
        yield first, rows


class _Boundaries:
    """Follows the columns that say where sentences and documents end."""

    def __init__(self, layout: ColumnLayout) -> None:
        self._layout = layout
        self._index = None if layout.has_empty_lines else layout.index
        self._ids: dict[int, str] = {}
        self._previous: Row = []
        columns = {layout.sentence, layout.document, layout.starts, layout.ends, self._index}
        self.are_in_columns = columns != {None}

    def before(self, row: Row) -> str | bool:
        """The id of the document that a row starts, or else whether it starts a sentence."""
        layout, previous, self._previous = self._layout, self._previous, row
        is_new = self._has_new_id(row, layout.sentence)
        if layout.document is not None and self._has_new_id(row, layout.document):
            return row[layout.document]
        if is_new or not previous:
            return True
        if self._index is not None and _restarts(previous[self._index], row[self._index]):
            return True
        is_flagged = _is_set(row, layout.starts) or _is_set(previous, layout.ends)
        return is_flagged and not any(_goes_on(previous[n], row[n]) for n in layout.tags)

    def _has_new_id(self, row: Row, column: int | None) -> bool:
        if column is None or row[column] in ("", self._ids.get(column)):
            return False
        self._ids[column] = row[column]
        return True


def _restarts(previous: str, number: str) -> bool:
    are_numbers = previous.isdecimal() and number.isdecimal()
    return are_numbers and (len(number), number) <= (len(previous), previous)


def _is_set(row: Row, column: int | None) -> bool:
    cell = "" if column is None else row[column]
    return cell.lower() in _TRUE or SENTENCE_END.search(cell) is not None


def _goes_on(previous: str, tag: str) -> bool:
    """Whether an entity goes on. Flags come from a sentence splitter, which may have cut one."""
    return tag.startswith(("I-", "E-")) and previous[2:] == tag[2:]


class _Checker:
    """Mends and checks the rows that are not plainly a word with its tags."""

    def __init__(self, layout: ColumnLayout, names: list[str] | None, notes: Notes) -> None:
        self._layout, self._names, self._notes = layout, names, notes
        self._tags_of = itemgetter(*layout.tags)
        self.plain_tags: set[object] = set()  # those of earlier rows, which needed no mending

    def checked(self, line: str, row: Row, place: str) -> Row:
        """The row at full width with prefixed tags. A title, a header or a comment has no cells."""
        layout = self._layout
        if row == layout.header:
            return []
        if row in layout.titles:
            self._notes.ignore("titles and headings", f"{quote(line)} in {place}")
            return []
        if line.lstrip('"').startswith("#") and self._is_comment(row):
            return []
        if len(row) != layout.width:
            row = self._at_full_width(line, row, place)
        written = self._tags_of(row)
        for column in layout.tags:
            row[column] = self._tag(row, column, place)
        if self._tags_of(row) == written and layout.label is None and layout.key is None:
            self.plain_tags.add(written)
        return row

    def _is_comment(self, row: Row) -> bool:
        """A word can start with # too, and then its row has tags."""
        layout = self._layout
        row = split_at_blanks(row[0]) if len(row) == 1 else row
        if layout.index == 0 or layout.key is not None or len(row) != layout.width:
            return True
        tag = row[layout.tags[-1]]
        if layout.style == "integer":
            return not tag.isdecimal()
        if layout.style == "bare" and layout.delimiter != " ":
            return False
        is_tag = parse_tag(tag) is not None or from_suffixed(tag) or tag == layout.outside
        return not tag or (not is_tag and not re.fullmatch(r"#\w+", row[0]))

    def _at_full_width(self, line: str, row: Row, place: str) -> Row:
        layout = self._layout
        word, width, joint = layout.word, layout.width, layout.delimiter.replace("\t", " ")
        if len(row) == 1:
            row, joint = split_at_blanks(line), " "  # typed with spaces among lines with tabs
        surplus, is_last = len(row) - width, layout.tags[-1] == -1
        if surplus == -1 and line[0] == " " and word == 0 and _is_tag(row[-1]):
            row = ["", *row]  # the word is a space
        elif surplus > 0 and is_last and all(map(_is_tag, row[width - 1 :])) and row[width - 1]:
            row = [*row[: width - 1], "|".join(row[width - 1 :])]  # further layers
        elif (
            surplus > 0 and is_last and joint == layout.delimiter == " " and _has_label(row, width)
        ):
            row = [*row[: width - 1], " ".join(row[width - 1 :])]
            self._notes.change("labels with spaces, read whole", f"{quote(row[-1])} in {place}")
        elif surplus > 0 and self._may_be_one_word(row, joint):
            end = word + surplus + 1
            row = [*row[:word], joint.join(row[word:end]), *row[end:]]
        elif surplus < 0 and line.count(layout.delimiter) >= width - 1 and layout.delimiter != " ":
            row = row + [""] * -surplus  # the last cells are empty
        elif surplus < 0 and len(row) > word + 1 and _is_tag(row[-1]):
            if len(layout.tags) > 1 or layout.label is not None:
                row = row + ["O"] * -surplus  # inner layers are left off
            elif is_last:
                row = [*row[:-1], *[""] * -surplus, row[-1]]  # a part of speech is left out
        if len(row) != width:
            raise UserError(
                f"{quote(line)} has {len(row)} column{'s' * (len(row) > 1)}, where other lines "
                f"have {width}. Give every word the same columns"
                + (", with tabs between." if layout.delimiter == " " and surplus > 0 else ".")
            )
        return row

    def _may_be_one_word(self, row: Row, joint: str) -> bool:
        """Whether surplus cells are a word with delimiters in it, and cannot be a label."""
        layout = self._layout
        if layout.word > layout.tags[0] + layout.width:
            return joint != " " or row[layout.tags[-1] + layout.width] in OUTSIDE
        if layout.style == "bare" and joint == " " and row[layout.tags[-1]] not in OUTSIDE:
            return False
        return not (row[layout.word + 1] and _is_tag(row[layout.word + 1]))

    def _tag(self, row: Row, column: int, place: str) -> str:
        layout, tag = self._layout, row[column]
        if layout.key is not None:
            tag = pairs_in(tag).get(layout.key, "O")
        if not tag and layout.outside and len(layout.tags) == 1 and row[layout.word]:
            self._notes.change("empty tags, read as O", place)
            return "O"
        if tag in OUTSIDE or layout.style in ("brackets", "numbered"):
            return tag
        if tag == layout.outside:
            return "O"
        if layout.style == "integer" and re.fullmatch(r"[0-9]{1,9}(\.0)?", tag):
            tag = name_of_tag(int(tag.removesuffix(".0")), self._names)
        elif layout.style == "integer":
            raise UserError(f"{quote(tag)} is not an integer, as the other tags are. Correct it.")
        if layout.label is not None and column == layout.tags[-1] and len(tag) == 1:
            tag = f"{tag}-{row[layout.label]}"
        if layout.style in ("suffixed", "integer"):
            tag = "|".join(from_suffixed(part) or part for part in tag.split("|"))
        if layout.style in ("bare", "integer") and tag not in OUTSIDE:
            return tag if len(tag) > 1 and parse_tag(tag) else f"I-{tag}"
        tag = _OTHER_JOINT.sub("|", _OTHER_DASH.sub(r"\1-", tag))
        if _is_tag(tag):
            return tag
        if column in layout.spare:
            return "O"
        example = "PER-B" if layout.style == "suffixed" else "B-PER"
        raise UserError(f"{quote(tag)} is not a tag. Write O, or a label such as {example}.")


def _is_tag(value: str) -> bool:
    return parse_tag(value) is not None


def _has_label(row: Row, width: int) -> bool:
    """Whether the cells from the last column on are a tag and the further words of its label."""
    return bool(parse_tag(row[width - 1])) and not _is_tag(row[-1])
