import json

import pytest

from span_ner.errors import UserError
from span_ner.storage.classifiers import classifier_tags
from span_ner.storage.model_files import model_files


def tags_of(folder, names, kind="BertForTokenClassification"):
    config = {"architectures": [kind], "id2label": dict(enumerate(names.split()))}
    (folder / "config.json").write_text(json.dumps(config))
    return " ".join(classifier_tags(folder))


@pytest.mark.parametrize(
    ("names", "tags"),
    [
        ("O B-PER I-PER", "O B-PER I-PER"),
        ("B-a I-a E-a S-a O", "B-a I-a E-a S-a O"),
        ("O B-PER I-PER L-PER U-PER", "O B-PER I-PER E-PER S-PER"),
        ("O PER E-MAIL", "O I-PER I-E-MAIL"),
        ("O PER_B PER_I", "O B-PER I-PER"),
        ("O B_PER I_PER", "O B-PER I-PER"),
        ("B I O", "B-ENTITY I-ENTITY O"),
        ("[PAD] O I-LOC X [CLS]", "O O I-LOC O O"),
        ("0 B-DISEASE I-DISEASE", "O B-DISEASE I-DISEASE"),
    ],
)
def test_the_scheme_is_read_from_the_names(tmp_path, names, tags):
    assert tags_of(tmp_path, names) == tags


@pytest.mark.parametrize(
    ("names", "kind", "message"),
    [
        ("LABEL_0 LABEL_1 LABEL_2", "BertForTokenClassification", "calls one LABEL_0.*id2label"),
        ("", "BertForTokenClassification", "calls one LABEL_0"),
        ("0 1 2", "BertForTokenClassification", "does not say what its tags mean"),
        ("NOUN VERB X", "BertForTokenClassification", "no model for NER.*NOUN, VERB"),
        ("O B-A|B-B", "BertForTokenClassification", "not of BIO"),
        ("bad good", "BertForSequenceClassification", "is a BertForSequenceClassification, not"),
        ("", "BertForMaskedLM", "--set encoder="),
    ],
)
def test_what_names_no_entities_is_refused(tmp_path, names, kind, message):
    with pytest.raises(UserError, match=message):
        tags_of(tmp_path, names, kind)


def test_its_files_are_those_that_loading_reads(tmp_path):
    tags_of(tmp_path, "O B-PER")
    index = tmp_path / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": {"a": "1.safetensors", "b": "1.safetensors"}}))
    for name in ("1.safetensors", "vocab.txt", "pytorch_model.bin", "results.json"):
        (tmp_path / name).touch()
    wanted = ["1.safetensors", "config.json", index.name, "vocab.txt"]
    assert [path.name for path in model_files(tmp_path)] == wanted
