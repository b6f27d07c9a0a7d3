"""What a config trains on, for the decisions that depend on it."""

import glob
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from allennlp.common.file_utils import cached_path

from span_ner.corpora.sources import Source, find_source
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import Notes
from span_ner.storage.stock_transformers import Config, is_passage_reader, section
from span_ner.training.continuation import EarlierModel, earlier_model
from span_ner.training.distillation.teacher import Teacher

UNLABELLED_SAMPLE = 200  # documents of each source


class TrainingData:
    """The documents, the teachers and the earlier model, each loaded when it is first asked for."""

    def __init__(self, config: Config) -> None:
        self.archive, _ = earlier_model(config)
        self.loader = section(config, "data_loader")
        self.sources = list(_sources(config.get("dataset_reader"), config.get("train_data_path")))

    @property
    def is_piped(self) -> bool:
        """A pipe can be read only once, and training needs it."""
        return not all(source.path.is_file() or source.path.is_dir() for source in self.sources)

    @cached_property
    def documents(self) -> list[Document]:
        if self.is_piped:
            raise UserError(
                "continue_from and the fields that are auto need a look at the training data "
                "first, and a pipe can be read only once. Save the data to a file."
            )
        # The notes are dropped: the dataset reader reports the same.
        return [document for source in self.sources for document in source.read(Notes(quiet=True))]

    @cached_property
    def texts(self) -> list[str]:
        """Those of the documents, and the first of the unlabelled ones."""
        texts = [document.text for document in self.documents]
        options = section(self.loader, "unlabelled_options") | {"texts_only": True}
        for name in self.loader.get("unlabelled_data") or ():
            source = find_source(name, None, options)
            if source.path.is_file() or source.path.is_dir():
                first = islice(source.read(Notes(quiet=True)), UNLABELLED_SAMPLE)
                texts += [document.text for document in first]
        return texts

    @cached_property
    def earlier(self) -> EarlierModel | None:
        return EarlierModel.read(self.archive) if self.archive else None

    @cached_property
    def teachers(self) -> list[Teacher]:
        options = self.loader.get("teacher_device"), self.loader.get("teacher_int8", False)
        return [Teacher(name, *options) for name in self.loader.get("teachers") or ()]


def _sources(reader: Any, path: Any) -> Iterator[Source]:
    """What the `span_ner` readers in this one will read. A wrapping reader shares out its path."""
    reader = section(reader)
    if path is None:
        return
    if is_passage_reader(reader):
        for name in path if isinstance(path, list) else [path]:
            yield find_source(str(name), reader.get("format"), reader.get("read_options"))
    elif "base_reader" in reader:
        for shard in _shards(str(path)):
            yield from _sources(reader["base_reader"], shard)
    elif "readers" in reader:
        with suppress(ValueError, TypeError):  # AllenNLP explains what it takes
            path = json.loads(path)
        for name, inner in section(reader, "readers").items():
            yield from _sources(inner, section(path).get(name))


def _shards(path: str) -> list[str]:
    """As AllenNLP's `sharded` reader finds them: in a folder or an archive, or by a pattern."""
    try:
        folder = cached_path(path, extract_archive=True)
    except FileNotFoundError:
        return sorted(glob.glob(path))
    return sorted(map(str, Path(folder).glob("[!.]*"))) if os.path.isdir(folder) else []
