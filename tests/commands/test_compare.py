import csv
import io
import json
import re
import shlex
import shutil
import statistics
from pathlib import Path

import pytest
from filelock import FileLock

from span_ner.commands.main import main
from span_ner.comparison import execution
from span_ner.comparison.run_scores import score_run
from span_ner.training.callbacks.progress import Progress
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

CONFIG = str(CONFIGS / "cpu" / "biaffine_genia.jsonnet")


@pytest.fixture
def compare(tmp_path, monkeypatch, tiny_flags, capsys):
    """flags -> the status, the table's rows, and standard error."""
    monkeypatch.chdir(tmp_path)

    def call(*flags):
        capsys.readouterr()
        status = main(["compare", CONFIG, *tiny_flags, "--format=csv", *flags])
        out, err = capsys.readouterr()
        table = out[max(out.find("config,"), 0) :]
        return status, list(csv.DictReader(io.StringIO(table))), err

    return call


@pytest.fixture
def started(monkeypatch):
    """Does the subprocesses' real work in this process, which is quicker, and lists it."""
    jobs = []

    def run_here(module, arguments, log):
        jobs.append("train" if module == "span_ner" else "score")
        if module != "span_ner":
            return score_run(**json.loads(arguments[0]))
        status = main(arguments)
        if status == 130:
            raise KeyboardInterrupt
        assert status == 0

    monkeypatch.setattr(execution, "run_module", run_here)
    return jobs


def folders():
    return sorted(path.parent for path in Path("runs/compare").glob("*/*/config.json"))


def test_a_run_that_dies_does_not_lose_the_other(compare, tmp_path):
    """In real processes. Both rows need the user's package."""
    (tmp_path / "my_parts.py").write_text(
        "import os\n"
        "from allennlp.modules import Seq2SeqEncoder\n"
        "from allennlp.modules.seq2seq_encoders import PassThroughEncoder\n"
        "@Seq2SeqEncoder.register('mine')\n"
        "class Mine(PassThroughEncoder):\n"
        "    def __init__(self, input_dim: int, dies: bool):\n"
        "        super().__init__(input_dim)\n"
        "        if dies:\n"
        "            os.kill(os.getpid(), 9)\n"
    )
    (tmp_path / "dies.libsonnet").write_text(
        "{model+: {encoder+: {contextualizer+: {dies: true}}}}"
    )
    flags = ["--set=contextualizer={type: 'mine', dies: false}", "--include-package=my_parts"]
    status, rows, err = compare("--with=dies.libsonnet", *flags, "--output-file=table.csv")

    assert status == 1
    assert [(row["seeds"], row["failed"], bool(row["test_f1"])) for row in rows] == [
        ("1", "0", True),
        ("0", "1", False),
    ]
    assert "cpu/biaffine_genia + dies, seed 1, failed:\n  It was killed by signal 9" in err
    assert "Training into" in Path(err.rpartition("Log: ")[2].strip()).read_text()
    assert list(csv.DictReader(io.StringIO(Path("table.csv").read_text()))) == rows


def test_the_table_is_the_score_of_the_kept_predictions(compare, started, capsys):
    flags = ["--seeds=2", "--set=min_epoch_steps=12", "--set=threshold=0.05"]
    status, [row], _ = compare(*flags)
    assert (status, row["seeds"], started) == (0, "2", ["train", "score"] * 2)
    for split in ("dev", "test"):
        values = []
        for folder in folders():
            main(["score", str(TINY_CORPUS), f"{folder}/{split}_predictions.jsonl", "--json"])
            values.append(100 * json.loads(capsys.readouterr().out)["f1"])
        assert values[0] != values[1]
        assert row[f"{split}_f1"] == f"{statistics.mean(values):.2f}"
        assert row[f"{split}_f1_std"] == f"{statistics.stdev(values):.2f}"
    assert float(row["training_words_per_second"]) > 0 < float(row["tagging_words_per_second"])

    assert compare(*flags)[:2] == (0, [row])
    assert len(started) == 4


def test_only_what_changed_is_done_again(compare, started):
    for name in ("train.jsonl", "test.jsonl"):
        shutil.copy(TINY_CORPUS, name)
    flags = ["--set=train_data=train.jsonl", "--set=test_data=test.jsonl"]
    compare(*flags)
    [first] = folders()
    archive = (first / "model.tar.gz").read_bytes()
    one_record = TINY_CORPUS.read_text().splitlines()[0]

    started.clear()
    Path("test.jsonl").write_text(one_record)
    compare(*flags)
    assert started == ["score"]
    assert json.loads((first / "scores.json").read_text())["test"]["documents"] == 1

    started.clear()
    Path("train.jsonl").write_text(one_record)
    compare(*flags)
    assert started == ["train", "score"] and len(folders()) == 2
    assert (first / "model.tar.gz").read_bytes() == archive


@pytest.mark.parametrize("field", ["continue_from", "teacher"])
def test_another_model_under_the_same_name_gives_another_run(compare, started, trained, field):
    shutil.copy(trained() / "model.tar.gz", "earlier.tar.gz")
    flags = [f"--set={field}=earlier.tar.gz", "--set=test_data=null"]
    assert compare(*flags)[0] == compare(*flags)[0] == 0
    [first] = folders()
    assert started == ["train", "score"]
    archive = (first / "model.tar.gz").read_bytes()
    Path("earlier.tar.gz").write_bytes(archive)
    assert compare(*flags)[0] == 0
    assert started == ["train", "score"] * 2 and len(folders()) == 2
    assert (first / "model.tar.gz").read_bytes() == archive


