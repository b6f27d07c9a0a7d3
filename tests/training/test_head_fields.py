"""The optional heads, from a config field to a loaded model."""

import json
import random

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.formats import read_documents
from span_ner.formats.standard.record import to_record
from span_ner.scoring.evaluation import evaluate
from span_ner.training.callbacks.threshold import THRESHOLDS
from span_ner.training.configs import load_config
from tests.conftest import BY_HEART
from tests.paths import CONFIGS, TINY_CORPUS


@pytest.fixture
def train(tiny_flags, tmp_path):
    def train(config="cpu/biaffine_genia.jsonnet", **settings):
        flags = [*tiny_flags, *(f"--set={name}={value}" for name, value in settings.items())]
        return main(["train", str(CONFIGS / config), "-s", str(tmp_path / "run"), *flags])

    return train


def test_with_sigmoids_a_span_carries_two_labels(train, tmp_path, capfd):
    records = [json.loads(line) for line in TINY_CORPUS.read_text().splitlines()]
    for record in records:
        entities = record["entities"]
        entities += [e | {"label": "COUNTRY"} for e in entities if e["text"] in ("China", "Kenya")]
    data = tmp_path / "two_labels.jsonl"
    data.write_text("".join(json.dumps(record) + "\n" for record in records))
    assert train(sigmoid="true", train_data=data, dev_data=data, **BY_HEART) == 0
    assert "second label" not in capfd.readouterr().err
    assert main(["export", str(tmp_path / "run"), str(tmp_path / "export")]) == 0

    documents = list(read_documents(data))
    for model in ("run/model.tar.gz", "export"):
        result = evaluate(span_ner.load(tmp_path / model), documents)
        assert result.scores.micro.f1 == 1 and not result.reach.unreachable
        china = [e.label for e in result.predicted[0].entities if e.text == "China"]
        assert sorted(china) == ["COUNTRY", "GPE"]
        flat = evaluate(span_ner.load(tmp_path / model, flat=True), documents)
        assert flat.reach.unreachable["is a second label on one span"] == 4


def test_the_grid_layers_learn(train, tmp_path):
    assert train(grid_blocks=2, grid_channels=12, width_embedding=5, **BY_HEART) == 0
    tagger = span_ner.load(tmp_path / "run/model.tar.gz")
    grid = tagger.backend.model.scorer.grid
    assert len(grid.convolutions) == 2 and grid.width_embedding.weight.shape == (5, 12)
    assert evaluate(tagger, list(read_documents(TINY_CORPUS))).scores.micro.f1 == 1


def test_negatives_reach_the_loss(train, tmp_path):
    assert train(negatives=3) == 0
    assert span_ner.load(tmp_path / "run").backend.model.loss.negatives == 3


@pytest.mark.parametrize("name", ["biaffine", "two_stage"])
def test_the_tuned_threshold_is_the_best_of_a_plain_search(train, trained, tmp_path, name):
    """The weights stay fixed, and the gold entities are those that they give at 0.9."""
    dev, archive = tmp_path / "dev.jsonl", tmp_path / "run/model.tar.gz"
    words = " ".join(document.text for document in read_documents(TINY_CORPUS)).split()
    texts = [" ".join(random.Random(seed).sample(words, 12)) for seed in range(100)]
    documents = list(span_ner.load(trained(name)).pipe(texts, threshold=0.9))
    dev.write_text("".join(json.dumps(to_record(document)) + "\n" for document in documents))
    fixed = {"continue_from": trained(name), "learning_rate": 0, "encoder_learning_rate": 0}
    data = {"dev_data": dev, "test_data": dev, "score_test": "true"}
    assert train(f"cpu/{name}_genia.jsonnet", tune_threshold="true", **fixed, **data) == 0
    tagger = span_ner.load(archive)
    by_default = evaluate(tagger, documents).scores.micro.f1
    f1 = {}
    for tagger.threshold in THRESHOLDS:
        f1[tagger.threshold] = evaluate(tagger, documents).scores.micro.f1
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    threshold = metrics["tuned_threshold"]
    assert f1[threshold] == max(f1.values()) == f1[0.9] > metrics["best_validation_f1"]
    assert by_default == metrics["tuned_validation_f1"] == metrics["test_f1"] == f1[threshold]

    card = (tmp_path / "run/README.md").read_text()
    rows = [line.split("|")[2:] for line in card.splitlines() if "%" in line]
    assert len(rows) > 2 and rows[: len(rows) // 2] == rows[len(rows) // 2 :]  # dev, then test
    assert f"{by_default:.2%}" in rows[0][3] and "pipeline_tag" not in card

    assert main(["export", str(archive), str(tmp_path / "export")]) == 0
    assert span_ner.load(tmp_path / "export").backend.threshold == threshold
    overridden = span_ner.load(archive, overrides={"model.threshold": 0.123})
    assert overridden.backend.model.threshold == 0.123


def test_tuning_keeps_the_untuned_rule_where_that_is_best(train, trained, tmp_path):
    """The weights stay fixed, and the gold entities are those that they give untuned."""
    dev = tmp_path / "dev.jsonl"
    words = " ".join(document.text for document in read_documents(TINY_CORPUS)).split()
    texts = [" ".join(random.Random(seed).sample(words, 12)) for seed in range(40)]
    documents = list(span_ner.load(trained()).pipe(texts))
    dev.write_text("".join(json.dumps(to_record(document)) + "\n" for document in documents))
    fixed = {"continue_from": trained(), "learning_rate": 0, "encoder_learning_rate": 0}
    assert train(tune_threshold="true", dev_data=dev, **fixed) == 0
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert metrics["tuned_threshold"] is None and metrics["tuned_validation_f1"] == 1
    assert evaluate(span_ner.load(tmp_path / "run/model.tar.gz"), documents).scores.micro.f1 == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"negatives": 0}, "negatives must be 1 or more"),
        ({"grid_blocks": -1}, "grid_blocks 0 or more"),
        ({"width_embedding": 4, "grid_channels": 0}, "grid_channels must be 1 or more"),
        ({"tune_threshold": "true", "dev_data": "null"}, "needs dev data"),
        ({"tune_threshold": "true", "train_on_dev": "true"}, "needs dev data"),
        ({"tune_threshold": "true", "config": "proposer_genia.jsonnet"}, "class_weights"),
    ],
)
def test_a_bad_value_is_explained_and_does_not_block_the_next_start(
    train, settings, message, capfd
):
    assert train(**settings) == 1
    err = capfd.readouterr().err
    assert message in err and "Traceback" not in err
    assert train() == 0


