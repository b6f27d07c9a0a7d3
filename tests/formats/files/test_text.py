import gzip
import io
import sys

import pytest

from span_ner.errors import UserError
from span_ner.formats.files.text import read_lines, read_text


def test_only_line_ends_end_lines(save):
    path = save("a\x85b\u2028c\x1cd\r\ne\rf\n")
    assert list(read_lines(path)) == ["a\x85b\u2028c\x1cd", "e", "f"]
    assert read_text(path) == "a\x85b\u2028c\x1cd\r\ne\rf\n"


@pytest.mark.parametrize(
    ("line", "encoding"),
    [("“El señor Muñoz llegó ayer a La Coruña.”", "cp1252"), ("Москва большой город", "cp1251")],
)
def test_an_encoding_is_found_late_in_a_file_and_announced_once(line, encoding, save, caplog):
    path = save(b"plain\n" * 400_000 + f"{line}\n".encode(encoding))
    assert list(read_lines(path))[-1] == line
    assert read_text(path).endswith(f"{line}\n")
    assert caplog.text.count(f"reading it as {encoding}") == 1


def test_a_named_encoding_is_followed(save, caplog):
    assert read_text(save("Tromsø".encode("cp850")), "cp850") == "Tromsø"
    assert not caplog.text


def test_one_bad_byte_does_not_garble_a_utf8_file(save):
    with pytest.raises(UserError, match="line 2: has bytes that are not UTF-8"):
        read_text(save("Tromsø\n".encode() + b"caf\xe9\n"))


@pytest.mark.parametrize(("encoding", "message"), [("utf-8", "not utf-8"), ("utf-9", "not an enc")])
def test_wrong_encoding_named(encoding, message, save):
    with pytest.raises(UserError, match=message):
        read_text(save(b"caf\xe9"), encoding)


def test_gzip_cut_short(save):
    with pytest.raises(UserError, match="damaged gzip"):
        read_text(save(gzip.compress(b"some text " * 100)[:-10]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_standard_input_stays_open(encoding, monkeypatch):
    stream = io.BufferedReader(io.BytesIO("señor\r\nb".encode(encoding)))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert list(read_lines("-")) == ["señor", "b"]
    assert not sys.stdin.closed
