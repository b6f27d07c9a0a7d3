import pytest

from span_ner.formats.files.text import read_lines, read_text


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        ("Вчера президент посетил завод в Казани и встретился с рабочими.", "cp1251", "cp1251"),
        ("東京は日本の首都です。昨日、首相が大阪を訪れた。", "shift_jis", "cp932"),
        ("Łucja Wiśniowa mieszka w Gdańsku i pracuje w Łodzi.", "cp1250", "cp1250"),
        ("Jiří Dvořák bydlí v Českých Budějovicích.", "cp1250", "cp1250"),
        ("Ayşe Yılmaz İstanbul'da yaşıyor ve Muğla'da çalışıyor.", "cp1254", "cp1254"),
        ("Москва большой город", "cp1251", "cp1251"),
        ("El señor Muñoz llegó ayer a La Coruña.", "latin-1", "cp1252"),
        ("Oslo B-LOC\nis O\n", "utf-16-le", "utf-16-le"),
    ],
)
def test_a_guessed_encoding_is_announced(text, encoding, named, save, caplog):
    assert read_text(save(text.encode(encoding))) == text
    assert f"reading it as {named}." in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_certain_one_is_not(encoding, save, caplog):
    assert read_text(save("señor 🙂".encode(encoding))) == "señor 🙂"
    assert not caplog.text


@pytest.mark.parametrize("end", ["\r\n", "\r", "\n"])
def test_lines_and_letters_may_cross_the_edge_of_a_chunk(end, save, monkeypatch):
    monkeypatch.setattr("span_ner.formats.files.text._DECODED_BYTES", 3)
    lines = ["ab", "", "abcdefgh", "é🙂", "", "", *["ab東", "c"] * 9]
    for encoding in (None, "utf-8"):
        assert list(read_lines(save(end.join(lines)), encoding)) == lines
