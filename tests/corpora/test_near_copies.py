import random

import pytest

from span_ner.corpora import near_copies
from span_ner.corpora.near_copies import copy_groups, have_near_copies

MAIL = "Anna Berg will meet the board of Nordbank in Oslo on Monday to discuss the merger."
SIGNATURE = " ".join(f"clause{number}" for number in range(80))


def random_texts(count, words=20, vocabulary=5000, seed=0):
    generator = random.Random(seed)
    return [
        " ".join(f"w{generator.randrange(vocabulary)}" for _ in range(words)) for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (MAIL, MAIL.upper().replace(" ", "\n"), True),
        (MAIL, f"Fwd: {MAIL}", True),
        (MAIL, f"From: Bo Li\nSent: 3 May\nSubject: news\n\n> {MAIL}\n\nSent from my phone", True),
        (MAIL, MAIL.replace("Monday", "Friday"), True),
        ("Call Bob", "Fwd: Call Bob", True),
        ("中国银行今天在北京宣布了新的计划", "转发:中国银行今天在北京宣布了新的计划", True),
        (MAIL, "Nordbank will discuss the merger with Anna Berg, and meet no one.", False),
        ("in Oslo", MAIL, False),
        ("Text 1", "Text 2", False),
        ("?", "!", False),
        ("", MAIL, False),
    ],
)
def test_what_is_a_near_copy(first, second, expected):
    assert have_near_copies([first], [second]) == have_near_copies([second], [first]) == [expected]


@pytest.mark.parametrize("count", [8, 200])
def test_a_shared_signature_makes_no_copies(count):
    mails = [f"{body}\n{SIGNATURE}" for body in random_texts(count, words=10)]
    assert copy_groups([*mails, f"Fwd: {mails[3]}"]) == [*range(count), 3]


def test_a_text_that_is_forwarded_very_often_joins_them_all():
    assert set(copy_groups([MAIL, *(f"RT user{number}: {MAIL}" for number in range(100))])) == {0}


def test_copies_among_the_texts_themselves_do_not_count():
    assert have_near_copies([MAIL, MAIL, f"Re: {MAIL}"], ["Something else"]) == [False] * 3


def test_few_texts_are_compared_however_alike_they_are(monkeypatch):
    compared, intersect = [], near_copies.np.intersect1d
    monkeypatch.setattr(
        near_copies.np, "intersect1d", lambda *a, **k: compared.append(1) or intersect(*a, **k)
    )
    texts = [f"{SIGNATURE} {body}" for body in random_texts(1000, words=12, vocabulary=12)]
    assert copy_groups([*texts, f"Fwd: {texts[5]}"]) == [*range(1000), 5]
    assert 0 < len(compared) < 1000