@pytest.mark.parametrize("recipe", ["custom.jsonnet", "cpu/custom.jsonnet"])
@pytest.mark.parametrize(
    ("setting", "has_grid", "tunes"),
    [
        ("seed=2", True, True),
        ("threshold=0.7", True, False),
        ("dev_data=null", True, False),
        ("train_on_dev=true", True, False),
        ("scorer={type: 'mine'}", False, True),
        ("scorer=mine", False, True),
    ],
)
def test_the_custom_recipes_heads_give_way_to_other_settings(recipe, setting, has_grid, tunes):
    config = load_config(CONFIGS / recipe, settings=[setting])
    assert ("grid" in config["model"]["scorer"]) == has_grid
    assert ({"type": "tune_threshold"} in config["trainer"]["callbacks"]) == tunes
    assert config["model"]["threshold"] == (0.7 if setting == "threshold=0.7" else None)


def test_a_named_scorer_stays_a_name():
    config = load_config(CONFIGS / "cpu/custom.jsonnet", settings=["scorer=mine"])
    assert config["model"]["scorer"] == "mine"


def test_a_model_with_no_grid_goes_on_under_a_recipe_with_one(train, trained, tmp_path, capfd):
    assert train("cpu/custom.jsonnet", continue_from=trained("biaffine")) == 0
    assert "it has no grid layers" in capfd.readouterr().err
    tagger = span_ner.load(tmp_path / "run/model.tar.gz")
    assert tagger.backend.model.scorer.grid is None
    assert evaluate(tagger, list(read_documents(TINY_CORPUS))).scores.micro.f1 > 0.8


def test_a_model_keeps_its_grid_under_a_recipe_with_none(train, tmp_path):
    assert train(grid_blocks=1, grid_channels=6) == 0
    earlier = (tmp_path / "run").rename(tmp_path / "earlier")
    assert train(continue_from=earlier, learning_rate=0) == 0
    old, new = (span_ner.load(f).backend.model.scorer.grid for f in (earlier, tmp_path / "run"))
    assert new.convolutions[0].weight.equal(old.convolutions[0].weight)


@pytest.mark.parametrize("was_on", [False, True])
def test_a_model_keeps_its_lstm_under_a_recipe_with_another(was_on, train, tmp_path, capfd):
    def lstm(is_on):
        fields = {"hidden_dim": 4, "learned_states": is_on, "tied_gates": is_on}
        return json.dumps({"type": "highway_bilstm", **fields})

    assert train(contextualizer=lstm(was_on)) == 0
    earlier = (tmp_path / "run").rename(tmp_path / "earlier")
    assert train(continue_from=earlier, contextualizer=lstm(not was_on), learning_rate=0) == 0
    assert "tied_gates is that of the earlier model" in capfd.readouterr().err
    old, new = (
        span_ner.load(folder).backend.model.encoder.contextualizer.state_dict()
        for folder in (earlier, tmp_path / "run")
    )
    assert old.keys() == new.keys() and all(old[name].equal(new[name]) for name in old)
