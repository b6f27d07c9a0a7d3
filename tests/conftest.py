"""Tiny encoders and tiny trained models, made on the spot. No test needs the network."""

import json
import os
import random
import sys
from functools import cache

import pytest

from span_ner.commands.main import main
from tests.paths import CONFIGS, ROOT, SAMPLE, TINY_CORPUS

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")

FAMILIES = ("bert", "roberta", "xlm-roberta", "deberta-v2", "modernbert")

# The settings under which a tiny model learns the tiny corpus.
BY_HEART = {
    "min_epoch_steps": 160,
    "learning_rate": 0.01,
    "encoder_learning_rate": 0.003,
    "train_piece_embeddings": "true",
    "input_dropout": 0,
    "lone_fraction": 0,
}

# Name -> the arguments of `allennlp train` that memorise the tiny corpus.
TINY_MODELS = {
    "biaffine": ["cpu/biaffine_genia.jsonnet"],
    "two_stage": ["cpu/two_stage_genia.jsonnet"],
    "tagger": ["cpu/biaffine_genia.jsonnet", "--with", "simple_tagger"],
    "crf": ["cpu/biaffine_genia.jsonnet", "--with", "crf_tagger"],
    "yu": [
        "biaffine_ace.jsonnet",
        "--set=contextualizer={type: 'highway_bilstm', hidden_dim: 24, num_layers: 2, dropout: 0}",
        f"--set=vectors={ROOT / 'fixtures' / 'tiny.vec'}",
        "--set=scorer.dropout=0",
    ],
}


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("There is no CUDA device.")


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DATA", "ENCODER", "VECTORS", "DEVICE"):
            patch.setenv(f"SPAN_NER_{name}", "cpu" if name == "DEVICE" else "")
        patch.setenv("SPAN_NER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", autouse=True)
def registered_parts():
    """Wherever a test file imports AllenNLP, so that no test relies on another to register them."""
    if "allennlp" in sys.modules:
        import span_ner.plugin  # noqa: F401


@pytest.fixture(autouse=True)
def seeded():
    """So that what a tiny model learns does not depend on the tests that ran before."""
    random.seed(0)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(0)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(0)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """One of FAMILIES -> a folder."""

    @cache
    def make(family="bert"):
        from tests.tiny_encoders import write_encoder

        folder = tmp_path_factory.mktemp(family)
        files = (SAMPLE / "train.jsonl", TINY_CORPUS)
        lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
        write_encoder(family, [json.loads(line)["text"] for line in lines], folder)
        return folder

    return make


@pytest.fixture(scope="session")
def classifier(tiny_encoder, tmp_path_factory):
    """One of FAMILIES -> the folder of a token classifier that knows the tiny corpus by heart."""

    @cache
    def make(family="bert"):
        from tests.tiny_encoders import write_classifier

        folder = tmp_path_factory.mktemp("classifiers") / family
        write_classifier(tiny_encoder(family), TINY_CORPUS, folder)
        return folder

    return make


@pytest.fixture(scope="session")
def tiny_flags(tiny_encoder):
    """Flags that put any shipped config on the tiny corpus and encoder, for one short epoch."""
    settings = {
        "train_data": TINY_CORPUS,
        "dev_data": TINY_CORPUS,
        "test_data": TINY_CORPUS,
        "encoder": tiny_encoder(),
        "vectors": "none",
        "epochs": 1,
        "min_epoch_steps": 0,
        "cpu_bf16": "false",
    }
    return [f"--set={name}={value}" for name, value in settings.items()]


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_flags):
    """A name in TINY_MODELS -> the run folder of a model that knows the tiny corpus by heart."""

    @cache
    def train(name="biaffine"):
        config, *flags = TINY_MODELS[name]
        folder = tmp_path_factory.mktemp("runs") / name
        flags = [*tiny_flags, *(f"--set={k}={v}" for k, v in BY_HEART.items()), *flags]
        assert main(["train", str(CONFIGS / config), "-s", str(folder), *flags]) == 0
        return folder

    return train
