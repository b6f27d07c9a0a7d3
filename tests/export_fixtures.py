"""Exported folders that the tests of export and of the runtime share."""

import pytest

from span_ner.commands.main import main

_FOLDERS = {}


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    """A name in TINY_MODELS, and flags of `allennlp export` -> a folder. Copy it to change it."""

    def export(name="biaffine", *flags):
        if (name, flags) not in _FOLDERS:
            folder = tmp_path_factory.mktemp("exports") / name
            assert main(["export", str(trained(name) / "model.tar.gz"), str(folder), *flags]) == 0
            _FOLDERS[name, flags] = folder
        return _FOLDERS[name, flags]

    return export
