"""Finds a model's files, in an archive or a run folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from allennlp.models.archival import extracted_archive

from span_ner.assets import check_manifest
from span_ner.errors import ForeignModelError, UserError


@contextmanager
def opened(path: Path) -> Iterator[Path]:
    """A folder with the model's files, of a format version that can be read."""
    if not path.is_dir():
        with extracted_archive(path) as extracted, opened(Path(extracted)) as folder:
            yield folder
        return
    if not (path / "config.json").is_file():
        if not (path / "model.tar.gz").is_file():
            raise UserError("It is not a model: it has no config.json and no model.tar.gz.")
        with opened(path / "model.tar.gz") as folder:
            yield folder
        return
    config = json.loads((path / "config.json").read_bytes())
    if not (path / "assets").exists() and "span_ner" not in json.dumps(config):
        raise ForeignModelError("This is an AllenNLP model, but not one of span_ner's.")
    check_manifest(path)
    yield path
