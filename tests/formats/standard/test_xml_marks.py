import pytest

from tests.paths import ROOT

CASES = ROOT / "fixtures" / "cases" / "formats"
TEXT = "Orla Venn left Quill Bay."


def read_as(first, second):
    return [(TEXT, [("Orla Venn", first), ("Quill Bay", second)])]


def test_inline_marks(convert):
    assert convert(CASES / "inline.xml") == read_as("PER", "LOC")
    assert convert.records[0]["id"] == "a" and "label in EM.CATEG" in convert.said
    assert convert(CASES / "inline.xml", "--label-field", "ID") == read_as("1", "2")


def test_stand_off_marks(convert):
    assert convert(CASES / "i2b2.xml") == read_as("PATIENT", "CITY")
    assert "NAME.TYPE,LOCATION.TYPE" in convert.said


@pytest.mark.parametrize(
    "content",
    [
        "<all>\n<s><PER>Orla Venn</PER> left <LOC>Quill Bay</LOC>.</s>\n</all>",
        '<TEI><teiHeader><title>A</title></teiHeader><text><p>\n <rs type="PER">Orla <hi>Venn</hi>'
        '</rs> left<rs type="LOC"> Quill Bay</rs>.\n</p></text></TEI>',
        '<d><ne t="PER">Orla Venn</ne> <ne t="X" status="rejected">left</ne> '
        '<ne t="LOC">Quill Bay</ne>.</d>',
        f'<d><sentence id="s" text="{TEXT}"><entity charOffset="0-8" type="PER" text="Orla Venn"/>'
        '<entity charOffset="15-23" type="LOC" text="Quill Bay"/></sentence></d>',
        f"<Task><TEXT>{TEXT}</TEXT><TAGS>"
        '<PER id="P0" spans="0~9"/><LOC spans="15~24"/></TAGS></Task>',
        f"<r><s><title>A title that is long enough for it</title><text>{TEXT}</text><a>"
        '<e from="0" to="9" class="PER"/><e from="15" to="24" class="LOC"/></a></s></r>',
    ],
)
def test_other_schemas(content, save, convert):
    assert convert(save(content, "a.xml")) == read_as("PER", "LOC")


def test_documents_lines_and_nesting(save, convert):
    content = """<c>
      <doc><p>At <orgName type="x">Bank of <placeName>Oslo</placeName></orgName></p>
           <p>A &amp; B<lb/>won</p></doc>
      <doc><p>It rained.</p></doc></c>"""
    assert convert(save(content, "a.xml")) == [
        ("At Bank of Oslo\nA & B\nwon", [("Bank of Oslo", "orgName"), ("Oslo", "placeName")]),
        ("It rained.", []),
    ]


def test_an_unknown_element_can_be_named(save, convert):
    path = save("<d>To <town>Oslo</town> by <b>car</b></d>", "a.xml")
    assert "none of the formats" in convert(path)
    assert "--spans-field" in convert(path, "--from", "xml")
    assert convert(path, "--spans-field", "town") == [("To Oslo by car", [("Oslo", "town")])]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('start="15" end="24"', 'start="14" end="20"', "line 6"),
        ('start="15"', 'start="x"', "line 6"),
        ("</TAGS>", "", "not well-formed"),
    ],
)
def test_a_fault_is_an_error(old, new, message, save, convert):
    content = (CASES / "i2b2.xml").read_text().replace(old, new)
    assert message in convert(save(content, "a.xml"))
