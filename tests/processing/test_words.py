import random

import pytest
import regex

from span_ner.errors import UserError
from span_ner.processing.segmentation import segment
from span_ner.processing.words import NEWEST_WORD_RULES, PLAIN_WORD, word_pattern


def split(text, **options):
    sentences = segment(text, line_breaks="auto", **options)
    return " ¦ ".join(" ".join(text[start:end] for start, end in s.words) for s in sentences)


@pytest.mark.parametrize(
    ("text", "newest", "first"),
    [
        ("I'm sure we’ll go", "I 'm sure we ’ll go", "I'm sure we’ll go"),
        ("THEY'VE, let's, can't", "THEY 'VE , let 's , can't", "THEY'VE , let 's , can't"),
        ("dell'Italia qu'Anne", "dell' Italia qu' Anne", "dell'Italia qu' Anne"),
        ("Ankara'da O'Neil D'Amato", "Ankara 'da O'Neil D'Amato", "Ankara'da O'Neil D'Amato"),
        ("_Ann Lee_ __Rome__", "_ Ann Lee _ __ Rome __", "_Ann Lee_ __Rome__"),
        ("Brazil² Canada12 p53", "Brazil ² Canada 12 p53", "Brazil² Canada12 p53"),
        ("Paris🎉🇫🇷🇩🇪👍🏽", "Paris 🎉 🇫🇷 🇩🇪 👍🏽", "Paris 🎉 🇫🇷 🇩🇪 👍🏽"),
        ("U.S.-led", "U.S. - led", "U.S. - led"),
        ("in Copen-\nhagen", "in Copen-\nhagen", "in Copen-\nhagen"),
    ],
)
def test_each_version_of_the_rules_keeps_its_words(text, newest, first):
    assert (split(text), split(text, word_rules=1)) == (newest, first)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("http://a.example/b,Maria Venn", "http://a.example/b , Maria Venn"),
        ("17;http://a.example;Maria", "17 ; http://a.example ; Maria"),
        ("[a](http://a.example)Maria", "[ a ] ( http://a.example ) Maria"),
    ],
)
def test_a_word_after_a_url_is_its_own_from_version_3(text, words):
    assert split(text) == words
    assert "Maria" not in split(text, word_rules=2).split()


@pytest.mark.parametrize("version", range(1, NEWEST_WORD_RULES + 1))
@pytest.mark.parametrize("split_hyphens", [False, True])
def test_the_shortcut_for_plain_words_changes_no_word(version, split_hyphens):
    quick = word_pattern(version, split_hyphens)
    slow = regex.compile(quick.pattern.replace(PLAIN_WORD, "(?!)"), quick.flags)
    assert slow.pattern != quick.pattern
    parts = [*"   ,.'-_$7dlsAé\u0301\u00ad\u00a0\n字", "Mr", "qu", "the", "Oslo", "http://"]
    text = "".join(random.Random(1).choices(parts, k=50_000))
    assert quick.findall(text) == slow.findall(text)


def test_a_url_keeps_its_other_commas():
    url = "https://a.example/Washington,_D.C./@38.9,-77.0,12z"
    assert split(url) == url


def test_rules_from_a_later_release_are_refused():
    with pytest.raises(UserError, match="upgrade"):
        segment("Oslo", word_rules=99)


@pytest.mark.parametrize(
    "sentence",
    [
        "Ask J. R. R. Tolkien or Pres. Lincoln.",
        "Am 3. Oktober kam Hr. Dipl.-Ing. Weber, z. B. Montag.",
        "Mme. Curie habite av. Foch avec M. Dupont.",
        "La Dra. Ruiz vive en la Avda. Goya, C/. Mayor, No. 12.",
        "Il dott. Rossi e la sig. Bianchi.",
        "Dhr. Jansen en mevr. De Vries.",
        "Это ул. Ленина и А. С. Пушкин.",
        "1. Anna Berg",
        "mr. george w. bush left the u.s. today.",
    ],
)
def test_initials_and_abbreviations_end_no_sentence(sentence):
    assert " ¦ " not in split(sentence)


@pytest.mark.parametrize(
    "text",
    [
        "He joined the BBC. Anna stayed.",
        "They took 5 mg. Anna did not.",
        "It was 1999. Anna was born.",
        "Smith et al. We disagree.",
        "they are in baghdad. marines said so.",
    ],
)
def test_other_full_stops_do(text):
    assert split(text).count(" ¦ ") == 1
