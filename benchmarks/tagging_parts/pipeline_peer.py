"""The token classification pipeline of transformers, on torch or on ONNX Runtime in int8."""

import os
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.modeling_outputs import TokenClassifierOutput

from span_ner.runtime.sessions import import_extra
from tagging_parts.common import LineSystem, Span, now

BATCH_SIZES = (1, 4, 8, 16, 32, 64)  # in lines; `tune` takes the fastest
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class CorpusWords(transformers.TokenClassificationPipeline):
    """Takes the corpus's words, which spaces part, as its words.

    The stock pipeline also parts them at punctuation, as in "7." and "U.S.", and then reads tags
    from pieces that training never tagged.
    """

    def gather_pre_entities(self, sentence: str, *args: Any, **kwargs: Any) -> list[dict]:
        pieces = super().gather_pre_entities(sentence, *args, **kwargs)
        for piece in pieces:
            piece["is_subword"] = piece["start"] > 0 and not sentence[piece["start"] - 1].isspace()
        return pieces


class Pipeline(LineSystem):
    """With `graph`, the pipeline's own steps run around that ONNX file."""

    def __init__(
        self, model: str, dtype: str = "float32", batch_lines: int = 32, graph: str | None = None
    ) -> None:
        self.batch_lines = batch_lines
        self.pipeline = transformers.pipeline(
            "token-classification",
            model,
            pipeline_class=CorpusWords,
            device="cpu",
            dtype=getattr(torch, dtype),
            aggregation_strategy="first",  # a word takes the tag of its first piece, as in training
            stride=64,  # a line longer than the window is covered, not cut
        )
        if graph:
            self.pipeline.model.base_model.to_empty(device="meta")  # frees the torch weights
            self.pipeline.model.forward = OnnxModel(graph)

    def lengths(self, lines: list[str]) -> list[int]:
        return [len(ids) for ids in self.pipeline.tokenizer(lines)["input_ids"]]

    def tag_lines(self, lines: list[str]) -> list[list[Span]]:
        return [
            [(int(e["start"]), int(e["end"]), e["entity_group"]) for e in entities]
            for entities in self.pipeline(lines, batch_size=self.batch_lines)
        ]


class OnnxModel:
    def __init__(self, graph: str) -> None:
        onnxruntime = import_extra("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
        # As for span_ner's own exports: on a CPU this fusion is slower than its parts.
        self.session = onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        torch.set_num_threads(1)  # idle torch threads would spin on the cores that it needs

    def __call__(self, **inputs: torch.Tensor) -> TokenClassifierOutput:
        (logits,) = self.session.run(None, {name: inputs[name].numpy() for name in INPUTS})
        return TokenClassifierOutput(logits=torch.from_numpy(logits))


class _Logits(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(INPUTS, inputs, strict=True))).logits


def export(model: str, graph: str) -> dict[str, str]:
    """Write the model in int8, by ONNX Runtime's own quantiser."""
    import_extra("onnxruntime")
    from onnxruntime.quantization import quantize_dynamic

    network = transformers.AutoModelForTokenClassification.from_pretrained(
        model, attn_implementation="eager"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    example = tokenizer(["Lisbon", "The mayor of Lisbon"], padding=True, return_tensors="pt")
    with tempfile.TemporaryDirectory() as folder:
        traced = str(Path(folder, "fp32.onnx"))
        torch.onnx.export(
            _Logits(network).eval(),
            tuple(example[name] for name in INPUTS),
            traced,
            input_names=INPUTS,
            output_names=["logits"],
            dynamic_axes={name: {0: "lines", 1: "pieces"} for name in [*INPUTS, "logits"]},
            opset_version=20,
            dynamo=False,
        )
        # Without VNNI, full-range weights saturate the 16-bit sums.
        has_vnni = "vnni" in Path("/proc/cpuinfo").read_text()
        quantize_dynamic(traced, graph, per_channel=True, reduce_range=not has_vnni)
    return {"encoder": model}


def tune(arguments: dict[str, str], texts: list[str], clock: str) -> dict[str, int]:
    """The batch size at which the pipeline tags these texts fastest."""
    system = Pipeline(**arguments)
    system.tag(system.ready(texts[:1]))
    ready, seconds = system.ready(texts), {}
    for system.batch_lines in BATCH_SIZES:
        started = now(clock)
        system.tag(ready)
        seconds[system.batch_lines] = now(clock) - started
    return {"batch_lines": min(seconds, key=seconds.__getitem__)}
