import json
import re

import pytest

from span_ner.commands.main import main
from span_ner.training.configs import load_config
from span_ner.training.inputs import fingerprint
from tests.paths import CONFIGS, TINY_CORPUS

RECORDS = [json.loads(line) for line in TINY_CORPUS.read_text().splitlines()]
CUSTOM = str(CONFIGS / "cpu/custom.jsonnet")


def write(path, *texts):
    path.write_text("".join(json.dumps({"text": text, "entities": []}) + "\n" for text in texts))
    return path


@pytest.fixture
def read(tiny_flags, capfd):
    """What a dry run says, and the number of entities that it would train on."""

    def run(*settings, config=CUSTOM):
        flags = [*tiny_flags, *(f"--set={setting}" for setting in settings)]
        assert main(["train", config, *flags, "--dry-run"]) == 0
        said = capfd.readouterr().err
        return said, int(re.search(r"words, (\d+) entities", said)[1])

    return run


def entities(records):
    return sum(len(record["entities"]) for record in records)


def test_copies_of_dev_and_test_are_left_out_except_in_a_papers_recipe(read, tmp_path):
    dev = write(tmp_path / "dev.jsonl", RECORDS[0]["text"], "Nothing like it.")
    test = write(tmp_path / "test.jsonl", f"Fwd: {RECORDS[1]['text']}")
    data = f"dev_data={dev}", f"test_data={test}"
    said, count = read(*data)
    assert count == entities(RECORDS[2:])
    assert said.count(f"Training leaves out 1 of {len(RECORDS)} documents") == 2
    assert read(*data, "drop_held_out=false")[1] == entities(RECORDS)
    assert read(*data, config=str(CONFIGS / "cpu/biaffine_genia.jsonnet"))[1] == entities(RECORDS)


def test_one_file_for_everything_is_trained_on_with_a_warning(read):
    said, count = read("test_data=absent.jsonl")
    assert count == entities(RECORDS) and said.count("is not held out") == 1


def test_test_data_is_in_the_fingerprint_only_by_what_it_keeps_out(tmp_path):
    test = write(tmp_path / "test.jsonl", "Nothing like it.")
    settings = [f"train_data={TINY_CORPUS}", "dev_data=null", f"test_data={test}"]
    config = load_config(CUSTOM, settings=settings)
    before = fingerprint(config)
    write(test, "Something else.")
    assert fingerprint(config) == before
    write(test, RECORDS[0]["text"])
    assert fingerprint(config) != before
