import pytest

from span_ner.document import Document, Entity
from span_ner.report import write_report
from span_ner.scoring.error_classes import ERROR_CLASSES

TEXT_WITHOUT_LABELS = """elements => elements.map(element => {
    const copy = element.cloneNode(true);
    copy.querySelectorAll("small").forEach(label => label.remove());
    return copy.textContent;
})"""


@pytest.fixture
def show(page, tmp_path):
    def show(gold, predicted, title="Report"):
        write_report(tmp_path / "report.html", gold, predicted, title)
        page.goto((tmp_path / "report.html").as_uri())

    return show


@pytest.fixture
def small_report(show):
    words = [["Bank", "of", "Chad"], ["Ann", "met", "Bo"], ["Rome", "fell"], ["Nothing"]]
    gold = [(0, 0, 3, "ORG"), (0, 2, 3, "LOC"), (1, 0, 1, "PER"), (1, 2, 3, "PER")]
    predicted = [(0, 0, 3, "ORG"), (1, 0, 1, "PER"), (1, 2, 3, "ORG"), (2, 0, 1, "LOC")]
    show([Document.from_words(words, gold, id="d1")], [Document.from_words(words, predicted)])


def sentences(page):
    return page.eval_on_selector_all("#rows .row > :first-child", TEXT_WITHOUT_LABELS)


def test_charts_show_the_scores(page, small_report):
    assert page.inner_text("#f1") == "50.00"
    assert page.locator("#labels .value").all_inner_texts() == ["0.0", "66.7", "66.7"]
    assert page.locator("#lengths .value").all_inner_texts() == ["33.3", "100.0"]
    assert page.locator("#depths .value").all_inner_texts() == ["57.1", "0.0"]
    assert page.locator("#errors .value").all_inner_texts() == ["1", "0", "0", "0", "1", "1"]
    bar, track = (page.locator(f"#labels {part}").last for part in (".bar", ".track > div"))
    share = bar.bounding_box()["width"] / track.bounding_box()["width"]
    assert share == pytest.approx(2 / 3, abs=0.01)


@pytest.mark.parametrize(
    ("label", "verdict", "expected"),
    [
        ("", "", ["Bank of Chad", "Ann met Bo", "Rome fell", "Nothing"]),
        ("", "wrong", ["Bank of Chad", "Ann met Bo", "Rome fell"]),
        ("LOC", "", ["Bank of Chad", "Rome fell"]),
        ("LOC", "spurious", ["Rome fell"]),
        ("ORG", "missed", []),
    ],
)
def test_filters_by_label_and_error_class(page, small_report, label, verdict, expected):
    page.select_option("#label", value=label)
    page.select_option("#verdict", value=verdict)
    assert sentences(page) == expected


def test_charts_and_confusion_cells_lead_to_their_sentences(page, small_report):
    page.click("#errors [data-verdict=missed]")
    assert page.eval_on_selector_all(".chosen", TEXT_WITHOUT_LABELS) == ["Chad"]
    page.click("#confusion [data-gold=PER][data-predicted=ORG]")
    assert sentences(page) == ["Ann met Bo"]
    page.click("#clear")
    page.fill("#search", "ROME")
    assert sentences(page) == ["Rome fell"]


def test_markup_emoji_and_right_to_left_script_stay_text_and_nothing_is_fetched(page, show):
    markup = "</script><img src=x onerror=alert(1)><!--&amp;\"'{{7*7}}"
    texts = [f"a {markup} z", "👩‍👩‍👧 met 𝒜nn 🎉", "נשיא בנק ישראל", "زار رئيس الجامعة"]
    gold = [
        Document.from_words([text.split(" ")], [(0, 1, 3, markup), (0, 2, 3, "🎉")], id=markup)
        for text in texts
    ]
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(gold, gold, title=markup)
    page.click("#labels button >> nth=0")
    assert sentences(page) == texts
    inner = page.eval_on_selector_all(".row > :last-child [data-label=🎉]", TEXT_WITHOUT_LABELS)
    assert inner == [text.split(" ")[2] for text in texts]
    assert page.title() == page.inner_text("h1") == page.inner_text("#rows h3") == markup
    assert page.locator("img").count() == 0
    directions = page.eval_on_selector_all(
        ".row > :first-child .ner-line", "lines => lines.map(l => getComputedStyle(l).direction)"
    )
    assert directions == ["ltr", "ltr", "rtl", "rtl"]
    assert requests == [page.url]


