import gzip
import zipfile
import zlib

import pyarrow
import pyarrow.parquet
import pytest

from span_ner.errors import UserError
from span_ner.formats.files import archives, text

BLANKS = b" " * (4 << 20)


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(text, "FREE_EXPANSION_BYTES", 1 << 20)


def test_gzip_at_the_stated_limit(save, read):
    with pytest.raises(UserError, match="more than 200 times its size"):
        read(save(gzip.compress(BLANKS) * 1000, "a.txt.gz"))


def test_zip_expansion(low_limit, tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", BLANKS)
    with pytest.raises(UserError, match="more than 200 times its size"):
        read(tmp_path / "a.zip")


def test_docbin_expansion(low_limit, save, read):
    with pytest.raises(UserError, match="more than 200 times its size"):
        read(save(zlib.compress(BLANKS), "a.spacy"))


def test_parquet_expansion(low_limit, tmp_path, read):
    table = pyarrow.table({"text": [BLANKS.decode()]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(UserError, match="more than 200 times its size"):
        read(tmp_path / "a.parquet")


def test_archive_in_an_archive(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "inner.zip", "w") as archive:
        archive.writestr("a.txt", "text")
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.write(tmp_path / "inner.zip", "inner.zip")
    with pytest.raises(UserError, match="outer.zip/inner.zip is an archive inside an archive"):
        read(tmp_path / "outer.zip")


@pytest.mark.parametrize("depth", [150, 200_000])
def test_json_depth(depth, save, read):
    with pytest.raises(UserError, match="line 1: values are nested more than 100 deep"):
        read(save('{"text": "a", "meta": ' + "[" * depth + "]" * depth + "}"))


def test_xml_depth(save, read):
    with pytest.raises(UserError, match="nested more than 100 deep"):
        read(save("<set><article><sentence>" + "<cons>" * 100_000, "a.xml"))


@pytest.mark.parametrize("value", ['"&b;&b;"', 'SYSTEM "other.txt"'])
def test_xml_entity_declarations(value, save, read):
    content = f"<!DOCTYPE set [<!ENTITY a {value}>]><set><cons >&a;</cons></set>"
    with pytest.raises(UserError, match="declares XML entities"):
        read(save(content, "a.xml"))


def test_a_zip_of_too_many_members_is_refused_before_any_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 3)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(4):
            archive.writestr(f"{number}.txt", "text")
    with pytest.raises(UserError, match="a.zip has over 3 files"):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not any((tmp_path / "out").iterdir())
