"""From a spreadsheet or a web page, through a nested model, to a table or to redacted text."""

import csv
import json
import zipfile

import openpyxl
import pytest

import span_ner
from span_ner.commands.main import main

BANK = "The Bank of China opened. Its staff left for Lisbon."
RAIN = "It rained all day. Nothing else happened."


@pytest.fixture
def tag(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(f"id,Message,label\nt1,{BANK},=Lisbon\nt2,{RAIN},\n")

    def tag(name, *flags, input=("in.csv", "--text-field", "Message")):
        return main(["tag", str(trained()), *input, "--output-file", name, *flags])

    return tag


def test_a_spreadsheet_gives_a_row_for_each_entity(tag, tmp_path):
    assert tag("out.xlsx", "--chunk-characters", "10") == 0
    header, *rows = openpyxl.load_workbook("out.xlsx").active.values
    assert header == ("id", "start", "end", "label", "text", "score", "input_label")
    assert [row[4] for row in rows] == ["The Bank of China", "China", "Its", "Lisbon"]
    assert all(BANK[row[1] : row[2]] == row[4] and 0 < row[5] <= 1 for row in rows)
    assert {(row[0], row[6]) for row in rows} == {("t1", "=Lisbon")}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.xlsx"]


def test_a_spreadsheet_is_redacted_into_a_spreadsheet(tag):
    kept = ["--text-field", "label", "--threshold", "0.5"]
    assert tag("out.csv", "--to", "redacted", "--redact-labels", "GPE", *kept) == 0
    with open("out.csv", encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream)) == [
            ["id", "text", "label"],
            ["t1", "The Bank of [GPE] opened. Its staff left for [GPE].", "'=[GPE]"],
            ["t2", RAIN, ""],
        ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--to", "redacted", "--redact-labels", "LOC"], "'LOC', which the model does not find"),
        (["--to", "redacted", "--redact-labels", "GPE", "--flat"], "--flat would drop"),
        (["--to", "redacted", "--redact-labels", ","], "names no label"),
        (["--redact-labels", "GPE"], "Add that flag"),
    ],
)
def test_flags_that_would_leave_names_in_are_refused(tag, tmp_path, capsys, flags, cause):
    assert tag("out.jsonl", *flags) == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_no_entity_of_a_page_crosses_a_block_or_a_cell(tag, tmp_path):
    page = f"<p>{BANK.replace('China', '<b>China</b>')}<table><td>The Bank of<td>China opened."
    with zipfile.ZipFile("pages.zip", "w") as archive:
        archive.writestr("a.html", page)
    assert tag("out.jsonl", input=["pages.zip"]) == 0
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert (record["id"], record["text"]) == (
        "pages.zip/a.html",
        f"{BANK}\n\nThe Bank of\tChina opened.",
    )
    texts = [record["text"][entity["start"] : entity["end"]] for entity in record["entities"]]
    assert "The Bank of China" in texts and not {"\t", "\n"} & set("".join(texts))


def test_a_dataframe_goes_in_and_comes_out(trained):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"message": [None, BANK], "year": [1, 2]})
    tagger = span_ner.load(trained())
    assert span_ner.to_dataframe(tagger.pipe(frame["message"]))["id"].tolist() == [1] * 4
    records = frame.assign(text=frame["message"].fillna("")).to_dict("records")
    assert span_ner.to_dataframe(tagger.pipe(records))["year"].tolist() == [2] * 4


def test_terms_are_added_to_the_models_entities_and_can_be_redacted(tag, tmp_path):
    (tmp_path / "terms.csv").write_text("staff,GROUP\nLisbon,CITY\n")
    assert tag("out.jsonl", "--terms", "terms.csv") == 0
    record = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    entities = [tuple(entity.values())[2:] for entity in record["entities"]]
    assert entities[-2:] == [("GROUP", "staff", 1), ("CITY", "Lisbon", 1)]
    assert entities[0][1] == "The Bank of China" and "incomplete" not in record
    assert tag("safe.csv", "--terms", "terms.csv", "--to=redacted", "--redact-labels=GROUP") == 0
    assert "Its [GROUP] left" in (tmp_path / "safe.csv").read_text()
