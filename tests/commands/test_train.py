import json
import shutil

import pytest
import torch

import span_ner
from span_ner.commands.main import main
from span_ner.training.run_folder import claim
from tests.paths import CONFIGS, TINY_CORPUS


@pytest.fixture
def train(tiny_flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*flags, config="cpu/biaffine_genia.jsonnet"):
        return main(["train", str(CONFIGS / config), "-s", "run", *tiny_flags, *map(str, flags)])

    return run


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_training_prints_a_line_an_epoch_and_logs_the_rest(train, tmp_path, capfd):
    assert train("--set", "epochs=2", "--set", "score_test=true") == 0
    out, err = capfd.readouterr()
    assert [line.split(":")[0] for line in out.splitlines()] == ["Dev F1", "Test F1", "Model"]
    assert err.count("\nepoch ") == 2 and len(err.splitlines()) < 10
    assert "trainer.num_epochs = 2" in (tmp_path / "run/out.log").read_text()
    assert list((tmp_path / "run/log/validation").glob("events.out.tfevents*"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "train_data=absent.conll"], "absent.conll does not exist"),
        (["--set", "train_data=bad.jsonl"], "bad.jsonl, line 2"),
        (["--set", "train_data=bare.jsonl"], "holds no entity"),
        (["--set", "encoder=no/such-encoder"], "Cannot load the encoder 'no/such-encoder'"),
        (["--set", "vectors=absent.vec"], "absent.vec do not exist"),
        (["--set", "scorer.hiden_dim=3"], "the key 'hiden_dim'"),
        (["--set", "scorer.type=biafine"], "biafine"),
        (["--set", "epochs=many"], "num_epochs"),
        (["--set", "clash=loose"], "nested, flat, none"),
        (["-o", '{"trainer.num_epoch": 1}'], "the key 'num_epoch'"),
        (["--cuda-device", "99"], "GPU 99"),
        (["--include-package", "absent_package"], "absent_package"),
    ],
)
def test_a_mistake_is_explained_and_does_not_block_the_next_start(
    train, flags, message, tmp_path, capfd
):
    (tmp_path / "bad.jsonl").write_text(TINY_CORPUS.read_text().splitlines()[0] + "\n{oops\n")
    (tmp_path / "bare.jsonl").write_text('{"text": "Nothing here.", "entities": []}\n')
    assert train(*flags) == 1
    err = capfd.readouterr().err
    assert message in err and "Traceback" not in err
    with claim(tmp_path / "run", {}) as folder:
        assert folder == tmp_path / "run" and not list(folder.glob("*"))


def test_without_ace_the_recipe_says_what_is_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["train", "training_config/biaffine_ace.jsonnet"]) == 1
    err = capsys.readouterr().err
    assert "LDC2006T06" in err and "data/ace2005" in err
    assert "allennlp train training_config/biaffine_ace.jsonnet --with sample" in err
    assert not list(tmp_path.iterdir())


def test_a_finished_run_is_overwritten_only_by_force(train, tmp_path, capfd):
    assert train() == 0
    archive = (tmp_path / "run/model.tar.gz").read_bytes()
    assert train("--set", "seed=2") == 1 and "--force" in capfd.readouterr().err
    assert train("--recover") == 0
    assert (tmp_path / "run/model.tar.gz").read_bytes() == archive
    assert train("--set", "seed=2", "--force") == 0
    assert json.loads((tmp_path / "run/config.json").read_text())["random_seed"] == 2


def test_a_folder_of_other_files_or_of_a_running_run_is_left_alone(train, tmp_path, capfd):
    with claim(tmp_path / "run", {}):
        assert train() == 1 and "Another run" in capfd.readouterr().err
    (tmp_path / "run").mkdir()
    (tmp_path / "run/config.json").write_text("{}")
    assert train("--force") == 1 and (tmp_path / "run/config.json").read_text() == "{}"


