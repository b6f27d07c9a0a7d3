from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from span_ner.common.drawing import draw_entities, draw_for_notebook, label_hues
from span_ner.document import Document, Entity

SPANS = st.sets(st.integers(0, 12), min_size=2, max_size=2).map(sorted)


class Drawing(HTMLParser):
    """Reads a drawing back: its text, and the characters that the boxes of each label cover."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.lines, self.open, self.covered, self.labels = "", 0, [], {}, []
        self.feed(markup)
        assert not self.open

    def handle_starttag(self, tag, attributes):
        assert tag in ("div", "span", "small", "bdi")
        attributes = dict(attributes)
        if attributes.get("class") == "ner-line":
            self.text += "\n" if self.lines else ""
            self.lines += 1
        self.open.append((tag, attributes.get("data-label")))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        if self.open[-1][0] == "bdi":
            self.labels.append((data, len(self.text)))
            return
        for _, label in self.open:
            if label:
                offsets = range(len(self.text), len(self.text) + len(data))
                self.covered.setdefault(label, []).extend(offsets)
        self.text += data


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.text("ab <>&\"'\n\r\té😀אب", min_size=12, max_size=12),
    st.lists(SPANS, max_size=6),
)
def test_text_and_entities_can_be_read_back_however_they_nest_or_cross(text, spans):
    entities = [Entity(start, end, f'<b>"{n}&') for n, (start, end) in enumerate(spans)]
    drawing = Drawing(draw_entities(text, entities))
    assert drawing.text == text
    assert drawing.covered == {e.label: list(range(e.start, e.end)) for e in entities}
    assert sorted(drawing.labels) == sorted((e.label, e.end) for e in entities)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("ab \n", min_size=12, max_size=12), st.lists(SPANS, max_size=6), SPANS)
def test_a_window_shows_every_entity_that_reaches_into_it(text, spans, window):
    entities = [Entity(start, end, f"L{n}") for n, (start, end) in enumerate(spans)]
    first, last = window
    drawing = Drawing(draw_entities(text, entities, window=window))
    inside = {e.label: range(max(e.start, first), min(e.end, last)) for e in entities}
    assert drawing.text == text[first:last]
    assert drawing.covered == {n: [i - first for i in own] for n, own in inside.items() if own}
    assert sorted(label for label, _ in drawing.labels) == sorted(drawing.covered)


def test_what_html_cannot_hold_is_replaced_one_for_one():
    assert Drawing(draw_entities("a\x00b\ud800", [])).text == "a\ufffdb\ufffd"


@pytest.mark.parametrize("count", [4, 7, 40])
def test_labels_get_different_hues(count):
    assert len(set(label_hues(f"L{n}" for n in range(count)).values())) == count


def test_a_long_document_says_where_its_drawing_stops():
    markup = draw_for_notebook("ab " * 10, [Entity(0, 2, "X"), Entity(12, 14, "Y")], limit=10)
    assert "The first 10 of 30 characters, with 1 of 2 entities." in markup


def test_a_notebook_shows_each_box_clear_inside_the_one_around_it(page):
    entities = [Entity(0, 25, "PER", score=0.5), Entity(12, 25, "ORG"), Entity(20, 25, "GPE")]
    page.set_content(Document("the head of Bank of China spoke", entities)._repr_html_())
    boxes = [page.locator(f"[data-label={e.label}]").bounding_box() for e in entities]
    for outer, inner in zip(boxes, boxes[1:], strict=False):
        for start, size in (("x", "width"), ("y", "height")):
            assert outer[start] + 3 < inner[start]
            assert inner[start] + inner[size] + 3 < outer[start] + outer[size]
    assert page.get_attribute("[data-label=PER]", "title") == "PER, score 0.50"


@pytest.mark.parametrize(
    ("text", "left", "right"),
    [
        ("זאת דנה רות", "רות", "דנה"),
        ("زار أحمد دبي", "دبي", "أحمد"),
        ("An English line about דנה רות here", "רות", "דנה"),
        ("שורה ארוכה בעברית על Ann Lee כאן", "Ann", "Lee"),
    ],
)
def test_entities_keep_their_reading_order_and_their_labels(page, text, left, right):
    entities = [
        Entity(text.index(word), text.index(word) + len(word), label)
        for word, label in ((left, "LEFT"), (right, "RIGHT"))
    ]
    page.set_content(Document(text, entities)._repr_html_())
    first, second = (page.locator(f"[data-label={e.label}]").bounding_box() for e in entities)
    assert first["x"] + first["width"] <= second["x"]


def test_a_score_shows_without_hovering(page):
    page.set_content(Document("Ann", [Entity(0, 3, "PER", score=0.876)])._repr_html_())
    assert page.inner_text(".ner-label") == "PER 0.88"


@pytest.mark.parametrize(
    ("text", "names", "direction"),
    [
        ("Hello,\nDear محمد علي,", [], "ltr"),
        ("Dear محمد علي,\nشكرا", ["محمد علي"], "ltr"),
        ("محمد علي CEO\nBank of America", ["محمد علي"], "rtl"),
        ("Google أعلنت عن منتج جديد.", ["Google"], "ltr"),
        ("1990 كان عاما\nYes", ["1990"], "rtl"),  # a label's letters do not count
    ],
)
def test_a_text_and_its_excerpts_run_as_the_browser_runs_it(page, text, names, direction):
    entities = [Entity(text.index(name), text.index(name) + len(name), "X") for name in names]
    page.set_content(
        f'<p dir="auto">{text}</p>'
        + draw_entities(text, entities, verdicts=["missed"] * len(entities))
        + draw_entities(text, entities, window=(len(text) - 4, len(text)))
    )
    found = page.eval_on_selector_all(
        "p, .ner-line", "all => all.map(e => getComputedStyle(e).direction)"
    )
    assert set(found) == {direction}


def test_an_entity_over_a_line_break_has_no_empty_box_and_says_that_it_goes_on(page):
    def pieces(gap):
        text = f"the Bank of{gap}China spoke"
        entities = [Entity(start, len(text) - 6, label) for start, label in ((0, "A"), (4, "B"))]
        page.set_content(Document(text, entities)._repr_html_())
        return page.eval_on_selector(
            "[data-label=B]", "box => [...box.getClientRects()].map(r => [r.x, r.y, r.width])"
        )

    plain = pieces("\n")
    assert len({y for _, y, _ in plain}) == 2
    assert pieces(" \r\n\r\n        ") == plain
    assert "↩" in page.eval_on_selector(
        ".ner-break", "e => getComputedStyle(e, '::before').content"
    )
