"""The shipped sample corpus is well formed, nested, and as its README describes it."""

import json
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[1] / "fixtures" / "sample_corpus"
SPLITS = ["train", "dev", "test"]
LABELS = ["PER", "ORG", "GPE", "LOC", "FAC", "VEH", "WEA"]
WORD = re.compile(r"'s\b|\w+(?:-\w+)*|\S")

every_split = pytest.mark.parametrize("split", SPLITS)


def read(split):
    lines = (CORPUS / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def spans_of(record):
    return [(entity["start"], entity["end"]) for entity in record["entities"]]


def depths_of(split):
    """For each mention, the number of mentions that hold it, itself included."""
    return [
        sum(outer_start <= start and end <= outer_end for outer_start, outer_end in spans)
        for spans in map(spans_of, read(split))
        for start, end in spans
    ]


def count_labels(split):
    return Counter(entity["label"] for record in read(split) for entity in record["entities"])


def sentences_of(split):
    return {
        sentence.strip('"').lower()
        for record in read(split)
        for sentence in re.split(r'(?<=[.?!])"?\s+', record["text"])
    }


@every_split
def test_offsets_are_exact_and_on_word_boundaries(split):
    for record in read(split):
        starts, ends = zip(*(word.span() for word in WORD.finditer(record["text"])), strict=True)
        for entity in record["entities"]:
            assert record["text"][entity["start"] : entity["end"]] == entity["text"]
            assert entity["start"] in starts and entity["end"] in ends, (record["id"], entity)


@every_split
def test_spans_are_sorted_unique_and_never_cross(split):
    for record in read(split):
        spans = spans_of(record)
        assert spans == sorted(set(spans), key=lambda span: (span[0], -span[1])), record["id"]
        for (_, end), (later_start, later_end) in combinations(spans, 2):
            assert not later_start < end < later_end, (record["id"], later_start)


@every_split
def test_all_seven_types_are_well_represented(split):
    counts = count_labels(split)
    assert set(counts) == set(LABELS)
    assert min(counts.values()) >= 10


@every_split
def test_nesting_is_common_and_goes_three_deep(split):
    depths = depths_of(split)
    assert sum(depth > 1 for depth in depths) > len(depths) / 4
    assert max(depths) >= 3


@pytest.mark.parametrize(("first", "second"), list(combinations(SPLITS, 2)))
def test_no_sentence_is_in_two_splits(first, second):
    assert not sentences_of(first) & sentences_of(second)


def test_ids_are_unique():
    ids = [record["id"] for split in SPLITS for record in read(split)]
    assert len(ids) == len(set(ids))


@every_split
def test_readme_gives_the_true_counts(split):
    readme = (CORPUS / "README.md").read_text(encoding="utf-8")
    (row,) = [line for line in readme.splitlines() if line.startswith(f"| `{split}.jsonl`")]
    documents, _, mentions, nested, *by_label = map(int, re.findall(r"\d+", row))
    depths, counts = depths_of(split), count_labels(split)
    assert documents == len(read(split))
    assert (mentions, nested) == (len(depths), sum(depth > 1 for depth in depths))
    assert by_label == [counts[label] for label in LABELS]