def test_a_label_seen_only_in_dev_counts_as_missed(train, tmp_path):
    (tmp_path / "dev.jsonl").write_text(TINY_CORPUS.read_text().replace("PER", "NEW"))
    assert train("--set", "dev_data=dev.jsonl") == 0
    assert metrics(tmp_path / "run")["validation_recall/NEW"] == 0
    assert "NEW" not in span_ner.load("run").labels


def test_the_same_seed_gives_the_same_weights(train, tmp_path):
    weights = []
    for _ in range(2):
        assert train("--force", "--set", "epochs=2", "--set", "batch_pieces=40") == 0
        weights.append(torch.load(tmp_path / "run/best.th"))
    assert all(torch.equal(weights[0][name], weights[1][name]) for name in weights[0])


def test_bf16_and_gradient_checkpointing_give_nearly_the_same_loss(train, tmp_path):
    losses = []
    for value in ("false", "true"):
        flags = [f"--set={name}={value}" for name in ("cpu_bf16", "gradient_checkpointing")]
        assert train("--force", "--set", "min_epoch_steps=4", *flags) == 0
        losses.append(metrics(tmp_path / "run")["training_loss"])
    assert losses[0] == pytest.approx(losses[1], rel=0.02)


def test_the_second_stage_names_the_missing_step_and_then_holds_its_proposer(
    train, tmp_path, capfd
):
    assert train(config="two_stage_genia.jsonnet") == 1
    assert "allennlp train training_config/proposer_genia.jsonnet" in capfd.readouterr().err
    learn = ["--set=min_epoch_steps=40", "--set=learning_rate=0.01", "--set=pieces_per_sentence=99"]
    assert train("-s", "runs/proposer_genia", *learn, config="proposer_genia.jsonnet") == 0
    assert train(config="two_stage_genia.jsonnet") == 0
    recall = metrics(tmp_path / "runs/proposer_genia")["validation_proposal_recall"]
    assert metrics(tmp_path / "run")["validation_proposal_recall"] == recall > 0.5

    text = "The Bank of China opened."
    regions = span_ner.load("runs/proposer_genia").tag(text).entities
    shutil.rmtree(tmp_path / "runs")
    entities = span_ner.load("run/model.tar.gz").tag(text, threshold=0).entities
    assert [e.key[:2] for e in entities] == [region.key[:2] for region in regions] != []


@pytest.mark.parametrize("name", ["biaffine", "two_stage"])
def test_training_continues_from_a_model_with_a_new_label(train, trained, name, tmp_path):
    record = {"text": "A boat sank.", "entities": [{"start": 0, "end": 6, "label": "AAA"}]}
    (tmp_path / "new.jsonl").write_text(json.dumps(record))
    flags = [f"--set=continue_from={trained(name) / 'model.tar.gz'}", "--set=train_data=new.jsonl"]
    assert train(*flags, config=f"cpu/{name}_genia.jsonnet") == 0
    tagger = span_ner.load("run/model.tar.gz")
    assert tagger.labels == [*span_ner.load(trained(name)).labels, "AAA"]
    assert metrics(tmp_path / "run")["validation_f1"] > 0.8  # one step has not undone the old


def test_continuing_from_another_architecture_is_refused(train, trained, capfd):
    assert train(f"--set=continue_from={trained('two_stage')}") == 1
    assert "a two_stage model" in capfd.readouterr().err


def test_a_run_stopped_after_its_last_checkpoint_recovers_with_all_its_metrics(train, tmp_path):
    assert train("--set", "epochs=2") == 0
    whole = metrics(tmp_path / "run")
    for name in ("metrics.json", "model.tar.gz"):
        (tmp_path / "run" / name).unlink()
    assert train("--set", "epochs=2", "--recover") == 0
    recovered = metrics(tmp_path / "run")
    for clock in ("training_hours", "training_cpu_hours"):  # these go on counting
        assert min(recovered.pop(clock), whole.pop(clock)) > 0
    assert recovered == whole
