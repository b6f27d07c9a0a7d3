"""The token classification pipeline of transformers."""

import torch
import transformers

from tagging_parts.common import LineSystem, Span

BATCH_LINES = 32


class Pipeline(LineSystem):
    def __init__(self, model: str, dtype: str) -> None:
        self.pipeline = transformers.pipeline(
            "token-classification",
            model,
            device="cpu",
            dtype=getattr(torch, dtype),
            aggregation_strategy="first",  # a word takes the tag of its first piece, as in training
            stride=64,  # a line longer than the window is covered, not cut
        )

    def lengths(self, lines: list[str]) -> list[int]:
        return [len(ids) for ids in self.pipeline.tokenizer(lines)["input_ids"]]

    def tag_lines(self, lines: list[str]) -> list[list[Span]]:
        return [
            [(int(e["start"]), int(e["end"]), e["entity_group"]) for e in entities]
            for entities in self.pipeline(lines, batch_size=BATCH_LINES)
        ]


def download(model: str) -> dict[str, str]:
    Pipeline(model, "float32")
    return {"encoder": model}
