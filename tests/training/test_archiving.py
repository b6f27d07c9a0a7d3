import tarfile

import pytest

import span_ner
from span_ner.commands.main import main
from tests.paths import ROOT

TEXT = "The Bank of China opened in Kenya."


def assert_holds_no_path(run, *folders):
    with tarfile.open(run / "model.tar.gz") as archive:
        for member in archive:
            content = archive.extractfile(member).read()
            assert [f for f in (ROOT, *folders) if bytes(f) in content] == [], member.name
            assert member.uname == ""


@pytest.mark.parametrize("name", ["biaffine", "yu"])
def test_an_archive_holds_no_path_and_tags_as_its_run_does(trained, name, tmp_path_factory):
    run = trained(name)
    assert str(ROOT) in (run / "config.json").read_text()
    assert_holds_no_path(run, tmp_path_factory.getbasetemp())
    assert span_ner.load(run / "model.tar.gz").tag(TEXT) == span_ner.load(run).tag(TEXT)


def test_nor_does_one_with_a_proposer_and_an_earlier_model_or_its_export(
    tiny_flags, tmp_path, tmp_path_factory
):
    def train(config, folder, *settings):
        flags = ["-s", str(tmp_path / folder), *tiny_flags, *(f"--set={s}" for s in settings)]
        assert main(["train", f"{ROOT}/training_config/{config}.jsonnet", *flags]) == 0

    train("proposer_genia", "proposer")
    proposer = f"proposer_archive={tmp_path / 'proposer'}"
    train("two_stage_genia", "first", proposer)
    train("two_stage_genia", "second", proposer, f"continue_from={tmp_path / 'first'}")
    base = tmp_path_factory.getbasetemp()
    assert_holds_no_path(tmp_path / "second", base)
    assert main(["export", str(tmp_path / "second/model.tar.gz"), str(tmp_path / "export")]) == 0
    for file in (tmp_path / "export").iterdir():
        assert [f for f in (ROOT, base) if bytes(f) in file.read_bytes()] == [], file.name
