"""Tells what a column holds, from its heading or from its values."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from span_ner.formats.shared.tags import OUTSIDE, from_suffixed, is_labelled_tag, parse_tag

Column = Sequence[str]


def _heading(pattern: str) -> "re.Pattern[str]":
    return re.compile(pattern.replace(" ", "[ _.-]?"), re.IGNORECASE)


WORD_HEADING = _heading("(word|token|tok|form|char|character)s?( text| form)?")
TEXT_HEADING = _heading("text|surface|orth")  # the words only if no heading above is there
TAG_HEADING = _heading(
    "((ner?|bio|iob2?|ent|entity|gold|true) )*(ner?|bio|iob2?|entity|tag|label|gold)s?"
)
SENTENCE_HEADING = _heading("(sent|sentence|utterance) (#|id|idx|index|no|num|number)?")
DOCUMENT_HEADING = _heading("(doc|document|article|file) (#|id|idx|index|no|num|number|name)?")
START_HEADING = _heading("(is )?(sent|sentence) (start|begin)|bos|new sentence")
END_HEADING = _heading("(is )?((sent|sentence) end|end of sent(ence)?|eos)")
GRAMMAR_HEADING = _heading("(.* )?([ux]?pos|chunk|lemma)( tag)?s?")
# Another view of the same entities, or a neighbour's tag.
ASIDE_HEADING = re.compile(r"(?<![a-z])(fine|meto|prev|next)", re.IGNORECASE)

# Phrase chunks, which CoNLL-2003 has in the column before the entities, in English and German.
_CHUNK = re.compile("NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC", re.IGNORECASE)
_PART_OF_SPEECH = re.compile(
    r"NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB|IN|DT|PRP|CC|CD|TO|"
    r"NOUN|PROPN|VERB|ADJ|ADV|ADP|DET|PRON|AUX|PUNCT|NUM"
)
_INTEGER = re.compile(r"[0-9]{1,4}(\.0)?")
_POSITION = re.compile(r".[0-9]{1,3}")
_PAIR = re.compile(r"(^|\|)[A-Za-z][\w:.\[\]-]*=")
_OTHER_OUTSIDE = re.compile("0|other|others|none|out|outside|null|nan|n/?a", re.IGNORECASE)


def tag_style(column: Column, is_named: bool = False) -> tuple[str, str] | None:
    """How a column writes tags, if it does, and what it writes for O.

    The styles are "prefixed" as B-PER, "suffixed" as PER-B, "bare" as PER, "integer", "pairs" as
    name=B-PER, and "empty" for no entity at all. A few bad rows are left for the reader to name.
    """
    counts = Counter(column)
    values = Counter({value: count for value, count in counts.items() if value not in OUTSIDE})
    outside, has_o = len(column) - values.total(), bool(counts["O"] or counts["o"])
    if not values:
        return "empty", "O"
    # B-role=agent is a tag, and no pair.
    pairs = sum(n for value, n in values.items() if _PAIR.search(value) and not parse_tag(value))
    if pairs and all(_PAIR.search(value) or parse_tag(value) for value in values):
        return "pairs", "O"
    usual = "" if counts[""] and not has_o else "O"
    if all(map(parse_tag, values)) and (has_o or set(values) <= {"B", "I"}):
        return "prefixed", usual
    commonest, most = counts.most_common(1)[0]
    prefixed = sum(count for value, count in values.items() if parse_tag(value))
    suffixed = sum(count for value, count in values.items() if from_suffixed(value))
    style = "suffixed" if suffixed > prefixed else "prefixed"
    if suffixed * 10 >= values.total() * 9 > prefixed * 9 or any(map(is_labelled_tag, values)):
        tags = max(prefixed, suffixed)
        is_tag = parse_tag(commonest) is not None or from_suffixed(commonest)
        if not is_tag and not has_o and tags + most + outside == len(column) and tags > 1:
            return style, commonest
        if (tags + outside) * 2 >= len(column) and tags * 4 >= values.total():
            return style, usual
    if pairs * 2 > values.total():
        return "pairs", "O"
    if all(map(_INTEGER.fullmatch, counts)):
        return "integer", "O"
    if (counts["O"] + counts["o"]) * 3 >= len(column) or (commonest == "O" and most > 2):
        return "bare", "O"
    if is_named and (has_o or commonest in OUTSIDE):
        return "bare", usual
    return ("bare", commonest) if is_named and _OTHER_OUTSIDE.fullmatch(commonest) else None


def holds_chunks(column: Column) -> bool:
    labels = {label for value in set(column) for _, label in parse_tag(value) or ()}
    return bool(labels) and all(map(_CHUNK.fullmatch, labels))


def holds_labels_of(column: Column, tags: Column) -> bool:
    """Whether a column has the labels that a column of plain B, I and O lacks."""
    return not any(map(is_labelled_tag, {*tags, *column})) and all(
        (tag in OUTSIDE) == (label in OUTSIDE) and label not in ("B", "I")
        for tag, label in zip(tags, column, strict=True)
    )


def may_hold_words(column: Column) -> bool:
    """Whether a column is anything but tags, numbers, ids or parts of speech."""
    counts = Counter(column)
    numbers = sum(count for value, count in counts.items() if re.search("[0-9]", value))
    if numbers * 10 >= len(column) * 9 and (len(column) >= 8 or counts["0"] or counts["1"]):
        return False
    repeats = sum(value in ("", earlier) for earlier, value in pairwise(column))
    grammar = sum(count for value, count in counts.items() if _PART_OF_SPEECH.fullmatch(value))
    if max(repeats, grammar) * 2 > max(len(column), 3):
        return False
    style = tag_style(column)
    return style is None or style[0] == "integer" or set(counts) <= {"B", "I"}


def lacks_words(column: Column) -> bool:
    """Whether a column plainly has something else: whole texts, tags, a count or nothing."""
    if sum(value.count(" ") > 1 for value in column) * 2 > len(column):
        return True
    tags = sum(value in ("", "O") or is_labelled_tag(value) for value in column)
    is_count = counts_words(column) and sum(map(str.isalpha, column)) * 4 < len(column)
    return len(column) >= 8 and (tags * 10 >= len(column) * 9 or is_count)


def holds_ids(column: Column) -> bool:
    """Whether a column names groups of rows: on each row of a group, or on its first."""
    runs = [value for value, _ in groupby(filter(None, column))]
    is_grouped = len(runs) * 2 <= len(column) + 1 and len(runs) == len(set(runs))
    return is_grouped and bool(column[0]) and not OUTSIDE & set(runs)


def counts_words(column: Column) -> bool:
    """Whether a column numbers the words, of each sentence or of the whole file."""
    numbers = [int(value) for value in column if value.isdecimal() and len(value) < 10]
    steps = sum(number == earlier + 1 for earlier, number in pairwise(numbers))
    return steps * 2 >= len(numbers) and len(numbers) * 2 >= len(column)


def has_positions(column: Column) -> bool:
    """Whether each word is a character and then its place in its word, as in Weibo NER."""
    placed = [(value[0], int(value[1:])) for value in column if _POSITION.fullmatch(value)]
    places = [place for _, place in placed]
    steps = sum(place in (0, earlier + 1) for earlier, place in pairwise([-1, *places]))
    is_unspaced = sum(not character.isascii() for character, _ in placed) * 2 > len(placed)
    return is_unspaced and steps * 10 >= len(column) * 9 and {0, 1} <= set(places)
