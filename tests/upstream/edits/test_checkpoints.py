import errno
import io
import os
import resource
import shutil

import pytest
import torch
from allennlp.common import saving
from allennlp.data import Vocabulary
from allennlp.models import load_archive


def archived_weights(run):
    return load_archive(run / "model.tar.gz").model.state_dict()


def snapshot_before_each_change(monkeypatch, run):
    """Copy `run` as `kill -9` would leave it just before each rename, link and removal."""
    snapshots = []

    def watch(name):
        operation = getattr(os, name)

        def watched(path, *args, **kwargs):
            if str(path).startswith(str(run)) and list(run.glob("model_state_*")):
                snapshots.append(shutil.copytree(run, run.with_name(f"killed{len(snapshots)}")))
            return operation(path, *args, **kwargs)

        monkeypatch.setattr(os, name, watched)

    for name in ("replace", "link", "remove"):
        watch(name)
    return snapshots


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({}, id="each epoch is the best"),
        pytest.param({"validation_metric": "+loss", "patience": 1}, id="the first is the best"),
        pytest.param({"moving_average": {"type": "exponential"}}, id="moving average"),
    ],
)
def test_run_killed_at_any_moment_recovers_to_the_same_model(
    config, train, monkeypatch, tmp_path, settings
):
    config["trainer"].update(settings, checkpointer={"keep_most_recent_by_count": 1})
    with monkeypatch.context() as patch:
        snapshots = snapshot_before_each_change(patch, tmp_path / "run")
        run = train()
    expected = archived_weights(run)
    epochs = {path.name for path in run.glob("metrics_epoch_*")}
    shutil.rmtree(run)
    assert len(snapshots) >= 9
    for snapshot in snapshots:
        train(snapshot.name, recover=True)
        torch.testing.assert_close(archived_weights(snapshot), expected, msg=snapshot.name)
        assert {path.name for path in snapshot.glob("metrics_epoch_*")} == epochs
        assert not list(snapshot.glob(".*.th.*.tmp"))


def test_scheduler_with_numpy_scalars_recovers(config, train):
    config["trainer"]["learning_rate_scheduler"] = {"type": "cosine", "t_initial": 5}
    run = train("run [1]")
    expected = archived_weights(run)
    (run / "model_state_e3_b0.th").unlink()
    (run / "metrics_epoch_0.json").unlink()
    train(run.name, recover=True)
    torch.testing.assert_close(archived_weights(run), expected)
    assert not (run / "metrics_epoch_0.json").exists()  # so it did not start afresh


def test_pruning_keeps_the_newest_checkpoints(config, train):
    config["data_loader"].update(batch_size=1, batches_per_epoch=10)
    checkpointer = {"save_every_num_batches": 1, "keep_most_recent_by_count": 9}
    checkpointer["save_completed_epochs"] = False
    config["trainer"].update(num_epochs=1, checkpointer=checkpointer)
    config["validation_data_loader"] = {"batch_size": 4}
    kept = {path.name for path in train().glob("model_state_*")}
    assert kept == {f"model_state_e0_b{batch}.th" for batch in range(2, 11)}


def test_full_disk_leaves_the_old_file_and_names_the_cause(tmp_path):
    path = tmp_path / "best.th"
    saving.save_state({"weight": torch.ones(1)}, path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(OSError, match="best.th") as error:
            saving.save_state({"weight": torch.zeros(100_000)}, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert error.value.errno == errno.EFBIG
    assert torch.load(path)["weight"].tolist() == [1.0]
    assert list(tmp_path.iterdir()) == [path]


def test_full_disk_during_recovery_damages_nothing(train, monkeypatch):
    run = train()

    def contents():
        files = (path for path in run.rglob("*") if path.is_file() and path.suffix != ".log")
        return {path: (path.stat().st_ino, path.read_bytes()) for path in files}

    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        train(recover=True)
    with pytest.raises(OSError, match="No space"):
        Vocabulary().save_to_files(run / "vocabulary")
    assert contents() == before


def test_best_weights_are_copied_where_there_are_no_hard_links(train, monkeypatch):
    def refuse(source, destination):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    run = train()
    assert (run / "best.th").read_bytes() == (run / "model_state_e3_b0.th").read_bytes()


def test_ctrl_c_while_torch_writes_is_an_interrupt_and_leaves_the_old_file(tmp_path, monkeypatch):
    class Interrupted(io.FileIO):
        def write(self, data):
            if len(data) > 10_000:
                raise KeyboardInterrupt
            return super().write(data)

    (tmp_path / "best.th").write_text("old")
    monkeypatch.setattr(saving, "open", Interrupted, raising=False)
    with pytest.raises(KeyboardInterrupt):
        saving.save_state({"weight": torch.ones(10_000)}, str(tmp_path / "best.th"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
