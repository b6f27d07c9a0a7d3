"""Files of texts as people have them, through `tag` and `predict`."""

import json

import docx
import pytest

from span_ner.commands.main import main
from span_ner.processing.segmentation import segment
from tests.document_fixtures import pdf_of
from tests.paths import ROOT, TINY_CORPUS

CASES = ROOT / "fixtures" / "cases" / "texts"
BANK = json.loads(TINY_CORPUS.read_text().splitlines()[0])["text"]
ANN = "Ann Lee lives in Oslo."
TEXTS = {
    "cp1252-apostrophes.csv": [
        "I don’t like it",
        "It’s fine and we’re done",
        "We don’t go to Oslo",
    ],
    "quoted-line-break.tsv": ["Dear Ann Lee,\nsee you in Oslo.", "Bob lives in Paris now."],
    "ruby.html": ["東京に住む。山田さん"],
    "embedbody.html": [f"Dora Berg\n\n{ANN}"],
    "hiddenp.html": [f"{ANN}\n\nBob lives in Paris."],
    "shift-jis.html": ["Office: 東京"],
    "two-sheets.xlsx": [ANN, "Bob Day lives in Rome."],
    "binary.parquet": ["Zoë Lee lives in Oslo."],
    "nan.parquet": [ANN],
    "nanoseconds.parquet": [ANN],
}


@pytest.fixture(params=["predict", "tag"])
def command(request):
    return request.param


@pytest.fixture
def run(command, trained, tmp_path):
    def run(name, status=0):
        output = tmp_path / f"{name}.jsonl"
        arguments = [command, str(trained()), str(CASES / name), "--output-file", str(output)]
        assert main(arguments) == status
        lines = output.read_text(encoding="utf-8").splitlines() if output.exists() else []
        return [json.loads(line, parse_constant=pytest.fail) for line in lines]

    return run


def test_every_text_file_is_its_whole_text(run, command):
    paths = sorted(CASES.glob("*.txt"))
    assert len(paths) == 8
    for path in paths:
        text = path.read_bytes().decode("cp1250" if path.stem == "cp1250" else "utf-8")
        expected = [text] if command == "tag" else text.splitlines()
        assert [record["text"] for record in run(path.name)] == expected


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_gives_the_texts_that_it_shows(name, run):
    assert [record["text"] for record in run(name)] == TEXTS[name]


def test_a_workbook_gives_its_cells_as_they_are_shown(run, capsys):
    records = run("two-sheets.xlsx")
    assert [record["postcode"] for record in records] == ["02134", "00118"]
    assert not any("salary" in record for record in records)
    assert "Ignored hidden columns: 2 (first: 'salary'" in capsys.readouterr().err


def test_formulas_with_no_value_are_an_error(run, capsys):
    assert run("uncalculated.xlsx", status=1) == []
    assert "row 2: a formula has no saved value" in capsys.readouterr().err


def test_a_name_after_a_url_and_a_comma_is_a_word(run):
    texts = [record["text"] for record in run("url-comma.jsonl")]
    assert len(texts) == 3
    for text in texts:
        assert "Maria" in [text[start:end] for each in segment(text) for start, end in each.words]


def test_a_mail_reads_the_same_however_it_was_sent(run):
    body = (
        "The ferry is late again, and the harbour office says that we should ask Maria Venn "
        "about it. John Carter will ring tomorrow."
    )
    assert [record["text"] for record in run("mail")] == [f"Subject: Ferry times\n\n{body}"] * 3


@pytest.fixture
def documents(tmp_path):
    """A folder with one text as mail, as Word and as PDF, and a picture."""
    folder = tmp_path / "documents"
    folder.mkdir()
    (folder / "a.eml").write_text(f"Message-ID: <a>\n\n{BANK}")
    (folder / "b.mbox").write_text(f"From - Mon Mar  4 09:00:00 2024\nMessage-ID: <b>\n\n{BANK}\n")
    word = docx.Document()
    word.add_paragraph(BANK)
    word.save(folder / "c.docx")
    pdf_of([BANK.encode()]).write(folder / "d.pdf")
    (folder / "e.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    return folder


def test_a_folder_of_documents_to_counts(command, trained, documents, tmp_path):
    output = tmp_path / "names.csv"
    flags = ["--to", "counts", "--output-file", str(output)]
    assert main([command, str(trained()), str(documents), *flags]) == 0
    assert "The Bank of China,ORG,4,4" in output.read_text().splitlines()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("z.pdf", "cannot be read as a PDF"),
        ("z.doc", "Save it as .docx"),
        ("z.msg", "Save it as .eml"),
        ("z.txt", "is not a text file"),
    ],
)
def test_a_file_in_a_folder_that_is_not_read_fails_the_command(
    name, cause, command, trained, documents, tmp_path, capsys
):
    (documents / name).write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    arguments = [command, str(trained()), str(documents), "--output-file"]
    assert main([*arguments, str(tmp_path / "a.jsonl")]) == 1
    error = capsys.readouterr().err
    assert name in error and cause in error
    assert main([*arguments, str(tmp_path / "b.jsonl"), "--skip-bad"]) == 0
    assert len((tmp_path / "b.jsonl").read_text().splitlines()) == 4
