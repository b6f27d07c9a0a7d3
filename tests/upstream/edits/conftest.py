"""A tiny run of AllenNLP's own tagger, so that the edits are tested apart from our models."""

import json
import logging
import sys

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params


@pytest.fixture(autouse=True)
def restore_logging():
    """AllenNLP's training takes over the root logger and the exception hook."""
    root = logging.getLogger()
    handlers, level, excepthook = root.handlers[:], root.level, sys.excepthook
    yield
    root.handlers[:], sys.excepthook = handlers, excepthook
    root.setLevel(level)


@pytest.fixture
def config(tmp_path):
    data = tmp_path / "tagged.txt"
    data.write_text(
        "ana###U-PER visited###O lima###U-GPE\n"
        "lima###U-GPE welcomed###O ana###U-PER\n"
        "ana###U-PER left###O\n"
        "lima###U-GPE slept###O\n"
    )
    return {
        "dataset_reader": {"type": "sequence_tagging"},
        "train_data_path": str(data),
        "validation_data_path": str(data),
        "data_loader": {"batch_size": 2, "shuffle": False},
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": {
                "token_embedders": {"tokens": {"type": "embedding", "embedding_dim": 8}}
            },
            "encoder": {"type": "pass_through", "input_dim": 8},
        },
        "trainer": {
            "cuda_device": -1,
            "num_epochs": 3,
            "optimizer": {"type": "sgd", "lr": 0.5},
            "run_confidence_checks": False,
        },
    }


@pytest.fixture
def train(config, tmp_path):
    """Trains `config` into `tmp_path / name`, and returns that folder."""

    def run(name="run", **options):
        train_model(Params(json.loads(json.dumps(config))), str(tmp_path / name), **options)
        return tmp_path / name

    return run
