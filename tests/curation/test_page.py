from span_ner.curation.page import write_page
from span_ner.curation.suspects import Suspect
from span_ner.document import Document, Entity


def page_for(tmp_path, text, annotated, doubted):
    start = text.index(annotated)
    given = Document(text, [Entity(start, start + len(annotated), "ORG")])
    span = text.index(doubted), text.index(doubted) + len(doubted)
    found = Document(text, [Entity(*span, "GPE", score=0.9)])
    write_page(tmp_path / "page.html", "", [Suspect(0, *span, None, "GPE", 0.9)], [given], [found])
    return (tmp_path / "page.html").read_text("utf-8").partition("<main>")[2]


def test_the_context_goes_on_over_a_wrapped_line_and_ends_with_its_paragraph(tmp_path):
    text = "Minutes\n\nWe met the Bank of\nChad on Monday.\n\nNext"
    page = page_for(tmp_path, text, "Bank of\nChad", "Chad")
    assert 'data-label="ORG"' in page and "We met" in page
    assert "Minutes" not in page and "Next" not in page


def test_an_annotation_that_crosses_the_edge_of_the_context_is_drawn_open(tmp_path):
    name = "Board " + "of the " * 30 + "Chad " + "and the " * 30 + "Rest"
    page = page_for(tmp_path, f"The {name} met.", name, "Chad")
    assert "ner-cut ner-resumed" in page and ">ORG<" in page and "Board" not in page
