"""SpanMarker, in an environment of its own."""

import random
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import torch
from span_marker import SpanMarkerModel, Trainer

from tagging_parts.common import MAX_ENTITY_WORDS, Budget, LineSystem, Span, annotated_lines

MAX_LINE_PIECES = 192  # no sentence of CoNLL-2003 is cut
MARKERS = 32  # pairs beyond those that fit in the rest of MAX_LINE_PIECES
TRAINING_BATCH_PIECES = 1_024  # markers included
ENCODER_RATE, CLASSIFIER_RATE = 1e-4, 1e-3
BATCH_SAMPLES = 8


def trim_padding(model: SpanMarkerModel) -> None:
    """SpanMarker pads each sample to the greatest length. Pad only to the batch's longest."""
    collate = model.data_collator

    def trimmed(samples: Any) -> dict[str, torch.Tensor]:
        batch = collate(samples)
        length = int((batch["start_marker_indices"] + 2 * batch["num_marker_pairs"]).max())
        for name in ("input_ids", "position_ids"):
            batch[name] = batch[name][:, :length].contiguous()
        batch["attention_mask"] = batch["attention_mask"][:, :length, :length]
        if "labels" in batch:
            batch["labels"] = batch["labels"][:, : length // 2].contiguous()
        return batch

    model.data_collator = trimmed


def word_starts(line: str) -> list[int]:
    """Where each word starts, and where one after the last would."""
    return list(accumulate((len(word) + 1 for word in line.split(" ")), initial=0))


class SpanMarker(LineSystem):
    def __init__(self, model: str, dtype: str) -> None:
        self.model = SpanMarkerModel.from_pretrained(model).to(getattr(torch, dtype))
        # Probabilities in bf16 would tie, and they settle which of two overlapping spans stays.
        self.model.classifier.register_forward_hook(lambda _, __, logits: logits.float())
        trim_padding(self.model)

    def tag_lines(self, lines: list[str]) -> list[list[Span]]:
        found = self.model.predict([line.split(" ") for line in lines], batch_size=BATCH_SAMPLES)
        return [
            [(at[e["word_start_index"]], at[e["word_end_index"]] - 1, e["label"]) for e in entities]
            for at, entities in zip(map(word_starts, lines), found, strict=True)
        ]


def training_samples(
    model: SpanMarkerModel, lines: list[tuple[str, list[Span]]]
) -> list[dict[str, Any]]:
    """What SpanMarker's `Trainer` makes of the lines."""
    spans = []
    for line, entities in lines:
        at, classes = word_starts(line), model.config.label2id
        spans.append([(classes[name], at.index(i), at.index(j + 1)) for i, j, name in entities])
    columns = model.tokenizer({"tokens": [line.split(" ") for line, _ in lines], "ner_tags": spans})
    columns = Trainer.spread_sample(columns, MAX_LINE_PIECES, MARKERS)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def endless_batches(samples: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """Samples of like length together, in a new order each epoch."""

    def length(sample: dict[str, Any]) -> int:
        return len(sample["input_ids"]) + 2 * sample["num_spans"]

    while True:
        batches: list[list[dict[str, Any]]] = [[]]
        for sample in sorted(samples, key=lambda sample: length(sample) * random.uniform(1, 1.1)):
            if length(sample) * (len(batches[-1]) + 1) > TRAINING_BATCH_PIECES:
                batches.append([])
            batches[-1].append(sample)
        random.shuffle(batches)
        yield from batches


def train(
    texts: list[str],
    entities: list[list[Span]],
    folder: str,
    minutes: float,
    clock: str,
    encoder: str,
) -> dict[str, Any]:
    random.seed(0)
    torch.manual_seed(0)
    model = SpanMarkerModel.from_pretrained(
        encoder,
        labels=["O", *sorted({label for spans in entities for _, _, label in spans})],
        model_max_length=MAX_LINE_PIECES,
        marker_max_length=MARKERS,
        entity_max_length=MAX_ENTITY_WORDS,
        attn_implementation="eager",  # on a CPU, fused attention is much the slower backwards
    )
    trim_padding(model)
    samples = training_samples(model, annotated_lines(texts, entities))
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0  # dear on a CPU, and of no use in about one epoch
    rates = {model.encoder: ENCODER_RATE, model.classifier: CLASSIFIER_RATE}
    groups = [{"params": part.parameters(), "peak": rate} for part, rate in rates.items()]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)

    model.train()
    budget, seen = Budget(minutes, clock), 0
    for batch in endless_batches(samples):
        if budget.used >= 1:
            break
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            loss = model(**model.data_collator(batch)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * budget.rate_factor()
        optimizer.step()
        optimizer.zero_grad()
        budget.step(loss.item())
        seen += len(batch)
    model.save_pretrained(folder, safe_serialization=True)
    return {"encoder": encoder, "steps": budget.steps, "epochs": seen / len(samples)}
