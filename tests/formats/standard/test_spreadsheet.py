from pathlib import Path

import openpyxl
import pytest

from span_ner.errors import UserError
from span_ner.formats import ReadOptions
from span_ner.formats.detection.formats import recognise
from span_ner.formats.detection.texts import recognise_texts

A, B = "Ines Okafor joined Norvale Shipping", "Brask Mills left Porto today"


def test_a_row_is_a_document_with_its_other_cells(save, read):
    first, second = read(save(f"ID,Text,day\nd1,{A},Monday\n,,Tuesday\n", "a.csv"))
    assert (first.id, first.text, first.extra) == ("d1", A, {"day": "Monday"})
    assert (second.text, second.extra) == ("", {"day": "Tuesday"})
    assert second.id.endswith("a.csv:3")


def test_an_empty_margin_is_no_column(save, read):
    (document,) = read(save(f",text,day\n,{A},\n", "a.csv"))
    assert (document.text, document.extra) == (A, {"day": ""})


def test_a_column_named_as_a_key_of_the_record_is_kept(save, read):
    (document,) = read(save(f"body,text\n{A},short\n", "a.csv"), text_field="BODY")
    assert (document.text, document.extra) == (A, {"input_text": "short"})


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        (f"text\tlabel\n{A}\t0\n{B}\t1\n", "a.tsv", {}),
        (f"n;review\n1;{A}\n2;{B}\n", "a.csv", {}),
        (f"n,text\n1,{A}\n2,{B}\n", "no-suffix", {}),
        (f"review\n{A}\n{B}\n", "a.txt", {"text_field": "review"}),
        (f"n,What did you think of us?\n1,{A}\n2,{B}\n", "a.csv", {}),
        (f"1,{A}\n2,{B}\n", "a.csv", {"header_row": 0}),
        (f"{B},{A}\n{A},{B}\n", "a.csv", {"header_row": 0, "text_field": "2"}),
    ],
)
def test_the_column_of_texts_is_found(content, name, options, save, read):
    assert [document.text for document in read(save(content, name), **options)] == [A, B]


def test_a_guessed_column_is_announced(save, read, caplog):
    read(save(f"n,review\n1,{A}\n", "a.csv"))
    assert "the texts are in the column 'review'" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            f"title,review\n{B},{A}\n",
            {},
            r"with --text-field. Its columns are \['title', 'review'\]",
        ),
        (f"n,text\n1,{A}\n", {"text_field": "body"}, "has no column 'body'"),
        (f"1,{A}\n2,{B}\n", {}, "may have no header.*--header-row 0"),
        (f"{A}\n{B}\n", {}, "may have no header"),
    ],
)
def test_what_is_ambiguous_names_the_option(content, options, message, save, read):
    with pytest.raises(UserError, match=message):
        read(save(content, "a.csv"), **options)


@pytest.mark.parametrize("recognise", [recognise, recognise_texts])
@pytest.mark.parametrize("header", ["word,tag", "text,label"])
def test_a_word_a_row_is_no_table_of_texts(header, recognise, save):
    path = save(f"{header}\nInes,B-PER\nleft,O\nPorto,B-LOC\n", "a.csv")
    assert recognise(path, ReadOptions()) == "conll"


def test_an_old_workbook_says_how_to_save_it(save, read):
    with pytest.raises(UserError, match="Save it as .xlsx"):
        read(save(b"\xd0\xcf\x11\xe0" + bytes(100), "a.xls"))


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_each_sheet_of_texts_is_read_and_the_others_are_counted(tmp_path, read, notes):
    book = book_of(
        Totals=[["month", "sum"], ["May", "=SUM(1,2)"], ["June", 4]],
        May=[["n", "text"], [1, A]],
        June=[["Letters"], [], ["body", "n"], [B, 2]],
        Drafts=[["text"], ["hidden"]],
    )
    book["Drafts"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    found = [(Path(each.id).name, each.text) for each in read(tmp_path / "a.xlsx")]
    assert found == [("a.xlsx:May:2", A), ("a.xlsx:June:4", B)]
    assert notes.examples["hidden sheets (--sheet NAME reads one)"].startswith("'Drafts'")
    assert notes.examples["other sheets (--sheet NAME reads one)"].startswith("'Totals'")
    assert [each.text for each in read(tmp_path / "a.xlsx", sheet="Drafts")] == ["hidden"]


@pytest.mark.parametrize(
    ("mask", "number", "shown"),
    [
        ("00000", 2134, "02134"),
        ("00000\\-0000", 21340001, "02134-0001"),
        ("000", 12345, "12345"),
        ("0", 7, 7),
        ("0.00", 7, 7),
        ("#,##0", 7000, 7000),
    ],
)
def test_a_number_keeps_the_leading_zeros_that_it_is_shown_with(
    mask, number, shown, tmp_path, read
):
    book = book_of(A=[["text", "code"], [A, number]])
    book["A"]["B2"].number_format = mask
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[0].extra == {"code": shown}


def test_a_hidden_column_is_read_only_if_it_is_named(tmp_path, read):
    book = book_of(A=[["review", "draft", "pay"], [A, B, 1]])
    book["A"].column_dimensions.group("B", "C", hidden=True)
    book.save(tmp_path / "a.xlsx")
    assert [(each.text, each.extra) for each in read(tmp_path / "a.xlsx")] == [(A, {})]
    assert read(tmp_path / "a.xlsx", text_field="draft")[0].text == B
