"""A model that gives its span probabilities for texts, and computes each only once."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import torch
from filelock import FileLock
from torch import nn

from span_ner.common.files import cache_folder, sha256_of
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.loading import load
from span_ner.modules.embedders.int8_layers import ROUNDING, Int8Layers, can_use_int8
from span_ner.modules.embedders.passage_embedders import TransformerEmbedder
from span_ner.predictors.classifier_backend import ClassifierBackend
from span_ner.predictors.torch_backend import TorchBackend
from span_ner.processing.batching import group_by_size
from span_ner.processing.passages import Passage
from span_ner.processing.soft_targets import SpanProbability
from span_ner.processing.supervision import REGION
from span_ner.storage.hub import find_model
from span_ner.storage.model_files import model_files
from span_ner.training.distillation.probabilities import TeacherBackend

LEAST_PROBABILITY = 0.01  # what is below it goes to "no entity"


class Teacher:
    """Any MODEL. Its answers are kept in an SQLite file in the cache, keyed by the passage.

    With `cpu_int8`, the transformers of a model on torch multiply in int8, if the CPU has AVX2.
    """

    def __init__(self, model: str, device: str | int | None = None, cpu_int8: bool = False) -> None:
        path = find_model(model)
        self.backend = backend = load(path, device).backend
        self.labels = backend.labels
        if self.labels == [REGION]:
            raise UserError(f"{model} is a proposer, which gives no labels, so it cannot teach.")
        self.nested = backend.clash != "flat" and not backend.trained_flat
        arithmetic: tuple[str | bool, ...] | None = None
        self._int8_layers = Int8Layers(nn.Identity())
        if isinstance(backend, TorchBackend | ClassifierBackend):
            in_int8 = cpu_int8 and backend.device.type == "cpu" and can_use_int8()
            if isinstance(backend, TorchBackend):
                self.backend = TeacherBackend(backend.model, backend.reader)
                arithmetic = backend.device.type, backend.model.cpu_bf16
                transformers = _transformers(backend.model)
            else:
                backend.cpu_bf16 = not in_int8 and torch.cpu._is_avx512_bf16_supported()
                arithmetic = backend.device.type, backend.cpu_bf16
                transformers = backend.model.base_model
            if in_int8:
                self._int8_layers = Int8Layers(transformers)
                arithmetic += (ROUNDING,)
        identity = [sha256_of(file) for file in model_files(path)], arithmetic, LEAST_PROBABILITY
        self.cache = cache_folder() / "teachers" / f"{_digest(identity).hex()}.sqlite"
        self.cache.parent.mkdir(parents=True, exist_ok=True)

    def spans(self, documents: Sequence[Document]) -> list[list[SpanProbability]]:
        """Each document's likely spans. What a call computes is stored whole, or not at all."""
        built = [self.backend.builder.build(document) for document in documents]
        answers = iter(self._recall([passage for passages in built for passage in passages]))
        return [[span for _ in passages for span in next(answers)] for passages in built]

    def _recall(self, passages: list[Passage]) -> list[list[SpanProbability]]:
        keys = [_digest((p.pieces, p.words, p.offsets, p.segments)) for p in passages]
        # The lock makes distributed workers wait for each other's answers.
        with FileLock(f"{self.cache}.lock"), closing(sqlite3.connect(self.cache)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, spans TEXT)")
            query = "SELECT key, spans FROM answers WHERE key = ?"
            known = dict(row for key in keys for row in db.execute(query, [key]))
            missing = [pair for pair in zip(keys, passages, strict=True) if pair[0] not in known]
            sizes = [len(passage.pieces.ids) for _, passage in missing]
            for batch in group_by_size(sizes, self.backend.batch_pieces):
                found = self._score([missing[index][1] for index in batch])
                known.update(zip((missing[index][0] for index in batch), found, strict=True))
            new = ((key, known[key]) for key, _ in missing)
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", new)
        return [list(map(tuple, json.loads(known[key]))) for key in keys]

    def _score(self, passages: list[Passage]) -> list[str]:
        with self._int8_layers.active():
            found = self.backend.score(passages, LEAST_PROBABILITY)
        return [
            json.dumps([(*p.characters(s.start, s.end), s.label, round(s.score, 4)) for s in spans])
            for p, spans in zip(passages, found, strict=True)
        ]


def _transformers(model: nn.Module) -> nn.Module:
    embedders = (module for module in model.modules() if isinstance(module, TransformerEmbedder))
    return nn.ModuleList(embedder.transformer for embedder in embedders)


def _digest(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()
