import json

import pytest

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
    assert lines == [[AWKWARD[0], "ltr"], [AWKWARD[1], "ltr"], [AWKWARD[2], "rtl"]]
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
