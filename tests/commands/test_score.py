import json
from pathlib import Path

import pytest

from span_ner.commands.main import main

ANN = {"start": 0, "end": 7, "label": "PER"}
ROME = {"start": 3, "end": 7, "label": "LOC"}
GOLD = [
    {"id": "a", "text": "Ann Lee left.", "entities": [ANN]},
    {"id": "b", "text": "In Rome.", "entities": [ROME]},
]
COLUMNS = "Ann B-PER\nLee I-PER\nleft O\n. O\n\nIn O\nRome B-LOC\n. O\n"
CONLLEVAL = """\
-DOCSTART- -X- O O

Ann NNP B-PER I-PER
Lee NNP I-PER I-PER
saw VBD O O
New NNP B-LOC B-LOC
York NNP I-LOC I-ORG
-X- -X- O O
Acme NNP B-ORG I-ORG
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_gold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.jsonl", GOLD)


@pytest.fixture
def score(capsys):
    def score(*arguments):
        assert main(["score", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return score


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        assert main(["score", *arguments]) == 1
        return capsys.readouterr().err

    return refusal


def write(name, content):
    text = content if isinstance(content, str) else "".join(json.dumps(r) + "\n" for r in content)
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_columns_line_up_with_records_of_raw_text(score):
    predicted = write("p.jsonl", [GOLD[0], GOLD[1] | {"entities": [ROME | {"label": "ORG"}]}])
    result = score(write("gold.conll", COLUMNS), predicted)
    assert (result["f1"], result["labels"]["PER"]["f1"], result["errors"]["type"]) == (0.5, 1, 1)
    assert score("gold.jsonl", "gold.conll")["f1"] == 1


def test_tables_go_to_standard_output_and_the_report_to_its_file(capsys):
    assert main(["score", "gold.jsonl", "gold.jsonl", "--html", "out/report.html"]) == 0
    printed = capsys.readouterr()
    assert printed.out.splitlines()[1].split() == ["exact,", "micro", *["100.00"] * 3, *"222"]
    assert "out/report.html" in printed.err
    assert "Ann Lee left." in Path("out/report.html").read_text(encoding="utf-8")


def test_one_file_is_read_as_conlleval_reads_it(score):
    result = score(write("tagged.txt", CONLLEVAL))
    assert result["counts"] == {"correct": 2, "predicted": 4, "gold": 3}
    assert result["accuracy"] == 4 / 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (COLUMNS, "line 1: fewer than three columns"),
        ("a O O\nb NN O O\n", "line 2: 4 columns, where the lines before have 3"),
        ("a NN O\n", "line 1: 'NN' is not a tag"),
        ("", "holds no documents"),
    ],
)
def test_one_file_in_another_form_is_refused(refusal, content, message):
    assert message in refusal(write("tagged.txt", content))


def test_against_gives_both_systems_and_the_test(score):
    other = write("other.jsonl", [GOLD[0], GOLD[1] | {"entities": []}])
    result = score("gold.jsonl", "gold.jsonl", "--against", other, "--samples", "50", "--seed", "3")
    assert result["against"]["errors"]["missed"] == 1
    assert result["bootstrap"]["difference"] == pytest.approx(1 / 3)
    assert [result["bootstrap"][key] for key in ("unit", "samples", "seed")] == ["sentences", 50, 3]


def test_two_conlleval_files_are_compared_only_on_the_same_gold(score, refusal):
    first = write("first.txt", CONLLEVAL)
    better = write("better.txt", CONLLEVAL.replace("I-LOC I-ORG", "I-LOC I-LOC"))
    assert score(first, "--against", better)["bootstrap"]["difference"] == pytest.approx(-3 / 7)
    changed = write("changed.txt", CONLLEVAL.replace("B-ORG I-ORG", "O O"))
    assert "different gold tags, first at 'Acme'" in refusal(first, "--against", changed)


@pytest.mark.parametrize(
    "records",
    [
        [{"id": "b", "entities": [ROME]}, {"id": "a", "entities": [ANN | {"text": "Ann Lee"}]}],
        [{"id": "texts/b.txt", "entities": [ROME]}, {"id": "texts/a.txt", "entities": [ANN]}],
        [{"entities": [ANN]}, {"entities": [ROME]}],
    ],
)
def test_predictions_with_no_text_take_the_golds(score, records):
    assert score("gold.jsonl", write("p.jsonl", records))["f1"] == 1


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"id": "a", "entities": []}], "no record for gold document 2 (id 'b')"),
        ([{"id": "c", "entities": []}], "record 1: the id is 'c', but the gold lacks it"),
        ([{"id": "a", "entities": []}] * 2, "record 2: the id is 'a', but an earlier record"),
        ([{"entities": []}], "1 records with no text, and the gold has 2"),
        ([{"entities": [ANN | {"text": "Bob Day"}]}, {"entities": []}], "p.jsonl, line 1, on the"),
        ([GOLD[0], {"text": "In Roma."}], "p.jsonl, document 2, character 6: 'a.' after 'In Rom'"),
    ],
)
def test_predictions_that_do_not_line_up_are_refused(refusal, records, message):
    assert message in refusal("gold.jsonl", write("p.jsonl", records))


def test_reading_options_can_be_for_the_gold_alone(score):
    gold = write("inclusive.jsonl", [GOLD[0] | {"entities": [ANN | {"end": 6}]}])
    predicted = write("p.jsonl", GOLD[:1])
    assert score(gold, predicted, "--ends", "inclusive", "--predicted-from", "record")["f1"] == 1


def relabelled(person, place):
    entities = [ANN | {"label": person}], [ROME | {"label": place}]
    return write("p.jsonl", [r | {"entities": e} for r, e in zip(GOLD, entities, strict=True)])


def test_labels_that_differ_only_in_case_are_one(score):
    result = score("gold.jsonl", relabelled("per", "Loc"), "--against=gold.jsonl")
    assert (result["f1"], list(result["labels"])) == (1, ["LOC", "PER"])
    assert result["bootstrap"]["difference"] == 0
    assert score(relabelled("per", "loc"), "gold.jsonl", "--annotated-labels=per,loc")["f1"] == 1


def test_a_side_that_tells_two_cases_apart_is_believed(score):
    assert score(relabelled("per", "PER"), "gold.jsonl")["f1"] == 0


@pytest.mark.parametrize(
    ("labels", "advice"), [(("person", "GPE"), "LOC=GPE,PER=person"), (("PER", "GPE"), "LOC=GPE")]
)
def test_other_names_for_labels_get_advice_that_works(capsys, score, labels, advice):
    predicted = relabelled(*labels)
    assert main(["score", "gold.jsonl", predicted]) == 0
    assert f"--rename-labels {advice}\n" in capsys.readouterr().err
    assert score("gold.jsonl", predicted, "--rename-labels", advice)["f1"] == 1


def test_the_report_does_not_replace_an_input(refusal):
    assert "is an input" in refusal("gold.jsonl", "gold.jsonl", "--html", "gold.jsonl")


@pytest.mark.parametrize("flag", ["--predicted-from=nope", "--samples=0", "--seed=-1"])
def test_a_bad_option_is_named(capsys, flag):
    with pytest.raises(SystemExit):
        main(["score", "gold.jsonl", "gold.jsonl", flag])
    assert f"argument {flag.partition('=')[0]}:" in capsys.readouterr().err
