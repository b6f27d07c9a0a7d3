import shutil

import pytest

from span_ner.comparison.rows import plan_rows
from span_ner.comparison.runs import RunPlanner
from span_ner.errors import UserError
from tests.paths import CONFIGS, TINY_CORPUS

BIAFFINE = str(CONFIGS / "cpu" / "biaffine_genia.jsonnet")
TWO_STAGE = str(CONFIGS / "cpu" / "two_stage_genia.jsonnet")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data" / "genia").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        shutil.copy(TINY_CORPUS, tmp_path / "data" / "genia" / f"{split}.jsonl")
    return tmp_path / "data" / "genia"


def runs(config=BIAFFINE, *settings, seeds=1):
    return RunPlanner().runs(plan_rows([config], [], settings)[0], seeds)


def test_an_ablation_is_used_where_it_fits(caplog):
    rows = plan_rows([BIAFFINE, TWO_STAGE, BIAFFINE], ["half_channels+gru", "no_bilstm"])
    assert [(row.name, row.changes_nothing) for row in rows] == [
        ("cpu/biaffine_genia", False),
        ("cpu/biaffine_genia + no_bilstm", True),
        ("cpu/two_stage_genia", False),
        ("cpu/two_stage_genia + half_channels + gru", False),
        ("cpu/two_stage_genia + no_bilstm", True),
    ]
    assert "half_channels+gru does not fit cpu/biaffine_genia" in caplog.text
    model = rows[3].config["model"]
    assert model["classifier"]["num_heads"] == 16
    assert model["encoder"]["contextualizer"]["type"] == "gru"


def test_configs_of_one_stem_get_their_own_names_and_folders(tmp_path):
    for epochs, name in enumerate("ab", start=1):
        (tmp_path / name).mkdir()
        text = f"(import 'cpu/biaffine_genia.jsonnet') + {{epochs:: {epochs}}}"
        (tmp_path / name / "mine.jsonnet").write_text(text)
    full = str(CONFIGS / "biaffine_genia.jsonnet")
    rows = plan_rows([full, BIAFFINE, "a/mine.jsonnet", "b/mine.jsonnet"])
    assert [RunPlanner().runs(row, 1)[0].folder(tmp_path).parent.name for row in rows] == [
        "biaffine_genia",
        "cpu_biaffine_genia",
        "a_mine_jsonnet",
        "b_mine_jsonnet",
    ]


def test_seeds_count_on_from_the_configs_own():
    three = runs(BIAFFINE, "seed=7", seeds=3)
    assert [run.config["pytorch_seed"] for run in three] == [7, 8, 9]
    assert len({run.fingerprint for run in three}) == 3
    assert three[1].fingerprint == runs(BIAFFINE, "seed=8")[0].fingerprint


def test_the_fingerprint_follows_the_config_and_the_data_but_not_the_device(data):
    first = runs()[0].fingerprint
    for device, named in (("1", "1"), ("mps", "mps"), ("auto", "auto")):
        [run] = runs(BIAFFINE, f"device={device}")
        assert (run.fingerprint, run.device) == (first, named)
    seen = [first, *(runs(BIAFFINE, s)[0].fingerprint for s in ("device=0,1", "epochs=99"))]
    for split in ("train", "dev"):
        (data / f"{split}.jsonl").write_text(TINY_CORPUS.read_text().replace("GPE", "LOC", 1))
        seen.append(runs()[0].fingerprint)
    assert len(set(seen)) == 5


def test_the_fingerprint_follows_the_proposer(tmp_path):
    arguments = str(CONFIGS / "two_stage_genia.jsonnet"), "proposer_archive=first.tar.gz"
    with pytest.raises(UserError, match="allennlp train training_config/proposer_genia"):
        runs(*arguments)
    seen = []
    for content in (b"one", b"two", b"one"):
        (tmp_path / "first.tar.gz").write_bytes(content)
        seen.append(runs(*arguments)[0].fingerprint)
    assert seen[0] == seen[2] != seen[1]


def test_only_held_out_annotated_data_is_scored(data, caplog):
    assert list(runs()[0].splits) == ["dev", "test"]
    assert list(runs(BIAFFINE, "train_on_dev=true")[0].splits) == ["test"]
    assert list(runs(BIAFFINE, "test_data=null")[0].splits) == ["dev"]
    (data / "test.jsonl").write_text('{"text": "Not annotated.", "entities": []}\n')
    assert list(runs()[0].splits) == ["dev"]
    (data / "test.jsonl").unlink()
    assert list(runs()[0].splits) == ["dev"]
    assert caplog.text.count("There will be no test scores") == 2


def test_sweeps_make_a_grid_of_every_row():
    sweeps = ["class_weights=[1, 2],[3, 4]", "epochs=5,6"]
    rows = plan_rows([TWO_STAGE], [], [], sweeps)
    assert rows[1].name == "cpu/two_stage_genia + class_weights=[1, 2] + epochs=6"
    assert [
        (row.config["model"]["proposer"]["class_weights"], row.config["trainer"]["num_epochs"])
        for row in rows
    ] == [([1, 2], 5), ([1, 2], 6), ([3, 4], 5), ([3, 4], 6)]


def test_a_proposer_is_trained_where_the_recipes_own_will_not_do(tmp_path):
    recipe = str(CONFIGS / "two_stage_genia.jsonnet")
    one, two = runs(recipe, seeds=2)
    assert one.proposer.fingerprint != two.proposer.fingerprint

    (tmp_path / "runs/proposer_genia").mkdir(parents=True)
    (tmp_path / "runs/proposer_genia/model.tar.gz").write_bytes(b"trained")
    plain, changed = plan_rows([recipe], ["max_width=3"])
    assert plain.proposer is None and changed.proposer["model"]["heads"]["max_width"] == 3
    for run in RunPlanner(folds=2).runs(plan_rows([recipe], cross_validated=True)[0], 1):
        assert run.proposer.config["train_data_path"] == run.config["train_data_path"]
        assert run.config["test_data_path"] not in run.config["train_data_path"]


@pytest.mark.parametrize("folds", [None, 2])
def test_the_fingerprint_follows_what_a_record_says_of_its_annotation(data, folds):
    def plan():
        return RunPlanner(folds).runs(plan_rows([BIAFFINE])[0], 1)[0]

    first = plan()
    for split in ("train", "test"):
        marked = TINY_CORPUS.read_text().replace('"text"', '"incomplete": true, "text"')
        (data / f"{split}.jsonl").write_text(marked)
    assert plan().fingerprint != first.fingerprint and plan().splits["test"] != first.splits["test"]
    assert first.inputs_have_changed() == (not folds)  # its folds are files of their own


def test_the_fingerprint_follows_the_code_of_an_included_package(tmp_path):
    (tmp_path / "own_parts").mkdir()
    seen = []
    for code in ("SIZE = 1", "SIZE = 2", "SIZE = 1"):
        (tmp_path / "own_parts" / "heads.py").write_text(code)
        planner = RunPlanner(include_package=["own_parts.heads"])
        seen.append(planner.runs(plan_rows([BIAFFINE])[0], 1)[0].fingerprint)
    assert seen[0] == seen[2] != seen[1]