def test_the_table_does_not_replace_an_input(compare, started):
    shutil.copy(TINY_CORPUS, "test.jsonl")
    status, _, err = compare("--set=test_data=test.jsonl", "--output-file=test.jsonl")
    assert (status, started) == (1, []) and "test.jsonl" in err
    assert Path("test.jsonl").read_bytes() == TINY_CORPUS.read_bytes()


def test_an_interrupted_run_goes_on(compare, started, monkeypatch):
    epochs, on_epoch = [], Progress.on_epoch

    def interrupt_once(self, trainer, metrics, epoch, **kwargs):
        epochs.append(epoch)
        if epochs == [0, 1]:
            raise KeyboardInterrupt
        on_epoch(self, trainer, metrics, epoch, **kwargs)

    monkeypatch.setattr(Progress, "on_epoch", interrupt_once)
    assert compare("--set=epochs=3")[0] == 130
    status, [row], _ = compare("--set=epochs=3")
    assert (status, row["seeds"], len(folders())) == (0, "1", 1)
    assert epochs.count(0) == 1 and epochs[-1] == 2


def test_a_run_that_another_process_holds_is_put_off_and_not_repeated(
    compare, started, monkeypatch
):
    compare()
    [folder] = folders()
    other = FileLock(f"runs/compare/.locks/{folder.name.partition('-')[2]}")
    other.acquire()
    run_here = execution.run_module

    def finish_the_other_meanwhile(*arguments):
        other.release()
        return run_here(*arguments)

    monkeypatch.setattr(execution, "run_module", finish_the_other_meanwhile)
    status, rows, err = compare("--with=no_context")
    assert (status, [row["seeds"] for row in rows]) == (0, ["1", "1"])
    assert started == ["train", "score"] * 2
    assert err.index("no_context, seed 1: scoring") < err.index("waiting for the other")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--with=gru+no_contxt", "Did you mean no_context?"),
        ("--with=half_channels", "another architecture"),
        ("--set=epoch=2", "Did you mean epochs?"),
        ("--set=train_data=gone.jsonl", "gone.jsonl does not exist"),
        ("--set=test_data=gone.jsonl", "gone.jsonl does not exist"),
        ("--seeds=0", "1 or more"),
        ("--folds=1", "2 or more"),
        ("--folds=50", "50 folds need as many different documents"),
        ("--sweep=max_vectors=10,20", "max_vectors has no effect"),
        ("--cuda-device=gpu", "no device 'gpu'"),
        ("--output-file=.", "is a folder"),
    ],
)
def test_a_mistake_is_found_before_any_training(compare, started, flag, message):
    status, rows, err = compare(flag)
    assert (status, rows, started) == (1, [], [])
    assert message in err and not Path("runs").exists()


def test_each_fold_is_scored_by_a_model_that_never_saw_it(compare, started):
    status, rows, _ = compare("--folds=2", "--sweep=input_dropout=0.1,0.10")
    assert (status, [row["runs"] for row in rows], len(folders())) == (0, ["2", "2"], 2)
    assert [(row["test_f1_p"], row["test_f1_test"]) for row in rows] == [
        ("", ""),
        ("1", "paired t-test"),
    ]

    def texts(*files):
        return [
            json.loads(line)["text"] for f in files for line in Path(f).read_text().splitlines()
        ]

    scored = [texts(folder / "test_predictions.jsonl") for folder in folders()]
    assert sorted(scored[0] + scored[1]) == sorted(texts(TINY_CORPUS))
    for folder, others in zip(folders(), reversed(scored), strict=True):
        assert texts(*json.loads((folder / "config.json").read_text())["train_data_path"]) == others


def test_the_manuals_commands_give_the_papers_tables(
    started, tiny_encoder, tmp_path, monkeypatch, capsys
):
    """With one encoder and one corpus, many rows are the same, and share their runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPAN_NER_ENCODER", str(tiny_encoder()))
    section = (ROOT / "docs/compare.md").read_text().split("\n## ")[1]
    commands = re.findall(r"```sh\nallennlp (.*?)```", section.replace("\\\n", ""), re.DOTALL)
    sizes = []
    for command in commands:
        settings = ["corpus=sample", "train_data=corpus:sample/dev", "epochs=1", "batch_pieces=512"]
        if "biaffine" in command:
            monkeypatch.setenv("SPAN_NER_VECTORS", str(ROOT / "fixtures" / "tiny.vec"))
            settings += ["contextualizer={type: 'highway_bilstm', hidden_dim: 4, num_layers: 1}"]
        else:
            settings += ["max_width=2", "class_weights=[0.5,0.5]", "split_hyphens=false"]
        flags = ["--format=csv", *(f"--set={setting}" for setting in settings)]
        assert main([*shlex.split(command), *flags]) == 0
        out = capsys.readouterr().out
        rows = list(csv.DictReader(io.StringIO(out[out.find("config,") :])))
        assert all(row["dev_f1"] and row["test_f1"] for row in rows)
        sizes.append(len(rows))
    assert sizes == [6, 4, 4, 6, 5]
    models = [json.loads((folder / "config.json").read_text())["model"] for folder in folders()]
    assert [model["type"] for model in models].count("region_proposer") == 4
    proposers = {model["proposer"]["archive"] for model in models if "proposer" in model}
    assert len(proposers) == 1 and "runs/compare/proposer_conll2003/" in proposers.pop()
