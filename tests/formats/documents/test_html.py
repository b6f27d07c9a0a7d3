import gzip

import pytest

from span_ner.errors import UserError
from span_ner.formats import ReadOptions, read_documents

PAGE = """<!-- saved from a browser -->
<!DOCTYPE html>
<html><head><meta charset="{charset}"><title>Staff &amp; sites</title>
<style>p {{ color: red }}</style><script>if (a < b) write("<p>Bo</p>")</script></head>
<body><h1>Caf&eacute; Zürich</h1>
<p>Ann <b>L</b>ee   runs
the <a href="x>y" title="Bo">Bank of&nbsp;Chad</a>.
<ul><li>Oslo<li>Rome</ul>
<table><tr><th>Name <th>City<tr><td>José<td></td><td> Porto </table>
</body></html>
"""
TEXT = (
    "Staff & sites\n\nCafé Zürich\n\nAnn Lee runs the Bank of Chad.\n\nOslo\n\nRome\n\n"
    "Name\tCity\n\nJosé\tPorto"
)


@pytest.fixture
def read(tmp_path, notes):
    def read(content, name="page.html"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (document,) = read_documents(tmp_path / name, notes=notes)
        assert document.id == str(tmp_path / name)
        return document.text

    return read


@pytest.mark.parametrize("name", ["page.HTM", "page", "page.php"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_blocks_and_cells_are_apart_and_markup_is_not_text(read, name, encoding):
    markup = PAGE.format(charset=encoding.removesuffix("-sig")).replace("\n", "\r\n")
    assert read(markup.encode(encoding), name) == TEXT


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Ann<br>Bo</br>Cy</p>Di", "Ann\n\nBo\n\nCy\n\nDi"),
        ("<td><p>Ann</p></td><td>Bo<img src=a.png>Cy</td>", "Ann\n\nBo Cy"),
        ("<p>a</p><pre>Ann  Lee\r\n\tOslo</pre>b", "a\n\nAnn  Lee\n\tOslo\n\nb"),
        ("<div style='white-space: pre-wrap'>Ann\nBo</div>", "Ann\nBo"),
        ("<html><body>Ann</body></html><p>after the end", "Ann\n\nafter the end"),
        ('<?xml version="1.0" encoding="latin-1"?><script src="a"/><p>é &lt;b&gt;', "é <b>"),
        ("Ham&shy;burg <ruby>東<rt>とう</rt>京<rp>(</rp></ruby> &#x1F642;", "Hamburg 東京 🙂"),
        ("<template><p>Bo</p></template><!--[if mso]>Cy<![endif]-->1 < 2", "1 < 2"),
        ("<body style='display:none'>" + "<div>" * 3000 + "Ann", "Ann"),
    ],
    ids=lambda value: value[:24],
)
def test_markup_as_people_write_it(read, markup, text):
    assert read(markup) == text


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("koi8-r", "koi8-r"),
        ("iso-2022-jp", "iso-2022-jp"),
        ("windows-1251", "utf-8"),
        ("utf-8", "cp1251"),
        ("", "cp1251"),
    ],
)
def test_a_declared_encoding_is_followed_unless_the_bytes_belie_it(read, declared, saved):
    text = "Вчера президент посетил завод в Казани."
    assert read(f'<meta charset="{declared}"><p>{text}'.encode(saved)) == text


def test_hidden_text_is_left_out_and_counted(read, notes):
    assert (
        read('<span style="display: none">Lee, Ann</span>Ann<i hidden><br>Bo</i> Lee') == "Ann Lee"
    )
    assert list(notes.ignored.values()) == [2]


def test_a_packed_page_is_read_and_a_text_file_keeps_its_markup(read):
    assert read(gzip.compress(b"<p>Ann</p>"), "page.html.gz") == "Ann"
    assert read("<html>Ann</html>", "note.txt") == "<html>Ann</html>"


def test_nesting_past_the_limit_is_refused(read):
    with pytest.raises(UserError, match="page.html: elements are nested more than 10,000 deep"):
        read("<span>" * 10_001)


def test_a_page_with_no_text_is_an_empty_text_to_tag_and_no_annotated_data(read, tmp_path):
    with pytest.raises(UserError, match="no text that a reader sees"):
        read("<script>show()</script>")
    (document,) = read_documents(tmp_path / "page.html", options=ReadOptions(texts_only=True))
    assert document.text == ""
