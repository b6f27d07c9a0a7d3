"""A pickled tagger holds its model."""

import multiprocessing
import pickle
import shutil

import pytest

import span_ner
from tests.paths import ROOT

STORED = ROOT / "fixtures/stored/version_1"
TEXT = "The mayor of Lisbon met the head of the Bank of China."


@pytest.fixture
def models(tmp_path):
    return shutil.copytree(STORED, tmp_path / "models")


@pytest.mark.parametrize("name", ["biaffine.tar.gz", "frozen.tar.gz", "exported"])
def test_a_pickle_needs_none_of_the_models_files_and_keeps_the_options(models, name):
    tagger = span_ner.load(models / name, flat=True)
    wanted = tagger.tag(TEXT)
    pickled = pickle.dumps(tagger)
    shutil.rmtree(models)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert copy.tag(TEXT) == wanted
    assert len(wanted.entities) == 2
    assert pickle.loads(pickled).backend is copy.backend


def test_a_run_folder_pickles_with_its_overrides(trained):
    tagger = span_ner.load(trained(), overrides={"model.clash": "flat"})
    entities = pickle.loads(pickle.dumps(tagger)).tag(TEXT).entities
    assert entities == tagger.tag(TEXT).entities != span_ner.load(trained()).tag(TEXT).entities


def test_other_processes_can_use_it():
    tagger = span_ner.load(STORED / "exported")
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        found = pool.map_async(tagger.tag, [TEXT] * 4).get(timeout=300)
    assert found == [tagger.tag(TEXT)] * 4


def test_a_model_that_was_replaced_after_loading_is_not_pickled_in_its_place(models):
    tagger = span_ner.load(models / "biaffine.tar.gz")
    shutil.copy(models / "two_stage.tar.gz", models / "biaffine.tar.gz")
    with pytest.raises(span_ner.UserError, match="has changed"):
        pickle.dumps(tagger)
