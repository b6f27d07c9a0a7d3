import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import span_ner
from span_ner.formats.standard.record import to_record
from span_ner.tagger import Tagger

TEXT = "The Bank of China opened. Its staff left for Lisbon."
HUGE = {"text": "It rained all day. " * 3_000}


@pytest.fixture
def client():
    with httpx.Client(timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def post_later(client):
    pool = ThreadPoolExecutor(16)
    yield lambda url, record, **query: pool.submit(
        client.post, f"{url}/predict", json=record, params=query
    )
    pool.shutdown(wait=False)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_requests(client, url, count):
    wait_until(lambda: client.get(f"{url}/health").json()["requests"] == count)


def test_a_record_gets_a_record_and_a_list_a_list(serve, client, tagger):
    url = f"{serve()}/predict"
    records = [{"id": 7, "text": TEXT, "k": [None]}, {"tokens": ["Kenya"]}, {"text": "\ud800"}]
    expected = [to_record(tagger.tag(record)) for record in records]
    assert len(expected[0]["entities"]) == 4
    assert client.post(url, json=records[0]).json() == expected[0]
    answers = client.post(url, content=json.dumps(records)).json()
    assert list(map(without_scores, answers)) == list(map(without_scores, expected))
    assert client.post(url, json=[]).json() == []


def without_scores(record):
    """Their last digit depends on the batch."""
    return record | {"entities": [entity | {"score": None} for entity in record["entities"]]}


@pytest.mark.parametrize(
    "query, body, status, cause",
    [
        ("", b"", 400, "empty"),
        ("", b'{"text": ', 400, "column 10"),
        ("", b'{"text": "\xff"}', 400, "not UTF-8"),
        ("", b'{"text": "a", "k": NaN}', 400, "not a finite number"),
        ("", b'{"text": "a", "k": 1e999}', 400, "not a finite number"),
        ("", b"[" * 100_000, 422, "nested"),
        ("", b'"a"', 422, "not a record"),
        ("", b'{"txt": "a"}', 422, 'no "text"'),
        ("", b'[{"text": "a"}, {"text": 1}]', 422, 'Item 1: "text" is 1'),
        ("", b" " * 200_001, 413, "200,000 bytes"),
        ("", [b" " * 150_000] * 2, 413, "200,000 bytes"),  # in chunks, with no stated length
        ("?threshold=2", b'{"text": "a"}', 422, "threshold"),
        ("?threshold=nan", b'{"text": "a"}', 422, "threshold"),
        ("?threshold=LOC=0.5", b'{"text": "a"}', 422, "GPE"),
        ("?line_breaks=some", b'{"text": "a"}', 422, "'never'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(serve, client, query, body, status, cause):
    url = f"{serve(max_body_bytes=200_000)}/predict{query}"
    response = client.post(url, content=iter(body) if isinstance(body, list) else body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_waiting_requests_share_a_batch_and_keep_their_own_answers(
    serve, client, post_later, gated
):
    url = serve(Tagger(gated))
    post_later(url, {"text": "First"})
    wait_until(lambda: gated.batches)
    flat = [number % 2 == 0 for number in range(8)]
    answers = [post_later(url, {"id": n, "text": TEXT}, flat=flat[n]) for n in range(8)]
    wait_for_requests(client, url, 9)
    gated.open()
    records = [answer.result().json() for answer in answers]
    assert [record["id"] for record in records] == list(range(8))
    assert [len(record["entities"]) for record in records] == [3 if f else 4 for f in flat]
    assert list(map(len, gated.batches)) == [1, 4, 4]


def test_a_request_that_breaks_the_model_fails_alone(serve, client, post_later, gated):
    url = serve(Tagger(gated))
    post_later(url, {"text": "First"})
    wait_until(lambda: gated.batches)
    answers = [post_later(url, {"text": text}) for text in ("a", "poison", "b")]
    wait_for_requests(client, url, 4)
    gated.open()
    assert [answer.result().status_code for answer in answers] == [200, 500, 200]


def test_huge_requests_give_way_to_a_small_one_and_to_health(serve, client, post_later, gated):
    url = serve(Tagger(gated))
    huge = [post_later(url, HUGE) for _ in range(3)]
    wait_until(lambda: gated.batches)
    small = post_later(url, {"text": "Kenya"})
    wait_for_requests(client, url, 4)  # /health answers while the model is held
    for count in range(2, 6):
        time.sleep(0.2)  # for the small request to reach the queue
        gated.gate.release()
        wait_until(lambda count=count: len(gated.batches) >= count)
    assert small.result().status_code == 200
    assert not any(answer.done() for answer in huge)
    gated.open()
    assert all(answer.result().json()["text"] == HUGE["text"] for answer in huge)


def test_a_huge_request_is_dropped_when_its_client_leaves(serve, client, gated):
    url = serve(Tagger(gated))
    body = json.dumps(HUGE).encode()
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as connection:
        head = b"POST /predict HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(body)
        connection.sendall(head + body)
        wait_until(lambda: gated.batches)
    wait_for_requests(client, url, 0)
    gated.open()
    for _ in range(3):
        client.post(f"{url}/predict", json={"text": "Kenya"})
    assert gated.batches[1:] == [["Kenya"]] * 3


@pytest.mark.parametrize("record", [{"text": "a"}, HUGE], ids=["small", "large"])
def test_overload_is_503_and_passes(serve, client, post_later, gated, record):
    url = serve(Tagger(gated), max_requests=1)
    first = post_later(url, record)
    wait_for_requests(client, url, 1)
    refused = post_later(url, record).result()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    gated.open()
    assert first.result().status_code == post_later(url, record).result().status_code == 200


def test_schemathesis_finds_no_fault(serve, tmp_path):
    pytest.importorskip("schemathesis")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{serve()}/openapi.json"]
    command += ["--checks", checks, "--max-examples", "15", "--generation-deterministic"]
    command += ["--phases", "examples,fuzzing"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 4" in result.stdout


def test_a_request_sets_the_threshold_of_one_label_and_keeps_the_servers_others(
    serve, client, tagger
):
    url = f"{serve(Tagger(tagger.backend, threshold='GPE=0,0.5'))}/predict"

    def entities(**query):
        answer = client.post(url, json={"text": TEXT}, params=query).json()
        return answer["entities"]

    expected = to_record(tagger.tag(TEXT, {"ORG": 0, "GPE": 0, "*": 0.5}))["entities"]
    assert entities(threshold="ORG=0") == expected != entities()


@pytest.mark.parametrize("repeats", [1, 3_000], ids=["small", "large"])
def test_line_breaks_are_read_as_the_request_or_else_the_server_says(
    serve, client, tagger, repeats
):
    url = f"{serve(Tagger(tagger.backend, line_breaks='always'))}/predict"
    record = {"text": "The Bank of\nChina opened.", "padding": "." * 20 * repeats}

    def texts(**query):
        return [e["text"] for e in client.post(url, json=record, params=query).json()["entities"]]

    assert "The Bank of\nChina" in texts(line_breaks="never")
    assert "The Bank of\nChina" not in texts()


def test_redact_hides_what_python_does_and_passes_on_only_what_is_named(serve, client, tagger):
    url = f"{serve()}/redact"
    record = {"text": f"Zorb wrote from a@b.org. {TEXT}", "customer": "Priya", "status": "New"}
    record["entities"] = [{"start": 0, "end": 4, "label": "PER"}]
    options = {"placeholders": "numbered", "keep_fields": "status"}
    answer = client.post(url, json=record, params=options).json()
    assert answer == to_record(tagger.redact(record, **options))
    assert set(answer) == {"text", "entities", "status"}
    assert not any(word in answer["text"] for word in ("Zorb", "a@b", "China"))
    large = client.post(url, json=[record, HUGE], params={"labels": "EMAIL"}).json()
    assert large[0]["text"] == f"Zorb wrote from [EMAIL]. {TEXT}"
    assert client.post(url, json=record, params={"labels": "NOSE"}).status_code == 422
    refusal = client.post(url, json=["Priya"])
    assert refusal.status_code == 422 and "Priya" not in refusal.text


def test_a_token_classifier_is_served(serve, classifier):
    tagger, text = span_ner.load(classifier()), "A pilot flew to Kenya."
    answer = httpx.post(f"{serve(tagger)}/predict", json={"text": text}, trust_env=False).json()
    assert [entity["text"] for entity in answer["entities"]] == ["A pilot", "Kenya"]
