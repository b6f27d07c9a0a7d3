import json
from pathlib import Path

import pytest

from span_ner.commands.main import main
from span_ner.corpora.named import locate
from span_ner.formats import read_documents

FIXTURES = Path(__file__).parents[2] / "fixtures" / "formats"
SPLITS = ("train", "dev", "test")


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


def save_texts(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def split_texts(folder):
    paths = [locate("custom", split, folder).path for split in SPLITS]
    return [[document.text for document in read_documents(path)] for path in paths]


def test_default_is_the_record_and_losses_are_reported(capsys):
    assert convert(FIXTURES / "brat", "-") == 0
    output = capsys.readouterr()
    assert json.loads(output.out) == json.loads((FIXTURES / "record.jsonl").read_bytes())
    assert "Skipped discontinuous entities: 1" in output.err
    assert "Wrote 1 documents with 6 entities" in output.err


def test_flat_columns(tmp_path, capsys):
    assert convert(FIXTURES / "yu.jsonl", tmp_path / "out.conll", "--flat") == 0
    assert (tmp_path / "out.conll").read_bytes().startswith(b"-DOCSTART-\tO\n\nThe\tB-ORG\n")
    assert "Skipped inner and crossing entities: 2 (first: 'Norway'" in capsys.readouterr().err


def test_tokenized_text_keeps_its_words_and_lines(tmp_path, capsys):
    (tmp_path / "a.txt").write_bytes(b"Lincoln 's Inn\r\n\r\nno.1 . Yes")
    assert convert(tmp_path / "a.txt", "-", "--tokenized") == 0
    sentences = json.loads(capsys.readouterr().out)["sentences"]
    assert sentences == [["Lincoln", "'s", "Inn"], ["no.1", ".", "Yes"]]


def test_gz_is_compressed(tmp_path):
    assert convert(FIXTURES / "yu.jsonl", tmp_path / "out.jsonl.gz") == 0
    assert (tmp_path / "out.jsonl.gz").read_bytes()[:2] == b"\x1f\x8b"
    assert len(next(read_documents(tmp_path / "out.jsonl.gz")).entities) == 6


@pytest.mark.parametrize("format", ["record", "brat", "conll", "label-studio"])
def test_split_is_what_the_custom_config_reads(format, tmp_path):
    texts = [f"Text {number}" for number in range(100)]
    source = save_texts(tmp_path / "in.jsonl", texts)
    flags = "--split", "8:1:1", "--to", format, "--unreviewed", "gold"
    assert convert(source, tmp_path / "out", *flags) == 0
    parts = split_texts(tmp_path / "out")
    assert 70 <= len(parts[0]) <= 90 and all(parts)
    assert sorted(sum(parts, [])) == sorted(texts)


def test_split_depends_on_the_seed_but_not_on_the_order(tmp_path):
    texts = [f"Text {number}" for number in range(50)]
    tests = []
    for order, seed in [(texts, 0), (texts[::-1], 0), (texts, 1)]:
        source = save_texts(tmp_path / "in.jsonl", order)
        convert(source, tmp_path / "out", "--split", "8:1:1", "--seed", seed, "--force")
        tests.append(set(split_texts(tmp_path / "out")[2]))
    assert tests[0] == tests[1] != tests[2]


def test_copies_of_a_text_stay_together_and_no_split_is_empty(tmp_path):
    convert(save_texts(tmp_path / "in.jsonl", "aaaaaaaabc"), tmp_path / "out", "--split", "98:1:1")
    assert sorted(map("".join, split_texts(tmp_path / "out"))) == ["aaaaaaaa", "b", "c"]


@pytest.mark.parametrize(
    ("texts", "flags", "message"),
    [
        ("ab", ["--split", "8:1:1"], "too few for 3 splits"),
        ("abc", ["--split", "8:x"], "as 8:1:1"),
        ("abc", ["--split", "nan:1:1"], "as 8:1:1"),
        ("", [], "holds no document"),
        (["a", 7], [], "in.jsonl, line 2"),
        (["a", 7], ["--to", "brat"], "in.jsonl, line 2"),
    ],
)
def test_a_mistake_writes_nothing(texts, flags, message, tmp_path, capsys):
    source = save_texts(tmp_path / "in.jsonl", texts)
    assert convert(source, tmp_path / "out", *flags) == 1
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]


def test_the_input_is_never_overwritten(tmp_path):
    source = save_texts(tmp_path / "train.jsonl", "abc")
    before = source.read_bytes()
    assert convert(source, source) == convert(source, tmp_path, "--split", "8:1:1") == 1
    assert source.read_bytes() == before


def test_an_old_test_file_is_not_left_to_overlap(tmp_path, capsys):
    source = save_texts(tmp_path / "in.jsonl", "abcdef")
    assert convert(source, tmp_path / "out", "--split", "8:1:1") == 0
    assert convert(source, tmp_path / "out", "--split", "9:1") == 1
    assert "test.jsonl is left from another split" in capsys.readouterr().err


def test_terms_pre_annotate_tasks_and_keep_their_data(tmp_path):
    task = {"id": 7, "data": {"body": "Anna left Oslo.", "ref": 3}}
    tasks, terms, output = (tmp_path / name for name in ("in.json", "terms.txt", "out.json"))
    tasks.write_text(json.dumps([task]))
    terms.write_text("Anna\n")
    flags = ["--terms", f"PER={terms}", "--to", "label-studio"]
    assert main(["convert", str(tasks), str(output), *flags]) == 0
    [written] = json.loads(output.read_text())
    assert task.items() < written.items()
    assert written["predictions"][0]["result"][0]["value"]["text"] == "Anna"
