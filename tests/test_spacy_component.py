import pickle
import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc

from span_ner.errors import UserError
from tests.paths import ROOT

TEXT = "The Bank of China opened. Its staff left for Lisbon."
NESTED = [("The Bank of China", "ORG"), ("China", "GPE"), ("Its", "ORG"), ("Lisbon", "GPE")]


def pipeline(model, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("span_ner", config={"model": str(model), **config})
    return nlp


@pytest.fixture(scope="module")
def nlp(trained):
    return pipeline(trained())


@pytest.fixture
def scored(nlp, monkeypatch):
    """The batches of passages that reach the model."""
    backend, batches = nlp.get_pipe("span_ner").tagger.backend, []
    score = backend.score
    monkeypatch.setattr(backend, "score", lambda p, t: batches.append(p) or score(p, t))
    return batches


def pairs(spans):
    return [(span.text, span.label_) for span in spans]


def entities(doc):
    return pairs(doc.spans["sc"])


def test_fills_spans_with_all_entities_and_ents_with_the_outermost(nlp):
    doc = nlp(TEXT)
    assert pairs(doc.spans["sc"]) == NESTED
    assert pairs(doc.ents) == [pair for pair in NESTED if pair[0] != "China"]
    assert [0.5 < score <= 1 for score in doc.spans["sc"].attrs["scores"]] == [True] * 4
    restored = Doc(nlp.vocab).from_bytes(doc.to_bytes())
    assert pairs(restored.spans["sc"]) == NESTED


def test_pipe_batches_in_order(nlp, scored):
    texts = [TEXT, "", " \n ", TEXT.replace(" ", "  "), "It rained all day. Nothing else happened."]
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts
    assert [len(doc.spans["sc"]) for doc in docs] == [4, 0, 0, 4, 0]
    assert len(scored) == 1


@pytest.mark.parametrize("starts, lengths", [(None, [3, 1]), ([True, True, False, False], [1, 3])])
def test_the_model_reads_spacys_tokens_and_sentences(nlp, scored, starts, lengths):
    words = ["Bank of", "China", ".", "Yes"]
    nlp(Doc(nlp.vocab, words, [True, False, True, False], sent_starts=starts))
    [[passage]] = scored
    assert passage.words == words
    assert list(map(len, passage.segments)) == lengths


def test_options_survive_saving_and_pickling(trained, tmp_path):
    pipeline(trained(), spans_key="mine", set_ents=False, flat=True).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    doc = pickle.loads(pickle.dumps(nlp.get_pipe("span_ner")))(nlp.make_doc(TEXT))
    assert (len(doc.spans["mine"]), doc.ents) == (3, ())


@pytest.mark.parametrize("name", ["version_1/biaffine.tar.gz", "version_1/exported"])
def test_a_saved_pipeline_holds_its_model(name, tmp_path):
    shutil.copytree(ROOT / "fixtures/stored/version_1", tmp_path / "version_1")
    nlp = pipeline(tmp_path / name)
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "version_1")
    moved = (tmp_path / "saved").rename(tmp_path / "moved")
    spacy.load(moved).to_disk(moved)
    loaded = spacy.load(moved)
    assert entities(loaded(TEXT)) == entities(nlp(TEXT)) != []
    assert loaded.pipe_labels == nlp.pipe_labels != {"span_ner": []}


def test_a_pipeline_that_was_saved_with_only_the_models_name_loads(trained, tmp_path):
    nlp = pipeline(trained())
    nlp.meta.pop("span_ner_components")
    nlp.to_disk(tmp_path, exclude=["span_ner"])
    assert entities(spacy.load(tmp_path)(TEXT)) == NESTED


def test_an_earlier_rulers_entities_are_kept(trained):
    nlp = pipeline(trained())
    patterns = [{"label": "BANK", "pattern": "Bank"}, {"label": "ROLE", "pattern": "staff"}]
    config = {"spans_key": "sc", "annotate_ents": True}
    nlp.add_pipe("span_ruler", first=True, config=config).add_patterns(patterns)
    doc = nlp(TEXT)
    ruled = [("Bank", "BANK"), ("staff", "ROLE")]
    assert pairs(doc.spans["sc"]) == ruled + NESTED
    assert len(doc.spans["sc"].attrs["scores"]) == 6
    assert set(pairs(doc.ents)) == {*ruled, *NESTED[1:]}


def test_a_wrong_model_fails_as_it_is_added(tmp_path):
    with pytest.raises(UserError, match="nothing"):
        pipeline(tmp_path / "nothing")


def test_a_model_must_be_named():
    with pytest.raises(UserError, match="Name a model"):
        spacy.blank("en").add_pipe("span_ner")


def test_spacy_finds_it_without_importing_the_models_code():
    script = (
        "import spacy, sys; assert spacy.blank('en').has_factory('span_ner');"
        "assert not {'allennlp', 'transformers', 'span_ner.tagger'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
