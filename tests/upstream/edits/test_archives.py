import fractions
import json
import pickle
import sys
import tarfile
import tempfile

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import TensorCache
from allennlp.models import Model, SimpleTagger, archive_model, load_archive
from allennlp.models.archival import extracted_archive


@pytest.fixture
def run(config, train):
    config["trainer"]["num_epochs"] = 1
    return train("run [1]")


def change_config(run, section, **fields):
    config = json.loads((run / "config.json").read_text())
    config[section].update(fields)
    (run / "config.json").write_text(json.dumps(config))


def test_included_folder_is_archived_whole_with_links_as_files(run, tmp_path):
    encoder = run / "assets" / "encoder"
    encoder.mkdir(parents=True)
    (tmp_path / "blob").write_text("pieces")
    (encoder / "symbolic").symlink_to(tmp_path / "blob")
    (encoder / ".hidden").hardlink_to(tmp_path / "blob")
    (encoder / "hard").hardlink_to(tmp_path / "blob")
    with extracted_archive(archive_model(run, include_in_archive=["assets"])) as folder:
        for name in ("symbolic", ".hidden", "hard"):
            with open(f"{folder}/assets/encoder/{name}") as stream:
                assert stream.read() == "pieces"


def test_archive_is_compressed_at_the_fastest_level(run):
    assert (run / "model.tar.gz").read_bytes()[8] == 4  # gzip's XFL flag


def test_failed_archiving_leaves_the_old_archive(run):
    before = (run / "model.tar.gz").read_bytes()
    (run / "assets").mkdir()
    (run / "assets" / "dangling").symlink_to(run / "absent")
    with pytest.raises(FileNotFoundError):
        archive_model(run, include_in_archive=["assets"])
    assert (run / "model.tar.gz").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../outside", tarfile.REGTYPE),
        ("vocabulary/../../outside", tarfile.DIRTYPE),
        ("{scratch}/outside", tarfile.REGTYPE),
        ("link", tarfile.SYMTYPE),
        ("link", tarfile.LNKTYPE),
        ("pipe", tarfile.FIFOTYPE),
    ],
)
def test_member_that_is_no_plain_file_inside_is_refused(tmp_path, monkeypatch, name, kind):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    member = tarfile.TarInfo(name.format(scratch=scratch))
    member.type, member.linkname = kind, "config.json"
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("config.json"))
        archive.addfile(member)
    with pytest.raises(ConfigurationError, match="is refused"):
        load_archive(tmp_path / "model.tar.gz")
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-100], lambda data: data[:-8] + bytes(8), lambda data: b"text"],
    ids=["cut short", "wrong checksum", "no archive"],
)
def test_damaged_archive_gets_a_clear_error(run, damage):
    path = run / "model.tar.gz"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ConfigurationError, match="not a whole model archive"):
        load_archive(path)


def test_config_is_not_run_as_jsonnet(run):
    (run / "config.json").rename(run / "other.json")
    (run / "config.json").write_text('import "other.json"')
    with pytest.raises(ConfigurationError, match="not plain JSON"):
        load_archive(run)


def test_only_overrides_can_trust_remote_code(run):
    change_config(run, "trainer", trust_remote_code=True)
    assert load_archive(run).config["trainer"]["trust_remote_code"] is False
    archive = load_archive(run, overrides='{"trainer.trust_remote_code": 1 < 2}')
    assert archive.config["trainer"]["trust_remote_code"] is True


@pytest.mark.parametrize("name", ["stranger.Reader", "fractions.Fraction"])
def test_type_imports_and_calls_nothing_foreign(run, tmp_path, monkeypatch, name):
    (tmp_path / "stranger.py").write_text("class Reader: pass")
    monkeypatch.syspath_prepend(tmp_path)
    change_config(run, "dataset_reader", type=name)
    with pytest.raises(ConfigurationError, match="--include-package"):
        load_archive(run)
    assert "stranger" not in sys.modules
    assert Model.by_name("fractions.Fraction") is fractions.Fraction  # as ever, outside an archive


def test_type_may_name_a_component_that_is_already_imported(run):
    change_config(run, "model", type="allennlp.models.simple_tagger.SimpleTagger")
    assert isinstance(load_archive(run).model, SimpleTagger)


def test_weights_hold_tensors_alone(run, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    torch.save({"weight": fractions.Fraction(1, 2)}, run / "weights.th")
    with pytest.raises(pickle.UnpicklingError):
        load_archive(run)


def test_tensor_cache_reads_what_it_wrote(tmp_path):
    cache = TensorCache(tmp_path / "tensors", map_size=1 << 20)
    cache["ones"] = torch.ones(2)
    cache.cache_cache.clear()
    assert cache["ones"].tolist() == [1.0, 1.0]
