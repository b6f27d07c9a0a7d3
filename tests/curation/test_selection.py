import itertools
import random
import sys
from dataclasses import replace

import pytest

from span_ner.curation import selection
from span_ner.curation.duplicates import SeenTexts
from span_ner.curation.selection import select
from span_ner.document import Document, Entity

SCORES = {"Ann": 0.999, "Bob": 0.5, "Eve": 0.7, "Max": 0.1}


class KnownScores:
    """A tagger with a fixed score for each name."""

    def pipe(self, documents, threshold=0.5, flat=None):
        for d in documents:
            found = [(d.text.find(name), score) for name, score in SCORES.items() if name in d.text]
            entities = [Entity(at, at + 3, "PER", score=s) for at, s in found if s >= threshold]
            yield replace(d, entities=entities)


def chosen(texts, words, annotated=()):
    found = select(KnownScores(), map(Document, texts), words, map(Document, annotated))
    return [document.text for document in found.documents]


TEXTS = ["Ann is well known", "It rained all day", "Max came in late", "Bob sold his car"]


def test_the_least_sure_come_first_and_a_name_counts_less_the_second_time():
    texts = [*TEXTS, "They all like Bob", "We wrote to Eve"]
    assert chosen(texts, 13) == ["Bob sold his car", "We wrote to Eve", "Max came in late"]


def test_a_text_that_does_not_fit_gives_way_to_one_that_does():
    assert chosen(["Bob and Eve and Max left .", *TEXTS, "Yes"], 5) == ["Bob sold his car", "Yes"]


def test_what_is_annotated_already_is_not_chosen():
    assert chosen(TEXTS, 4, annotated=["BOB sold his car!"]) == ["Max came in late"]


def test_the_shortlist_keeps_the_best(monkeypatch):
    monkeypatch.setattr(selection, "SHORTLIST_WORDS", 0)
    assert chosen(["Ann is well known"] * 150 + TEXTS + ["So"] * 500, 4) == ["Bob sold his car"]


@pytest.mark.parametrize(
    ("text", "repeats"),
    [
        ("ACME said its net profit rose to 7.25 mln dlrs in 1986", True),
        ("Zeta said its net profit rose to 3.5 mln dlrs in 1987.", True),
        ("Acme said its chairman will retire in 1987.", False),
        ("中国银行昨天在上海开设了一家新的分行", True),
        ("东京今天下了一整天的雨", False),
    ],
)
def test_near_duplicates(text, repeats):
    seen = SeenTexts()
    seen.add("Acme said its net profit rose to 3.5 mln dlrs in 1987.")
    seen.add("中国银行昨天在北京开设了一家新的分行。")
    assert seen.has_near_duplicate(text) == repeats


def test_the_work_grows_as_the_texts_do_though_they_share_words_and_names():
    def steps(count):
        draw, counted = random.Random(0), itertools.count()
        words = [first + second for first in "bcdfghklmn" for second in "aeiou"]
        texts = [f"Bob of the {' '.join(draw.sample(words, 6))}" for _ in range(count)]

        def trace(frame, event, argument):
            next(counted)
            return trace if "curation" in frame.f_code.co_filename else None

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            assert len(chosen(texts, 10**6)) > 0.9 * count
        finally:
            sys.settrace(before)
        return next(counted)

    assert steps(800) < 11 * steps(100)


def test_a_near_duplicate_is_found_among_many_texts_of_one_form():
    seen = SeenTexts()
    names = ["".join(letters) for letters in itertools.product("abcde", repeat=3)]
    for name in names:
        seen.add(f"Dear {name} your {name} order has {name} left")
    assert all(seen.has_near_duplicate(f"Dear {n} your {n} order has {n} gone") for n in names)
    assert not seen.has_near_duplicate("Dear Bo your new order has not left")
