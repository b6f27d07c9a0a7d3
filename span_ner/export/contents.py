"""Fills a folder with a model's graphs, tokenizer, word vectors and manifest."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch
from allennlp.data.token_indexers import TokenCharactersIndexer
from onnx.external_data_helper import set_external_data

from span_ner.dataset_readers.passage_reader import MAX_TOKEN_CHARACTERS
from span_ner.document import Document
from span_ner.export.attention import traceable_attention
from span_ner.export.fusion import MAX_FUSED_PIECES, fuse_int8_attention, multiply_before_padding
from span_ner.export.graphs import (
    EncoderGraph,
    HeadGraph,
    Tensors,
    all_models,
    own_threshold,
    token_embedders,
    word_input_name,
)
from span_ner.export.quantization import quantize
from span_ner.export.tracing import AXES, trace
from span_ner.modules.regions.span_extractors import RegionMaxExtractor
from span_ner.predictors.torch_backend import TorchBackend
from span_ner.processing.batching import piece_arrays, sentence_groups
from span_ner.processing.decoders import GreedyDecoder
from span_ner.processing.thresholds import NO_THRESHOLD
from span_ner.runtime.folder import ENCODER, HEAD, MULTI_LABEL, TOKENIZER, Manifest, write_manifest
from span_ner.runtime.word_inputs import VECTOR_FILES, CharacterIds

# Of unequal lengths, so that no two axes look alike to the exporter.
TRACED_TEXTS = ("Ana left Oslo.", "It was the Bank of Peru.", "No.")
MIN_EXTERNAL_BYTES = 65_536  # larger weights go in a file beside the graph, which is held to 2 GB


class Contents:
    """Traces the model. Nothing is written until `write`. `metrics` are their configs."""

    def __init__(self, backend: TorchBackend, metrics: Sequence[Any] = ()) -> None:
        self.backend = backend
        self.metrics = list(metrics)
        model, settings = backend.model, backend.builder.settings
        self.word_inputs: dict[str, dict[str, Any]] = {}
        self.vectors: dict[str, tuple[list[str], Any]] = {}  # the words, and their table
        passages = [backend.builder.build(Document(text))[0] for text in TRACED_TEXTS]
        inputs = {name: a for name, a in piece_arrays(passages).items() if name in AXES}
        for position, (key, embedder) in enumerate(token_embedders(model).items()):
            name = word_input_name(position)
            indexer: Any = backend.reader.token_indexers[key]
            self.word_inputs[name] = self._word_input(indexer)
            if isinstance(indexer, TokenCharactersIndexer):
                inputs[name] = CharacterIds(self.word_inputs[name])(passages)
            else:
                table: Any = embedder.table
                self.vectors[name] = list(indexer.rows), table
                inputs[name] = table[inputs["first_pieces"] * 0].astype("float32")

        with traceable_attention(all_models(model)):
            self.encoder, vectors = trace(EncoderGraph(model), _tensors(inputs))

        for each, _ in model.deciding_models():
            for module in each.modules():
                if isinstance(module, RegionMaxExtractor):
                    module.widest = min(each.max_width or settings.max_words, settings.max_words)
        head = HeadGraph(model)
        group = next(sentence_groups(passages))
        inputs = {"word_indices": group.word_indices, "mask": group.mask}
        self.head, _ = trace(head, vectors | _tensors(inputs) | {"threshold": torch.tensor(0.0)})
        self._word_products = multiply_before_padding(self.head)
        if model.may_repeat_spans:
            onnx.helper.set_model_props(self.head, {MULTI_LABEL: "true"})
        self.threshold = NO_THRESHOLD if model.earlier_models else own_threshold(model)
        self.int8 = False

    def quantize(self) -> None:
        quantize(self.encoder)
        quantize(self.head, only=self._word_products)
        passages = self.backend.builder.settings
        pieces = passages.passage_pieces + 2 * passages.margin
        if pieces <= MAX_FUSED_PIECES and not passages.fill_window:
            fuse_int8_attention(self.encoder)
        self.int8 = True

    def write(self, folder: Path) -> None:
        backend = self.backend
        save_graph(self.encoder, folder / ENCODER)
        save_graph(self.head, folder / HEAD)
        backend.builder.encoder.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        for name, (words, table) in self.vectors.items():
            (folder / name).mkdir(exist_ok=True)
            words_file, table_file = (folder / name / file for file in VECTOR_FILES)
            words_file.write_text(json.dumps(words))
            table.tofile(table_file)
        embedder: Any = backend.model.encoder.passage_embedder
        manifest = Manifest(
            labels=backend.labels,
            clash=backend.clash,
            max_width=backend.max_width,
            threshold=self.threshold,
            int8=self.int8,
            encoder_width=0 if embedder is None else embedder.transformer.config.hidden_size,
            passages=asdict(backend.builder.settings),
            word_inputs=self.word_inputs,
            decoder=None if type(backend.decoder) is GreedyDecoder else backend.decoder.config,
            metrics=self.metrics,
            trained_flat=backend.trained_flat,
        )
        write_manifest(folder, manifest)

    def _word_input(self, indexer: Any) -> dict[str, Any]:
        settings: dict[str, Any] = {"type": "vectors", "max_characters": MAX_TOKEN_CHARACTERS}
        if isinstance(indexer, TokenCharactersIndexer):
            vocabulary = self.backend.model.vocab
            ids = vocabulary.get_token_to_index_vocabulary(indexer._namespace)
            characters = {token: index for token, index in ids.items() if len(token) == 1}
            unknown = ids[vocabulary._oov_token]
            settings |= {"type": "characters", "ids": characters, "unknown": unknown}
        return settings


def _tensors(arrays: dict[str, Any]) -> Tensors:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def save_graph(model: onnx.ModelProto, path: Path) -> None:
    """Write a graph and its weights. Unlike `onnx.save`, it leaves `model` as it is."""
    saved = onnx.ModelProto()
    saved.CopyFrom(model)
    weights = path.with_suffix(".weights")
    with weights.open("wb") as file:
        for tensor in saved.graph.initializer:
            if len(data := tensor.raw_data) >= MIN_EXTERNAL_BYTES:
                file.write(bytes(-file.tell() % 4_096))  # a page's edge, to be memory-mapped
                set_external_data(tensor, weights.name, file.tell(), len(data))
                file.write(data)
                tensor.ClearField("raw_data")
    path.write_bytes(saved.SerializeToString())
