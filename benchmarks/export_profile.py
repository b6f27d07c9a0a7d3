"""Where an int8 export's time goes on one thread, and how near it is to its bare matrix products.

    python benchmarks/export_profile.py FOLDER [FOLDER ...]

The folders and the bare products take turns on each document, so a slow spell hits all alike.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import span_ner
from span_ner.common.devices import processor_name
from span_ner.common.tables import markdown_table
from span_ner.corpora.sources import find_source
from span_ner.errors import UserError
from span_ner.runtime.folder import ENCODER
from span_ner.runtime.sessions import import_extra

onnx, onnxruntime = import_extra("onnx"), import_extra("onnxruntime")

PRODUCTS = ("DynamicQuantizeMatMul", "QAttention")  # their second input is an int8 matrix
SHOWN_OPERATORS = 5


class BareProducts:
    """The encoder's int8 products alone: no rounding, scaling or bias, and weights in the cache."""

    def __init__(self, folder: Path) -> None:
        graph = onnx.load(folder / ENCODER, load_external_data=False).graph
        shapes = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
        self.counts = Counter(shapes[n.input[1]] for n in graph.node if n.op_type in PRODUCTS)
        if not self.counts:
            raise UserError(f"{folder} was not exported with --int8.")
        self.sessions = {shape: product_session(shape) for shape in self.counts}

    def seconds(self, pieces: int) -> float:
        total = 0.0
        for shape, count in self.counts.items():
            inputs = {"rows": np.ones((pieces, shape[0]), dtype=np.uint8)}
            run = self.sessions[shape].run
            total += count * min(timed(run, None, inputs) for _ in range(2))
        return total


def product_session(shape: tuple[int, ...]) -> Any:
    helper = onnx.helper
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "weights"], ["sums"])],
        "product",
        [helper.make_tensor_value_info("rows", onnx.TensorProto.UINT8, [None, shape[0]])],
        [helper.make_empty_tensor_value_info("sums")],
        [onnx.numpy_helper.from_array(np.ones(shape, dtype=np.int8), "weights")],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def timed(function: Callable[..., Any], *arguments: Any) -> float:
    started = time.thread_time()
    function(*arguments)
    return time.thread_time() - started


def time_shares(folder: Path, texts: list[str]) -> dict[str, float]:
    """The encoder's costliest operators, its others, the head, and what Python does."""
    make_options = onnxruntime.SessionOptions
    with tempfile.TemporaryDirectory() as scratch:

        def profiling() -> Any:
            options = make_options()
            options.enable_profiling = True
            options.profile_file_prefix = tempfile.mkdtemp(dir=scratch) + "/profile"
            return options

        with mock.patch.object(onnxruntime, "SessionOptions", profiling):
            tagger = span_ner.load(folder)
        list(tagger.pipe(texts))
        events = json.loads(Path(tagger.backend.encoder.session.end_profiling()).read_bytes())
        tagger.backend.head.session.end_profiling()
    operators: Counter[str] = Counter()
    for event in events:
        if event["cat"] == "Node":
            operators[event["args"]["op_name"]] += event["dur"]

    # The profiler slows small operators, so the graphs are timed again without it.
    encoder, head = graph_shares(folder, texts)
    shares = {n: encoder * t / operators.total() for n, t in operators.most_common(SHOWN_OPERATORS)}
    rest = encoder - sum(shares.values())
    return shares | {"the encoder's rest": rest, "the head": head, "Python": 1 - encoder - head}


def graph_shares(folder: Path, texts: list[str]) -> list[float]:
    tagger = span_ner.load(folder)
    seconds = dict.fromkeys(("encoder", "head"), 0.0)

    def counted(name: str, graph: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def run(arrays: Any) -> Any:
            started = time.thread_time()
            result = graph(arrays)
            seconds[name] += time.thread_time() - started
            return result

        return run

    for name in seconds:
        setattr(tagger.backend, name, counted(name, getattr(tagger.backend, name)))
    total = timed(list, tagger.pipe(texts))
    return [part / total for part in seconds.values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--data", default="corpus:conll2003/dev")
    parser.add_argument("--every", type=int, default=2, help="take every so many documents")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        texts = [document.text for document in find_source(args.data).read()][:: args.every]
        taggers = {folder: span_ner.load(folder) for folder in args.folders}
        products = {folder: BareProducts(folder) for folder in args.folders}
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

    whole, bare = dict.fromkeys(taggers, 0.0), dict.fromkeys(taggers, 0.0)
    for text in texts:
        for folder, tagger in taggers.items():
            whole[folder] += timed(tagger.tag, text)
            for passage in tagger.backend.builder.build(span_ner.Document(text)):
                bare[folder] += products[folder].seconds(len(passage.pieces.ids))

    words = sum(len(text.split()) for text in texts)
    rows = [["Folder", "Words a second", "Of the bare products' speed", "Shares of the time"]]
    for folder, seconds in whole.items():
        shares = ", ".join(f"{name} {s:.0%}" for name, s in time_shares(folder, texts).items())
        rows.append(
            [str(folder), f"{words / seconds:,.0f}", f"{bare[folder] / seconds:.2f}", shares]
        )
    print(f"{args.data}: {words:,} words. {processor_name()}, one thread.\n")
    print(markdown_table(rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
