import re

import pytest

from span_ner import UserError
from span_ner.storage.hub_names import encoder_source, hub_name
from tests.paths import CONFIGS


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for model in ("above/ner", "here/clinic/patient-ner", "here/sub/ward/ner", "here/bert-NER"):
        (tmp_path / model).mkdir(parents=True)
        (tmp_path / model / "config.json").touch()
    monkeypatch.chdir(tmp_path / "here")


@pytest.mark.parametrize(
    "name",
    [
        *("dslim/bert-NER", "d4data/biomedical-ner-all", "Jean-Baptiste/camembert-ner"),
        *("obi/deid_roberta_i2b2", "ml6team/bert-base-uncased-city-country-ner", "tner/x"),
        *("microsoft/deberta-v3-base", "Clinical-AI-Apollo/Medical-NER", "blaze999/Medical-NER"),
        *("OpenMed/x", "ai4privacy/x", "Davlan/x", "dbmdz/x", "allenai/x", "google/x", "nlpaueb/x"),
    ],
)
def test_a_real_name_needs_no_prefix(name):
    assert hub_name(name) == (name, None) and encoder_source(name) == name


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("clinic/patient-nr", "Did you mean clinic/patient-ner?"),
        ("clinc/patient-ner", "Did you mean clinic/patient-ner?"),
        ("above/ner", "Did you mean ../above/ner?"),
        ("ward/ner", "Did you mean sub/ward/ner?"),
        ("clinic/other", "The folder clinic has no other."),
        *((f"{o}/ner", "There is no folder") for o in ("models", "modles", "my_models", "runs2")),
        ("anyone/model.tar.gz", "There is no folder"),
    ],
)
def test_what_looks_like_a_path_needs_the_prefix(name, reason):
    with pytest.raises(UserError, match=f"{re.escape(reason)}.* write hf://{name}"):
        hub_name(name)
    assert hub_name(f"hf://{name}@v2") == (name, "v2")


def test_the_encoders_of_the_recipes_are_found_beside_a_folder_of_their_owners_name(tmp_path):
    text = "".join(file.read_text() for file in CONFIGS.rglob("*sonnet"))
    names = re.findall(r"encoder:: '([\w-]+/[\w.-]+)'", text)
    assert names
    for name in [*names, "bert-base-cased", "xlm-roberta-large", "distilbert-base-uncased"]:
        if "/" in name:
            (tmp_path / "here" / name).parent.mkdir(exist_ok=True)
        assert encoder_source(name) == name
