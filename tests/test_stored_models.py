"""What users stored with an earlier release opens, and gives what it gave then."""

import json

import pytest

import span_ner
from tests.paths import ROOT

CASES = [
    pytest.param(file.parent / name, stored["text"], entities, id=f"{file.parent.name}-{name}")
    for file in sorted(ROOT.glob("fixtures/stored/*/expected.json"))
    for stored in [json.loads(file.read_text())]
    for name, entities in stored["entities"].items()
]


@pytest.mark.parametrize(("model", "text", "wanted"), CASES)
def test_a_stored_model_predicts_as_it_did(model, text, wanted):
    found = span_ner.load(model).tag(text).entities
    assert [list(entity.key) for entity in found] == [entity[:3] for entity in wanted]
    tolerance = 0.02 if "int8" in model.name else 1e-3  # int8 kernels differ among CPUs
    scores = [entity[3] for entity in wanted]
    assert [entity.score for entity in found] == pytest.approx(scores, abs=tolerance)


def test_every_format_version_has_stored_models():
    from span_ner.runtime import folder
    from span_ner.storage import assets

    newest = max(assets.FORMAT_VERSION, folder.FORMAT_VERSION)
    stored = {int(case.values[0].parent.name.split("_")[1]) for case in CASES}
    assert stored == set(range(1, newest + 1))
