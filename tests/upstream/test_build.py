"""The build, on two made-up wheels that pip finds in a local folder."""

import hashlib
import zipfile

import pytest

from upstream import fetch
from upstream.build import PATCHED, build
from upstream.patching import BuildError, Edit, Replace


def edit_to(value):
    return [Edit("The answer is wrong.", Replace("allennlp/__init__.py", "41", value))]


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    folder = tmp_path / "index"
    folder.mkdir()
    for package in list(fetch.SHA256):
        release = f"{package}-{fetch.VERSION}"
        path = folder / f"{release}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{package}/__init__.py", "answer = 41\n")
            wheel.writestr(f"{release}.dist-info/LICENSE", "Terms")
            wheel.writestr(f"{release}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
            metadata = f"Metadata-Version: 2.1\nName: {package}\nVersion: {fetch.VERSION}\n"
            wheel.writestr(f"{release}.dist-info/METADATA", metadata)
        monkeypatch.setitem(fetch.SHA256, package, hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


def test_result_holds_the_edit_the_licence_and_the_notice(tmp_path, wheels):
    package = build(tmp_path / "patched", wheels, edit_to("42")) / "allennlp"
    assert (package / "__init__.py").read_text().startswith("answer = 42\n")
    assert (package / "LICENSE").read_text() == "Terms"
    assert "The answer is wrong.\n    allennlp/__init__.py" in (package / "NOTICE").read_text()


def test_folder_is_rebuilt_only_when_stale_or_damaged(tmp_path, wheels):
    target = build(tmp_path / "patched", wheels, edit_to("42"))
    module = target / "allennlp" / "__init__.py"
    inode = module.stat().st_ino
    build(target, wheels, edit_to("42"))
    assert module.stat().st_ino == inode
    build(target, wheels, edit_to("43"))
    assert "43" in module.read_text()
    module.unlink()
    build(target, wheels, edit_to("43"))
    assert "43" in module.read_text()


def test_failed_build_leaves_the_last_good_one(tmp_path, wheels):
    target = build(tmp_path / "patched", wheels, edit_to("42"))
    with pytest.raises(BuildError, match="invalid Python"):
        build(target, wheels, edit_to("("))
    assert "42" in (target / "allennlp" / "__init__.py").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"index", "patched"}


def test_damaged_wheel_is_downloaded_again(tmp_path, wheels):
    original = fetch.fetch_wheel("allennlp", wheels)
    (tmp_path / original.name).write_bytes(b"half")
    assert fetch.fetch_wheel("allennlp", tmp_path).read_bytes() == original.read_bytes()


def test_wheel_with_another_hash_is_refused(tmp_path, wheels, monkeypatch):
    monkeypatch.setitem(fetch.SHA256, "allennlp", "0" * 64)
    with pytest.raises(BuildError, match="not the official one"):
        fetch.fetch_wheel("allennlp", tmp_path / "wheels")
    assert list((tmp_path / "wheels").iterdir()) == []


def test_where_pip_finds_no_wheel_the_error_says_how_to_supply_it(tmp_path, wheels, monkeypatch):
    monkeypatch.delenv("PIP_FIND_LINKS")
    with pytest.raises(BuildError, match=r"(?s)command line or to uv.*SPAN_NER_WHEELS"):
        fetch.fetch_wheel("allennlp", tmp_path / "wheels")
    monkeypatch.setenv("SPAN_NER_WHEELS", str(wheels))
    assert (build(tmp_path / "patched", tmp_path / "wheels", []) / "allennlp").is_dir()


def test_the_patched_allennlp_knows_nothing_of_span_ner():
    sources = list(PATCHED.rglob("*.py"))
    assert sources and [path for path in sources if b"span_ner" in path.read_bytes()] == []
