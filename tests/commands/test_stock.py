"""AllenNLP's own commands, on a config with no template and on a recipe."""

import json
import tarfile

import pytest

from span_ner.commands.main import main
from tests.handwritten import NAMES, handwritten, saved
from tests.paths import CONFIGS, TINY_CORPUS

DOCUMENTS = [json.loads(line) for line in TINY_CORPUS.read_text().splitlines()]


@pytest.fixture(params=[*NAMES, "recipe"])
def config(request, tiny_encoder, tiny_flags, tmp_path):
    """The arguments that name a config. The recipe's test data is missing, and it has no dev."""
    if request.param == "recipe":
        flags = ["--set=test_data=absent", "--set=dev_data=null", "--set=lone_fraction=0"]
        return [str(CONFIGS / "cpu/biaffine_genia.jsonnet"), *tiny_flags, *flags]
    return [saved(handwritten(request.param, tiny_encoder()), tmp_path)]


def test_count_instances_counts_passages_and_takes_overrides(config, capsys):
    assert main(["count-instances", *config, "-o", '{"dataset_reader.max_instances": 3}']) == 0
    assert "contains 3 instances" in capsys.readouterr().out


def test_build_vocab_writes_the_labels_and_training_reads_them(config, tmp_path, capsys):
    output = str(tmp_path / "vocabulary.tar.gz")
    assert main(["build-vocab", config[0], output, *config[1:]]) == 0
    with tarfile.open(output) as archive:
        labels = archive.extractfile("entity_labels.txt").read().decode().split()
    assert set(labels) == {entity["label"] for d in DOCUMENTS for entity in d["entities"]}
    assert main(["build-vocab", config[0], output, *config[1:]]) == 1
    assert "--force" in capsys.readouterr().err

    overrides = json.dumps({"vocabulary": {"type": "from_files", "directory": output}})
    assert main(["train", *config, "-s", str(tmp_path / "run"), "-o", overrides]) == 0
    assert (tmp_path / "run/vocabulary/entity_labels.txt").read_text().split() == labels


def test_find_lr_draws_its_curve(config, tmp_path, capsys):
    assert main(["find-lr", *config, "-s", str(tmp_path / "search"), "--num-batches=11"]) == 0
    assert (tmp_path / "search/lr-losses.png").read_bytes().startswith(b"\x89PNG")
    assert "lr-losses.png" in capsys.readouterr().out


def test_a_mistyped_command_lists_ours_and_allennlps(capsys):
    assert main(["convrt", "a", "b"]) == 2
    message = capsys.readouterr().err
    assert "Did you mean convert?" in message and "corpus-stats" in message and "find-lr" in message
