import zipfile

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from span_ner.errors import UserError

NAMESPACES = (
    f'{nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


BOX = f"<w:txbxContent><w:p>{run('Bo Day')}</w:p></w:txbxContent>"


@pytest.fixture
def text_of(tmp_path, read):
    def text_of(document, name="a.docx"):
        document.save(tmp_path / name)
        [found] = read(tmp_path / name, texts_only=True)
        return found.text

    return text_of


@pytest.mark.parametrize("name", ["a.docx", "download"])
def test_headers_tables_and_footnotes_are_read(name, text_of):
    document = docx.Document()
    document.sections[0].header.add_paragraph("Norvale Shipping")
    document.sections[0].footer.add_paragraph("Quill Bay")
    document.add_paragraph("Dear A").add_run("nn,\nwelcome.").bold = True
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Staff"
    table.cell(1, 0).text, table.cell(1, 1).text = "Zoë Lee", "Oslo"
    document.add_comment(document.add_paragraph().add_run("Yours"), "Ask Cy.")
    note = f"<w:footnote><w:p>{run('See Bo.')}</w:p></w:footnote>"
    notes = f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode())
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert text_of(document, name).split("\n\n") == [
        *("Norvale Shipping", "Dear Ann,\nwelcome.", "Staff", "Zoë Lee\tOslo", "Yours"),
        *("See Bo.", "Ask Cy.", "Quill Bay"),
    ]


@pytest.mark.parametrize(
    ("inner", "text", "hidden"),
    [
        (f"<w:ins>{run('Lee')}</w:ins><w:del><w:r><w:delText>Day</w:delText></w:r></w:del>", "", 0),
        (f"<w:moveFrom>{run('Day')}</w:moveFrom><w:moveTo>{run('Lee')}</w:moveTo>", "", 0),
        (
            f"<w:sdt><w:sdtContent><w:hyperlink>{run('Lee')}</w:hyperlink></w:sdtContent></w:sdt>",
            "",
            0,
        ),
        (f"<w:r><w:instrText>MERGEFIELD Name</w:instrText></w:r>{run('Lee')}", "", 0),
        (f"<w:r><w:rPr><w:vanish/></w:rPr><w:t>Day</w:t></w:r>{run('Lee')}", "", 1),
        (
            f"<w:r><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></w:r>{run('Lee')}",
            "\n\nBo Day",
            0,
        ),
    ],
    ids=["tracked", "moved", "form", "field", "hidden", "box"],
)
def test_a_paragraph_reads_as_it_is_shown(inner, text, hidden, text_of, notes):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {NAMESPACES}>{run('Ann ')}{inner}</w:p>"))
    assert text_of(document) == f"Ann Lee{text}"
    assert notes.ignored.total() == hidden


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"PK\x03\x04cut", "damaged Word file"), (b"\xd0\xcf\x11\xe0", "has a password")],
)
def test_a_file_that_cannot_be_opened(content, message, save, read):
    with pytest.raises(UserError, match=message):
        read(save(content, "a.docx"), texts_only=True)


def test_a_file_that_unpacks_too_far(tmp_path, read, monkeypatch):
    monkeypatch.setattr("span_ner.formats.files.text.FREE_EXPANSION_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * (4 << 20))
    with pytest.raises(UserError, match="more than 200 times its size"):
        read(tmp_path / "a.docx")
