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
