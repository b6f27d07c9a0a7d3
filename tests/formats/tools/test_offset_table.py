import pytest

from span_ner.formats import Notes, read_texts
from tests.formats.tools.test_chat import READ
from tests.paths import ROOT

CASE = ROOT / "fixtures" / "cases" / "formats" / "comprehend"
OSLO = [("To Oslo", [("Oslo", "LOC")])]


@pytest.mark.parametrize("path", [CASE, CASE / "annotations.csv"])
def test_a_text_a_line(path, convert):
    assert convert(path) == [*READ, ("nobody came", [])]
    assert "Skipped" not in convert.said


def test_a_text_a_file(save, tmp_path, convert):
    save("filename\tlabel\toff0\toff1\tspan\na\tLOC\t3\t7\tOslo\n", "marks/all.tsv")
    save("To Oslo", "texts/a.txt")
    save("Tam won", "texts/b.txt")
    assert convert(tmp_path) == OSLO and "b.txt" in convert.said
    assert "--texts" in convert(tmp_path / "marks" / "all.tsv")
    assert convert(tmp_path / "marks" / "all.tsv", "--texts", tmp_path / "texts") == OSLO


def test_texts_in_another_table(save, tmp_path, convert):
    save("doc_id,start,end,label\n1,3,7,LOC\n", "entities.csv")
    save("doc_id,text\n1,To Oslo\n2,Tam won\n", "texts.csv")
    assert convert(tmp_path) == OSLO
    assert convert(tmp_path, "--unreviewed", "gold") == [*OSLO, ("Tam won", [])]


@pytest.mark.parametrize("row", ["docs.txt,9,0,4,X", "docs.txt,2,5,40,X", "docs.txt,0,a,4,X"])
def test_a_row_with_no_place_is_an_error(row, save, tmp_path, convert):
    save((CASE / "docs.txt").read_text(), "docs.txt")
    save(f"{(CASE / 'annotations.csv').read_text()}{row}\n", "annotations.csv")
    assert "annotations.csv, line 5" in convert(tmp_path)


def test_numbers_as_a_spreadsheet_saves_them(save, convert):
    save("To Oslo", "a.txt")
    assert convert(save("File;Begin;End;Type\na.txt;3.0;7.0;LOC\n", "marks.csv")) == OSLO


def test_as_texts_the_files_are_read_whole(save, tmp_path):
    save("To Oslo\nand back", "a.txt")
    save("File,Line,Begin,End,Type\na.txt,0,3,7,LOC\n", "marks.csv")
    assert next(read_texts(tmp_path, notes=Notes(lambda _: None))).text == "To Oslo\nand back"
