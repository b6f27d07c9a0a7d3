"""Where a file cannot tell, the error names options. Each is followed here, as it is printed."""

import json
import re
import shlex

import pytest

from tests.paths import ROOT

_FLAG = r"--(?:texts-only|[a-z-]+ (?:'[^']*'|\w+(?:[-.,]\w+)*))"
_ADVICE = re.compile(rf"{_FLAG}(?: {_FLAG})*")

TEXT = "Ines left Tartu"
INES, TARTU = ("Ines", "PER"), ("Tartu", "LOC")
RECORD = {"body": TEXT, "ents": [[0, 4, "PER"]]}
OTHER = {"body": "Omar came", "ents": [[0, 4, "PER"]]}
WORDS = {"toks": TEXT.split()}
CONLLU = "1\tInes\t_\tX\t_\t_\t0\tdep\t_\ta=B-PER|b=B-ORG\n2\tleft\t_\tX\t_\t_\t0\tdep\t_\t_\n"
GOLD_AND_PREDICTED = (ROOT / "fixtures/cases/annotations/gold-and-predicted.conll").read_text()
SENTENCES = ("Ines Varga left Tartu", "Milo flew to Porto")

# The file's name, its content, and what each piece of advice gives, in the message's order.
CASES = {
    "two lists of records": (
        "a.json",
        json.dumps({"version": 1, "train": [RECORD], "test": [OTHER]}),
        [[(TEXT, [INES])], [("Omar came", [("Omar", "PER")])]],
    ),
    "records beside predictions": (
        "a.json",
        json.dumps({"gold": [RECORD], "predictions": [RECORD | {"ents": [[0, 4, "ORG"]]}]}),
        [[(TEXT, [INES])], [(TEXT, [("Ines", "ORG")])]],
    ),
    "two lists of entities": (
        "a.jsonl",
        [RECORD | {"place spans": [[10, 15, "LOC"]]}],
        [[(TEXT, [INES])], [(TEXT, [TARTU])], [(TEXT, [INES, TARTU])]],
    ),
    "two lists of tags": (
        "a.jsonl",
        [WORDS | {"x": ["B-PER", "O", "O"], "y": ["O", "O", "B-LOC"]}],
        [[(TEXT, [INES])], [(TEXT, [TARTU])], [(TEXT, [INES, TARTU])]],
    ),
    "two texts": (
        "a.jsonl",
        [{"a": "Ines", "b": "Omar", "ents": [[0, 4, "PER"]]}],
        [[("Ines", [INES])], [("Omar", [("Omar", "PER")])]],
    ),
    "two labels": (
        "a.jsonl",
        [{"body": TEXT, "ents": [[10, 15, "LOC", "city"]]}],
        [[(TEXT, [TARTU])], [(TEXT, [("Tartu", "city")])]],
    ),
    "two kinds of end": (
        "a.jsonl",
        [WORDS | {"ents": [[0, 1, "PER"]]}],
        [[(TEXT, [INES])], [(TEXT, [("Ines left", "PER")])]],
    ),
    "too few entities to prove that they count words": (
        "a.jsonl",
        [{"body": "Eurobank of Tartu is big", "ents": [[0, 4, "X"]]}],
        [
            [("Eurobank of Tartu is big", [("Eurobank of Tartu is", "X")])],
            [("Eurobank of Tartu is big", [("Euro", "X")])],
        ],
    ),
    "offsets inside words": (
        "a.jsonl",
        [{"body": "antiosloism", "ents": [[4, 8, "LOC"]]}],
        [[("antiosloism", [("oslo", "LOC")])]],
    ),
    "bytes, or counted from 1": (
        "a.jsonl",
        [{"body": f"Zoë, {TEXT}", "ents": [[6, 10, "PER"], [16, 21, "LOC"]]}] * 2,
        [[(f"Zoë, {TEXT}", [INES, TARTU])] * 2] * 2,
    ),
    "parts of speech": (
        "a.jsonl",
        [{"tokens": ["Ines", "left"], "tags": ["NNP", "VBD"]}],
        [[("Ines left", [("Ines", "NNP"), ("left", "VBD")])]],
    ),
    "an unknown key of the text": (
        "a.jsonl",
        [{"uuid": "a1", "story": TEXT, "turns": [{"say": "Hi there"}]}],
        [[(TEXT, [])]],
    ),
    "unknown annotation": (
        "a.jsonl",
        [{"story": TEXT, "annotation": "Ines is the name of a person"}],
        [[(TEXT, [])]],
    ),
    "unknown marks": ("a.txt", "[PER Ines] left", [[("[PER Ines] left", [])]]),
    "gold beside predicted tags": (
        "a.conll",
        GOLD_AND_PREDICTED,
        [
            [
                (SENTENCES[0], [("Ines Varga", "PER"), TARTU]),
                (SENTENCES[1], [("Milo", "PER"), ("Porto", "LOC")]),
            ],
            [
                (SENTENCES[0], [("Ines", "ORG"), ("left", "LOC")]),
                (SENTENCES[1], [("Milo", "PER"), ("Porto", "PER")]),
            ],
            [
                (SENTENCES[0], [("Ines Varga", "PER"), ("Ines", "ORG"), ("left", "LOC"), TARTU]),
                (SENTENCES[1], [("Milo", "PER"), ("Porto", "LOC"), ("Porto", "PER")]),
            ],
        ],
    ),
    "bare gold beside predicted tags": (
        "a.txt",
        "Ines PER O\nleft O O\nTartu LOC LOC\n",
        [[(TEXT, [INES, TARTU])], [(TEXT, [TARTU])], [(TEXT, [INES, TARTU])]],
    ),
    "a column of other words": (
        "a.conll",
        "Ines saw O\nleft town O\n",
        [[("Ines left", [])], [("Ines saw O\nleft town O\n", [])]],
    ),
    "two keys in CoNLL-U": (
        "a.conllu",
        CONLLU,
        [[("Ines left", [INES])], [("Ines left", [("Ines", "ORG")])]],
    ),
}


def unordered(documents):
    return [(text, sorted(entities)) for text, entities in documents]


@pytest.mark.parametrize("case", CASES)
def test_each_piece_of_advice_works(case, save, convert):
    name, content, results = CASES[case]
    path = save(content, name)
    with pytest.raises(convert.Refused) as refusal:
        convert(path)
    advice = _ADVICE.findall(str(refusal.value))
    found = [unordered(convert(path, *shlex.split(flags))) for flags in advice]
    assert found == list(map(unordered, results)), str(refusal.value)


@pytest.mark.parametrize("flags", [[], ["--from", "spans"], ["--text-field", "turns"]])
def test_a_list_of_messages_is_never_the_words_of_a_text(flags, save, convert):
    answer = json.dumps({"entities": [{"text": "Ines Varga", "label": "PER"}]})
    turns = [{"by": "a", "content": "Ines Varga left."}, {"by": "b", "content": answer}]
    with pytest.raises(convert.Refused) as refusal:
        convert(save([{"turns": turns}], "a.jsonl"), *flags)
    assert "--text-field " not in str(refusal.value)
