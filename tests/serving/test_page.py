import json

import pytest
from playwright.sync_api import expect

from span_ner.tagger import Tagger

NESTED = "The Bank of China opened. Its staff left for Lisbon."
AWKWARD = [
    '<img src=x onerror="alert(1)"> & <script>alert(2)</script></textarea> $script',
    "👩🏽‍🚀 A pilot flew to Kenya. 🇰🇪",
    "افتتح بنك الصين فرعا في Lisbon اليوم.",
]
DRAWN_LINES = """() => [...document.querySelectorAll('.ner-line')].map(line => {
    const copy = line.cloneNode(true);
    copy.querySelectorAll('.ner-label').forEach(label => label.remove());
    return [copy.textContent, getComputedStyle(line).direction];
})"""


def submit(page, text):
    page.fill("#text", text)
    page.press("#text", "Control+Enter")
    page.wait_for_selector("#result:visible, #error:visible")


def test_draws_nested_entities_with_nothing_from_elsewhere(page, serve):
    url, requested = serve(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    assert page.locator("#legend li").all_inner_texts() == ["GPE", "ORG", "PER"]
    submit(page, NESTED)
    inner = page.locator("#drawing [data-label=ORG] [data-label=GPE]")
    assert inner.inner_text().startswith("China")
    assert page.inner_text("#status") == "4 entities"
    page.check("#flat")
    inner.wait_for(state="detached")
    assert page.inner_text("#status") == "3 entities"
    assert all(address.startswith(url) for address in requested)


def test_markup_emoji_and_right_to_left_text_stay_as_typed(page, serve):
    page.goto(serve())
    submit(page, "\n\n".join(AWKWARD))
    lines = [line for line in page.evaluate(DRAWN_LINES) if line[0]]
    assert lines == [[AWKWARD[0], "ltr"], [AWKWARD[1], "ltr"], [AWKWARD[2], "ltr"]]
    assert page.locator("#drawing img, #drawing script").count() == 0
    entities = json.loads(page.text_content("#record"))["entities"]
    drawn = page.locator("#drawing .ner-entity").evaluate_all(
        """boxes => boxes.map(box => {
            const copy = box.cloneNode(true);
            copy.querySelectorAll('.ner-label').forEach(label => label.remove());
            return copy.textContent;
        })"""
    )
    assert drawn and drawn == [entity["text"] for entity in entities]


@pytest.fixture
def page_that_may_log_errors(browser):
    with browser.new_page() as page:
        yield page


def test_shows_why_a_text_was_refused(page_that_may_log_errors, serve):
    page = page_that_may_log_errors
    page.goto(serve(max_body_bytes=20))
    submit(page, NESTED)
    assert "over 20 bytes" in page.inner_text("#error")


def test_a_failure_of_the_model_a_proxy_and_the_network_are_told_apart(
    page_that_may_log_errors, serve, gated
):
    page = page_that_may_log_errors
    gated.open()
    page.goto(serve(Tagger(gated)))
    submit(page, "poison")
    assert "500 Internal Server Error. Tagging failed" in page.inner_text("#error")
    page.route("**/draw*", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"))
    submit(page, NESTED)
    assert "answered 502" in page.inner_text("#error")
    page.route("**/draw*", lambda route: route.abort())
    submit(page, NESTED)
    assert "did not answer" in page.inner_text("#error")


@pytest.fixture
def tagged(page, serve):
    """The page, showing the entities of NESTED. Gives their record."""
    page.goto(serve())
    submit(page, NESTED)
    return json.loads(page.text_content("#record"))


def test_the_record_is_copied_and_downloaded(page, tagged):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("() => { window.clipboard = navigator.clipboard }")
    for _ in ("with the clipboard", "as over plain HTTP, without it"):
        page.evaluate("clipboard.writeText(''); document.getElementById('copied').textContent = ''")
        page.click("#copy")
        expect(page.locator("#copied")).to_have_text("Copied")
        assert json.loads(page.evaluate("clipboard.readText()")) == tagged
        page.evaluate("delete Navigator.prototype.clipboard")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "entities.json"
    assert json.loads(download.value.path().read_text("utf-8")) == tagged


@pytest.mark.parametrize("width", [1280, 900, 375])
def test_a_threshold_is_typed_and_one_click_saves_its_answer(page, serve, gated, width):
    gated.gate.release()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(serve(Tagger(gated)))
    submit(page, NESTED)
    place = page.locator("#download").bounding_box()
    assert place["y"] < page.locator("#drawing").bounding_box()["y"]
    page.fill("#threshold", "1")
    with page.expect_download() as download:
        page.mouse.click(place["x"] + 5, place["y"] + 5, delay=50)
        assert page.inner_text("#status") == "Working…"
        assert page.locator("#download").bounding_box() == place
        gated.open()
    assert json.loads(download.value.path().read_text("utf-8"))["entities"] == []
    page.fill("#threshold", "0.5")
    page.click("#copy")
    expect(page.locator("#copied")).to_have_text("Copied")
    assert len(json.loads(page.evaluate("navigator.clipboard.readText()"))["entities"]) == 4


def test_scores_show_without_hovering(page, tagged):
    scores = [f"{entity['score']:.2f}" for entity in tagged["entities"]]
    assert sorted(page.locator(".ner-score:visible").all_inner_texts()) == sorted(scores)
    assert len(scores) == 4


def test_a_result_is_marked_as_old_while_the_text_differs(page, tagged):
    page.fill("#text", NESTED + "!")
    assert page.is_visible("#stale") and page.inner_text("#status") == ""
    page.fill("#text", NESTED)
    assert page.is_hidden("#stale") and page.inner_text("#status") == "4 entities"


def test_arrow_keys_move_the_threshold_a_little_and_any_score_can_be_typed(page, tagged):
    page.fill("#threshold", "0.5")
    page.press("#threshold", "ArrowUp")
    assert page.input_value("#threshold") == "0.55"
    page.fill("#threshold", "0.333")
    with page.expect_response("**/draw?threshold=0.333") as response:
        page.press("#threshold", "Enter")
    assert response.value.ok


def test_a_slow_request_is_cancelled_and_a_late_answer_is_not_taken_as_current(page, serve, gated):
    page.goto(serve(Tagger(gated)))
    page.fill("#text", NESTED)
    for cancel in (lambda: page.click("#cancel"), lambda: page.keyboard.press("Escape")):
        with page.expect_event("requestfailed"):
            page.click("#find")
            cancel()
        assert page.inner_text("#status") == "Cancelled" and page.is_hidden("#cancel")
        assert page.evaluate("document.activeElement.id") == "find"
    page.click("#find")
    page.fill("#text", "Another text")
    gated.open()
    page.wait_for_selector("#stale:visible")
    assert page.is_hidden("#error")


def test_the_form_sends_a_threshold_for_a_label_and_the_rule_for_line_breaks(page, tagged):
    page.fill("#threshold", "0.5")
    page.click("#by-label summary")
    page.fill("[data-for=PER]", "0")
    with page.expect_response(lambda response: "line_breaks" in response.url) as response:
        page.select_option("#line-breaks", "never")
    assert response.value.url.endswith("/draw?threshold=0.5%2CPER%3D0&line_breaks=never")
    assert response.value.ok