def test_a_whole_test_set_is_paged_and_every_sentence_can_be_reached(page, show):
    words = [["Item", str(n)] for n in range(4010)]
    spans = [(n, 0, 2, "X") for n in range(4010)]
    show([Document.from_words(words, spans)], [Document.from_words(words, spans[:-1])])
    assert page.inner_text("#status") == "4,010 of 4,010 sentences"
    page.click("#next")
    assert sentences(page) == [f"Item {n}" for n in range(50, 100)]
    page.fill("#page", "999")
    page.press("#page", "Enter")
    assert sentences(page) == [f"Item {n}" for n in range(4000, 4010)]
    assert page.is_disabled("#next")
    page.select_option("#verdict", "missed")
    assert sentences(page) == ["Item 4009"]


def test_an_entity_over_two_sentences_makes_them_one_row(page, show):
    gold = Document.from_words([["New"], ["York"], ["Yes"]])
    show([gold], [Document(gold.text, [Entity(0, 8, "LOC")])])
    assert page.eval_on_selector_all(".ner-entity", TEXT_WITHOUT_LABELS) == ["New\nYork"]
    assert page.inner_text("#status") == "2 of 2 sentences"


def test_nothing_to_score_is_still_a_page(page, show):
    show([Document("")], [Document("")])
    assert page.inner_text("#status") == "0 of 0 sentences"


def test_a_phone_needs_no_sideways_scrolling(page, small_report):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def focused(page):
    return page.evaluate("document.activeElement.id")


def pressed(page):
    return page.eval_on_selector_all("[aria-pressed=true]", "all => all.map(b => ({...b.dataset}))")


@pytest.fixture
def three_pages(show):
    words = [["Bank", "of", f"Place{n}"] for n in range(120)]
    outer = [(n, 0, 3, "ORG") for n in range(120)]
    inner = [(n, 2, 3, "LOC") for n in range(120)]
    show(
        [Document.from_words(words, outer + inner)],
        [Document.from_words(words, outer + inner[60:])],
    )


def test_back_from_another_page_restores_the_filters_and_their_list(page, three_pages):
    page.select_option("#verdict", "missed")
    page.fill("#search", "place")
    page.click("#next")
    page.goto("about:blank")
    page.go_back()
    values = [page.input_value(control) for control in ("#verdict", "#search", "#page")]
    assert values == ["missed", "place", "2"]
    assert sentences(page) == [f"Bank of Place{n}" for n in range(50, 60)]


def test_the_chosen_cell_is_marked_and_back_undoes_a_choice(page, small_report):
    cell = page.locator("#confusion [data-gold=PER][data-predicted=ORG]")
    cell.click()
    assert pressed(page) == [{"gold": "PER", "predicted": "ORG"}]
    assert cell.evaluate("cell => getComputedStyle(cell).boxShadow") != "none"
    page.select_option("#label", "LOC")
    assert pressed(page) == [{"label": "LOC"}]
    page.go_back()
    assert (page.input_value("#label"), sentences(page)) == ("", ["Ann met Bo"])
    page.go_back()
    assert (pressed(page), len(sentences(page))) == ([], 4)


def test_the_keyboard_follows_a_filter_to_its_list(page, small_report):
    page.press("#errors [data-verdict=missed]", "Enter")
    page.keyboard.press("Tab")
    assert focused(page) == "label"


