"""What users would train otherwise: a transformers token classifier, with BIO tags.

It follows transformers' own example: a sentence an input, a word's tag on its first piece, AdamW at
5e-5 with linear warm-up and decay, and the epoch that is best on dev. Where many entities end
inside a word, as in Korean, every piece is tagged. It learns the outermost of nested entities.
"""

import copy
import math
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from more_itertools import chunked
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

from span_ner.document import Document, Entity, outermost
from span_ner.formats.shared.tags import spans_from_tags
from span_ner.processing.segmentation import sentences_of
from span_ner.processing.words import NEWEST_WORD_RULES
from span_ner.scoring import score_documents

LEAST_EPOCHS, BATCH_SENTENCES, LEARNING_RATE, WARMUP = 4, 16, 5e-5, 0.1
MAX_PIECES = 256  # a longer sentence is cut into several inputs
INSIDE_WORDS = 0.05  # if more of the entities have an edge inside a word, pieces are tagged
TIMED_STEPS = 10
UNTAGGED = -100


@dataclass
class Input:
    document: int
    ids: list[int]
    units: list[tuple[int, int, int]]  # what is tagged: its first piece, and its start and end


class TokenClassifier:
    def __init__(self, encoder: str, train: list[Document]) -> None:
        self.encoder, self.train = encoder, train
        self.tokenizer = AutoTokenizer.from_pretrained(encoder)
        labels = sorted({entity.label for document in train for entity in document.entities})
        self.tags = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
        self.by_piece = False
        self.by_piece = self._share_inside_words() > INSIDE_WORDS
        self.bf16 = torch.cpu._is_avx512_bf16_supported()  # as span_ner trains

    def fit(self, dev: list[Document], least_seconds: float) -> int:
        """Train for at least that CPU time, and give the number of epochs."""
        inputs = list(self._inputs(self.train))
        batches = list(chunked(sorted(inputs, key=lambda each: len(each.ids)), BATCH_SENTENCES))
        generator = random.Random(1)
        trial = generator.choices(batches, k=TIMED_STEPS)
        self._start(len(trial))
        self._train_on(trial[:1])
        began = time.process_time()
        self._train_on(trial)
        epoch_seconds = (time.process_time() - began) * len(batches) / len(trial)
        epochs = max(LEAST_EPOCHS, math.ceil(least_seconds / epoch_seconds))

        self._start(epochs * len(batches))
        best_f1, best_weights = -1.0, {}
        for _ in range(epochs):
            inputs.sort(key=lambda each: len(each.ids) * generator.uniform(0.8, 1.2))
            batches = list(chunked(inputs, BATCH_SENTENCES))
            self._train_on(generator.sample(batches, len(batches)))
            if (f1 := self.f1(dev)) > best_f1:
                best_f1, best_weights = f1, copy.deepcopy(self.model.state_dict())
        self.model.load_state_dict(best_weights)
        return epochs

    def f1(self, documents: list[Document]) -> float:
        found: list[list[Entity]] = [[] for _ in documents]
        inputs = sorted(self._inputs(documents), key=lambda each: len(each.ids))
        self.model.eval()
        for batch in chunked(inputs, BATCH_SENTENCES):
            with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=self.bf16):
                best = self.model(**self._padded(batch)).logits.argmax(dim=-1).tolist()
            for each, row in zip(batch, best, strict=True):
                tags = [self.tags[row[piece]] for piece, _, _ in each.units]
                found[each.document] += [
                    Entity(each.units[start][1], each.units[end - 1][2], label)
                    for start, end, label in spans_from_tags(tags)
                ]
        predicted = [replace(d, entities=e) for d, e in zip(documents, found, strict=True)]
        return score_documents(documents, predicted).micro.f1

    def _start(self, steps: int) -> None:
        torch.manual_seed(1)
        self.model = AutoModelForTokenClassification.from_pretrained(
            self.encoder, num_labels=len(self.tags)
        )
        self.optimizer = torch.optim.AdamW(self.model.parameters(), LEARNING_RATE, fused=True)
        self.schedule = get_linear_schedule_with_warmup(self.optimizer, int(WARMUP * steps), steps)

    def _train_on(self, batches: Sequence[list[Input]]) -> None:
        self.model.train()
        for batch in batches:
            tensors = self._padded(batch)
            labels = torch.full_like(tensors["input_ids"], UNTAGGED)
            for row, each in enumerate(batch):
                labels[row, [piece for piece, _, _ in each.units]] = torch.tensor(self._gold(each))
            with torch.autocast("cpu", torch.bfloat16, enabled=self.bf16):
                loss = self.model(**tensors, labels=labels).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            self.optimizer.step()
            self.schedule.step()
            self.optimizer.zero_grad()

    def _gold(self, each: Input) -> list[int]:
        tags = ["O"] * len(each.units)
        for entity in outermost(self.train[each.document].entities):
            inside = [
                index
                for index, (_, start, end) in enumerate(each.units)
                if start < entity.end and entity.start < end
            ]
            for index in inside:
                tags[index] = f"{'B' if index == inside[0] else 'I'}-{entity.label}"
        return [self.tags.index(tag) for tag in tags]

    def _inputs(self, documents: list[Document]) -> Iterator[Input]:
        for number, document in enumerate(documents):
            for sentence in sentences_of(document, True, "auto", NEWEST_WORD_RULES):
                words = sentence.words
                encodings = self.tokenizer(
                    [document.text[start:end] for start, end in words],
                    is_split_into_words=True,
                    truncation=True,
                    max_length=MAX_PIECES,
                    return_overflowing_tokens=True,
                ).encodings
                for encoding in encodings:
                    units = []
                    for piece, word in enumerate(encoding.word_ids):
                        if word is not None and self.by_piece:
                            start, end = encoding.offsets[piece]
                            units.append((piece, words[word][0] + start, words[word][0] + end))
                        elif word is not None and encoding.word_ids[piece - 1] != word:
                            units.append((piece, *words[word]))
                    if units:
                        yield Input(number, encoding.ids, units)

    def _padded(self, batch: list[Input]) -> Any:
        return self.tokenizer.pad({"input_ids": [each.ids for each in batch]}, return_tensors="pt")

    def _share_inside_words(self) -> float:
        edges = {(i.document, e) for i in self._inputs(self.train) for u in i.units for e in u[1:]}
        entities = [(n, e) for n, document in enumerate(self.train) for e in document.entities]
        inside = sum(not {(n, e.start), (n, e.end)} <= edges for n, e in entities)
        return inside / len(entities)
