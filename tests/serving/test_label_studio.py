import httpx
import pytest

from span_ner.errors import UserError
from span_ner.serving.label_studio import read_controls

TEXT = "The Bank of China opened. Its staff left for Lisbon."
CONFIG = """<View>
  <Header value="$title"/><Text name="mail" value="$mail.body"/>
  <View><Labels name="names" toName="mail">
    <Label value="Place" predicted_values="LOC, GPE"/><Label value="org"/><Label value="Date"/>
  </Labels></View>
  <Choices name="mood" toName="mail"><Choice value="PER"/></Choices>
</View>"""


def config(labels, text='value="$text"'):
    return f'<View><Labels name="l" toName="t">{labels}</Labels><Text name="t" {text}/></View>'


@pytest.fixture
def backend(serve):
    url = serve(model_version="v7") + "/label-studio/"
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        yield client


def test_a_project_connects_and_its_tasks_get_its_own_labels(backend, tagger, caplog):
    assert backend.get("health").json() == {"status": "UP"}
    assert backend.post("setup", json={"schema": CONFIG}).json() == {"model_version": "v7"}
    assert "no label for PER." in caplog.text
    assert backend.post("webhook", json={"action": "ANNOTATION_CREATED"}).status_code == 200

    texts = [TEXT, "🚀 A pilot flew to Kenya.", None]
    tasks = [{"id": n, "data": {"text": "", "mail": {"body": t}}} for n, t in enumerate(texts)]
    answer = backend.post("predict", json={"tasks": tasks, "label_config": CONFIG})
    first, second, third = answer.json()["results"]
    assert [(r["value"]["text"], *r["value"]["labels"]) for r in first["result"]] == [
        ("The Bank of China", "org"),
        ("China", "Place"),
        ("Its", "org"),
        ("Lisbon", "Place"),
    ]
    assert {(r["from_name"], r["to_name"], r["type"]) for r in first["result"]} == {
        ("names", "mail", "labels")
    }
    assert first["model_version"] == "v7"
    assert 0 < first["score"] <= min(region["score"] for region in first["result"])
    assert {"start": 18, "end": 23, "text": "Kenya", "labels": ["Place"]} in [
        region["value"] for region in second["result"]
    ]
    assert third["result"] == [] and "task 2 has no text" in caplog.text


def test_a_likely_entity_that_is_not_shown_lowers_the_tasks_score(serve, tagger):
    from span_ner.tagger import Tagger

    url = serve(Tagger(tagger.backend, threshold=1.0)) + "/label-studio/predict"
    tasks = [{"data": {"text": text}} for text in (TEXT, "")]
    request = {"tasks": tasks, "label_config": config('<Label value="GPE"/>')}
    doubtful, sure = httpx.post(url, json=request, timeout=60, trust_env=False).json()["results"]
    assert doubtful["result"] == [] and doubtful["score"] < 0.5 < sure["score"]


@pytest.mark.parametrize(
    ("labels", "mapped"),
    [
        ('<Label value="Person" alias="per"/>', "per"),
        ('<Label value="per"/><Label value="PER"/>', "PER"),
        ('<Label value="PER"/><Label value="Name" alias="N" predicted_values="PER"/>', "N"),
    ],
)
def test_a_label_is_known_by_its_value_its_alias_or_its_predicted_values(labels, mapped):
    assert read_controls(config(labels), ["PER", "ORG"])[0].labels == {"PER": mapped}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("<View>", "not well-formed"),
        ('<!DOCTYPE v [<!ENTITY a "b">]><View/>', "declares XML entities"),
        ('<View><Image name="t"/><Labels name="l" toName="t"/></View>', "needs a <Labels>"),
        (config('<Label value="Drug"/>'), "none of the model's labels: PER"),
        (config('<Label value="PER"/>', 'value="$text" valueType="url"'), "never fetched"),
        (config('<Label value="PER"/>', 'value="Hello"'), "Name a key"),
    ],
)
def test_a_config_that_cannot_be_served_is_refused(given, cause):
    with pytest.raises(UserError, match=cause):
        read_controls(given, ["PER"])


def test_a_refusal_is_answered_and_logged(backend, caplog):
    for route, body in [
        ("setup", {"schema": config('<Label value="Drug"/>')}),
        ("predict", []),
        ("predict", {"label_config": CONFIG, "tasks": [{"data": 3}]}),
    ]:
        answer = backend.post(route, json=body)
        assert answer.status_code == 422 and answer.json()["detail"] in caplog.text
