"""All that goes into a run beside its config, known by content. Imports no torch."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from span_ner.common.files import sha256_of
from span_ner.corpora.held_out import held_out_names, read_without_held_out
from span_ner.corpora.sources import find_source
from span_ner.document import Document
from span_ner.formats import Notes
from span_ner.storage.hub import find_model
from span_ner.storage.model_files import model_files
from span_ner.storage.stock_transformers import Config, passage_readers, section

# The keys under which a model's or a reader's parts name a file or a folder to load.
_LOADED_KEYS = {
    "encoder": "the encoder",
    "model_name": "the encoder",
    "path": "the word vectors",
    "pretrained_file": "the word vectors",
    "weights_file_path": "the initial weights",
    "override_weights_file": "the initial weights",
}


def fingerprint(config: Config, known: dict[str, str] | None = None) -> str:
    """One digest of all the `input_digests`."""
    return _digest(sorted(input_digests(config, known).items()))


def input_digests(config: Config, known: dict[str, str] | None = None) -> dict[str, str]:
    """Each input of a config, such as "the dev data" -> a digest of its content.

    Data is digested as it is read, which covers the files that a reader finds by itself or that
    `read_options` name. An encoder on the Hub is known by its name, in the config. `known`
    remembers digests from one call to the next.
    """
    return _digests(chain(_data(config), _models(config)), {} if known is None else known)


def data_digests(config: Config) -> dict[str, str]:
    """Those of the `input_digests` that are of data."""
    return _digests(_data(config), {})


def _digests(inputs: Iterable[tuple[str, partial[str]]], known: dict[str, str]) -> dict[str, str]:
    digests: dict[str, list[str]] = {}
    for role, digest in inputs:
        key = repr((digest.func.__name__, digest.args))
        if key not in known:
            known[key] = digest()
        digests.setdefault(role, []).append(known[key])
    return {role: _digest(each) for role, each in digests.items()}


def named_values(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a config, with the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for inner_key, inner in sorted(value.items()):
            yield from named_values(inner, inner_key)
    elif isinstance(value, list):
        for inner in value:
            yield from named_values(inner, key)


def _data(config: Config) -> Iterator[tuple[str, partial[str]]]:
    loader, reader = section(config, "data_loader"), section(config, "dataset_reader")
    dev_reader = section(config, "validation_dataset_reader") or reader
    splits = [
        ("the training data", "train_data_path", reader, held_out_names(config)),
        ("the dev data", "validation_data_path", dev_reader, []),
    ]
    if config.get("evaluate_on_test"):
        splits.append(("the test data", "test_data_path", dev_reader, []))
    for role, key, own, held_out in splits:
        names = [name for _, name in named_values(config.get(key))]
        if names and own.get("type") == "span_ner":
            how = own.get("format"), own.get("read_options")
            yield role, partial(_of_documents, names, *how, held_out)
        else:  # a reader of AllenNLP's, or a wrapping one, takes its path in its own way
            yield from ((role, partial(_of_files, name)) for name in names)
    if names := [name for _, name in named_values(loader.get("unlabelled_data"))]:
        options = section(loader, "unlabelled_options") | {"texts_only": True}
        yield "the unlabelled data", partial(_of_documents, names, None, options, [])


def _models(config: Config) -> Iterator[tuple[str, partial[str]]]:
    loader = section(config, "data_loader")
    initial = section(config, "initial_model").get("archive") or config.get("initial_model")
    earlier = [initial, loader.get("earlier_model")]
    models = {
        "the teacher": loader.get("teachers"),
        "the model that it continues from": earlier,
        "the proposer": section(config, "model", "proposer").get("archive"),
    }
    for role, names in models.items():
        for _, name in named_values(names):
            yield role, partial(_of_model, name)
    for key, name in sorted(set(named_values([config.get("model"), *passage_readers(config)]))):
        if key in _LOADED_KEYS and os.path.exists(path := os.path.expanduser(name)):
            yield _LOADED_KEYS[key], partial(_of_files, path, False)


def _of_documents(
    names: list[str], format: str | None, options: Config | None, held_out: list[str]
) -> str:
    sources = [find_source(name, format, options) for name in names]
    if not all(source.path.is_file() or source.path.is_dir() for source in sources):
        return "a pipe"  # which can be read only once
    notes = Notes(quiet=True)
    contents: Iterable[Iterable[Document]] = (source.read(notes) for source in sources)
    if held_out:
        contents = read_without_held_out(sources, held_out, format, options, notes).documents
    return _digest(map(_content, chain.from_iterable(contents)))


def _content(document: Document) -> list[Any]:
    """What training sees of a document. Stopped runs hold digests of this, so keep its form."""
    return [
        document.text,
        [sentence.words for sentence in document.sentences or ()],
        [entity.key for entity in document.entities],
        document.annotated_labels,
        document.line_breaks,
        document.is_incomplete,
    ]


def _of_model(name: str) -> str:
    return _digest(map(sha256_of, model_files(find_model(name))))


def _of_files(name: str, deep: bool = True) -> str:
    path = Path(name)
    files = sorted(path.glob("**/[!.]*" if deep else "[!.]*")) if path.is_dir() else [path]
    return _digest(sha256_of(file) for file in files if os.path.isfile(file))


def _digest(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value).encode() + b"\n")
    return digest.hexdigest()
