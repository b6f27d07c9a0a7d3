"""Fills a folder with a token classifier's graph, tokenizer and manifest."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import nn

from span_ner.document import Document
from span_ner.export.attention import traceable_transformer
from span_ner.export.contents import TRACED_TEXTS, save_graph
from span_ner.export.graphs import Tensors
from span_ner.export.quantization import quantize, scale_by_piece
from span_ner.export.tracing import trace
from span_ner.predictors.classifier_backend import ClassifierBackend
from span_ner.processing.batching import piece_arrays
from span_ner.processing.thresholds import NO_THRESHOLD
from span_ner.runtime.folder import ENCODER, TOKENIZER, Manifest, write_manifest


class ClassifierGraph(nn.Module):
    """`piece_ids` with no padded piece -> `logits`, as (passages, pieces, tags)."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Tensors) -> Tensors:
        return {"logits": self.model(input_ids=inputs["piece_ids"]).logits}


class ClassifierContents:
    """Traces the model. Nothing is written until `write`."""

    def __init__(self, backend: ClassifierBackend) -> None:
        self.backend = backend
        passages = [backend.builder.build(Document(text))[0] for text in TRACED_TEXTS]
        inputs = {"piece_ids": torch.tensor(piece_arrays(passages)["piece_ids"])}
        with traceable_transformer(backend.model):
            self.graph, _ = trace(ClassifierGraph(backend.model), inputs)
        self.int8 = False

    def quantize(self) -> None:
        """The layer that gives the logits is tiny, and stays in fp32."""
        products = [node.output[0] for node in self.graph.graph.node if node.op_type == "MatMul"]
        outputs = {name for node in self.graph.graph.node for name in node.output}
        quantize(self.graph, only=outputs - {products[-1]})
        scale_by_piece(self.graph)
        self.int8 = True

    def write(self, folder: Path) -> None:
        backend = self.backend
        save_graph(self.graph, folder / ENCODER)
        backend.builder.encoder.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        manifest = Manifest(
            labels=backend.labels,
            clash=backend.clash,
            max_width=backend.max_width,
            threshold=NO_THRESHOLD,
            int8=self.int8,
            encoder_width=backend.model.config.hidden_size,
            passages=asdict(backend.builder.settings),
            word_inputs={},
            trained_flat=backend.trained_flat,
            tags=backend.scheme.tags,
        )
        write_manifest(folder, manifest)
