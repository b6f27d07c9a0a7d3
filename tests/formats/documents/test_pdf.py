import pytest

from span_ner.errors import UserError
from tests.document_fixtures import pdf_of


@pytest.fixture
def text_of(tmp_path, read):
    def text_of(pdf, name="a.pdf"):
        pdf.write(tmp_path / name)
        [document] = read(tmp_path / name, texts_only=True)
        return document.text

    return text_of


@pytest.mark.parametrize("name", ["a.pdf", "download"])
def test_pages_are_one_text_and_what_is_not_read_is_counted(name, text_of, notes):
    pdf = pdf_of([b"Ann Lee left", b"Shef\xaeeld."], [], [b"Bo Day"])
    pdf.add_attachment("names.txt", b"Cy")
    assert text_of(pdf, name) == "Ann Lee left\nSheffield.\n\nBo Day"
    assert notes.skipped == {
        "pages with no text, which may be scans": 1,
        "attachments, which are not read": 1,
    }


def test_a_pdf_with_no_text_says_so(text_of):
    with pytest.raises(UserError, match="a.pdf is a PDF with no text.*OCR"):
        text_of(pdf_of([]))


def test_only_a_password_for_opening_stops_it(text_of):
    pdf = pdf_of([b"Ann"])
    pdf.encrypt("", "owner", algorithm="AES-128")
    assert text_of(pdf) == "Ann"
    pdf = pdf_of([b"Ann"])
    pdf.encrypt("secret", algorithm="AES-128")
    with pytest.raises(UserError, match="a.pdf has a password"):
        text_of(pdf)


def test_a_damaged_pdf(save, read):
    with pytest.raises(UserError, match="a.pdf cannot be read as a PDF"):
        read(save(b"%PDF-1.4\ncut", "a.pdf"))


def test_pages_that_unpack_too_far_together(text_of, monkeypatch):
    monkeypatch.setattr("span_ner.formats.files.text.FREE_EXPANSION_BYTES", 1 << 21)
    with pytest.raises(UserError, match="more than 200 times its size"):
        text_of(pdf_of(*[[b" " * (1 << 20)]] * 4))