def test_either_pager_pages_and_the_focus_stays_in_sight(page, three_pages):
    page.press("#next-below", "Enter")
    assert sentences(page)[0] == "Bank of Place50"
    assert focused(page) == "next" and 0 < page.locator("#next").bounding_box()["y"] < 100
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert (focused(page), page.input_value("#page-below")) == ("next", "3")
    assert page.is_disabled("#next-below")
    page.fill("#page-below", "1")
    page.keyboard.press("Enter")
    assert sentences(page)[0] == "Bank of Place0"


def test_search_ignores_case_accents_and_spacing(page, show):
    texts = ["São Paulo", "Großmann 's", "Łódź", "İstanbul", "مُحَمَّد", "ΟΔΟΣ"]
    queries = [" sao  PAULO", "grossmann’s", "lodz", "istanbul", "محمد", "οδός"]
    document = Document.from_words([text.split() for text in texts], id="d")
    show([document], [document])
    for text, query in zip(texts, queries, strict=True):
        page.fill("#search", query)
        assert sentences(page) == [text]


def test_the_meaning_of_an_error_class_shows_without_hovering(page, small_report):
    assert page.locator("#errors .meaning:visible").all_inner_texts() == [*ERROR_CLASSES.values()]
    page.select_option("#verdict", "spurious")
    assert ERROR_CLASSES["spurious"] in page.inner_text("#status")


def test_search_finds_what_the_text_or_an_id_holds_and_nothing_else(page, show):
    texts = ["to manufacture", "in Oman", "U.S. - based", "中国 银行"]
    gold = [Document.from_words([text.split()]) for text in texts]
    gold[3].id = "news-7"
    show(gold, gold)
    for query, found in [
        ("Oman", [1]),
        ("to  man", [0]),
        ("u.s.-based", [2]),
        ("中国银行", [3]),
        ("news-7", [3]),
        ("document", []),
        ("1", []),
    ]:
        page.fill("#search", query)
        assert sentences(page) == [texts[index] for index in found], query


def test_back_undoes_each_search_whole(page, small_report):
    page.select_option("#verdict", "wrong")
    for query in ("Rome", "Ann"):
        page.locator("#search").select_text()
        page.keyboard.type(query)
        page.keyboard.press("Enter")
    for search, count in (("Rome", 1), ("", 3)):
        page.go_back()
        assert (page.input_value("#search"), len(sentences(page))) == (search, count)
        assert page.input_value("#verdict") == "wrong"


def test_the_names_of_rows_and_columns_stay_beside_their_numbers(page, show):
    spans = [(n, 0, 1, f"LABEL_{n}") for n in range(40)]
    document = Document.from_words([["x"]] * 40, spans)
    show([document], [document])
    page.set_viewport_size({"width": 375, "height": 700})
    for card in ("#confusion", "#labels"):
        frame = page.locator(f"{card} .scroll")
        frame.evaluate("frame => frame.scrollTo(9999, 9999)")
        assert frame.evaluate("frame => frame.scrollLeft > 0 && frame.scrollTop > 0")
        for part, axis in (("tbody th", "x"), ("thead th", "y")):
            name = frame.locator(part).last.bounding_box()
            assert name[axis] == pytest.approx(frame.bounding_box()[axis], abs=2)


def test_a_gold_entity_is_classed_by_the_prediction_on_its_span(page, show):
    text = "Bank of Chad"
    predicted = [Entity(0, 12, "ORG"), Entity(8, 12, "PER")]
    show([Document(text, [Entity(8, 12, "GPE")])], [Document(text, predicted)])
    page.select_option("#label", "GPE")
    page.select_option("#verdict", "type")
    assert sentences(page) == [text]
    assert page.inner_text("#confusion [data-gold=GPE][data-predicted=PER]") == "1"
    assert "Only the gold has GPE" in page.inner_text(".notice")
