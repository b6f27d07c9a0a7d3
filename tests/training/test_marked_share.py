"""`noisy_labels` takes entities to be missing, unless the data marks what is no entity."""

import json

import pytest
from allennlp.common import Params
from allennlp.data import DatasetReader

from span_ner import Document, Entity, UserError
from span_ner.formats.standard.record import to_record
from span_ner.training.configs import load_config
from span_ner.training.settling import settle
from span_ner.training.settling.marked_share import stray_shares
from tests.paths import CONFIGS


def noisy_documents(has_spurious=True):
    """Half of the names are marked, and each of 24 ordinary words once in ten times."""
    documents = []
    for word in range(24):
        for repeat in range(10):
            name = [Entity(0, 9, "PER")] * (repeat % 2)
            spurious = [Entity(14, 17, "MISC")] * (has_spurious and repeat == 0)
            documents.append(Document(f"Anna Berg saw w{word:02} on {repeat}.", name + spurious))
    return documents


@pytest.fixture
def golds(tiny_encoder, tmp_path):
    path = tmp_path / "train.jsonl"

    def read(documents, *settings):
        path.write_text("".join(json.dumps(to_record(each)) + "\n" for each in documents))
        settings = [f"train_data={path}", "dev_data=null", f"encoder={tiny_encoder()}", *settings]
        config = settle(load_config(CONFIGS / "cpu/custom.jsonnet", ["noisy_labels"], settings))
        for key in ("dataset_reader", "validation_dataset_reader"):
            reader = DatasetReader.from_params(Params(config[key]))
            yield next(reader.read_examples(str(path))).golds[0]

    return read


def test_spurious_marks_are_stray_and_those_of_missed_names_are_not():
    assert stray_shares(noisy_documents()) == {"PER": 0, "MISC": 1}


def test_a_label_with_few_marks_is_not_judged():
    assert stray_shares(noisy_documents()[:50]) == {"PER": 0}


def test_a_word_inside_a_longer_entity_does_not_count_as_unmarked():
    alone = [Document("in York", [Entity(3, 7, "LOC")])] * 20
    inside = [Document("New York", [Entity(0, 8, "ORG")])] * 200
    assert stray_shares(alone + inside) == {"LOC": 0, "ORG": 0}


@pytest.mark.parametrize(
    ("has_spurious", "settings", "share"),
    [(False, [], 0.5), (True, [], 1), (True, ["marked_share=0.7"], 0.7)],
)
def test_data_that_marks_too_much_is_not_taken_to_miss_any(has_spurious, settings, share, golds):
    found = golds(noisy_documents(has_spurious), *settings)
    assert [gold.coverage("PER") for gold in found] == [share, share]


def test_a_share_that_is_no_number_is_refused(golds):
    with pytest.raises(UserError, match="marked_share"):
        list(golds(noisy_documents(), "marked_share=half"))
