"""A graph in fp32 -> the same with int8 weights, right on any CPU."""

from collections import Counter
from collections.abc import Container

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from span_ner.common.int8 import MAX_WEIGHT, round_to_int8
from span_ner.export.fusion import replace_nodes

MAX_TABLE_VALUE = 127  # a table's rows are only looked up, never multiplied as integers
MIN_TABLE_ROWS = 4_096  # tables of positions and shapes are too small to matter


def quantize(model: onnx.ModelProto, only: Container[str] | None = None) -> None:
    """Turn a graph's large weights to int8, in place.

    Weights get a scale for each output. Activations are scaled when the graph runs.
    With `only`, just the nodes that have those outputs change.
    """
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:  # the exporter stores equal weights once
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    added: dict[str, TensorProto] = {}

    def rounded(name: str, axis: int, limit: int) -> list[str]:
        names = [f"{weights[name].name}.{kind}{axis}" for kind in ("int8", "scales")]
        if names[0] not in added:
            arrays = round_to_int8(numpy_helper.to_array(weights[name]), axis, limit)
            added.update(zip(names, map(numpy_helper.from_array, arrays, names), strict=True))
        return names

    uses = Counter(name for node in graph.node for name in node.input)
    products: dict[str, NodeProto] = {}  # by output, those that a bias may yet join
    nodes = []
    for node in graph.node:
        ranks = [_float_rank(weights.get(name)) for name in node.input]
        if only is not None and node.output[0] not in only:
            nodes.append(node)
        elif node.op_type == "MatMul" and ranks == [None, 2]:
            inputs = [node.input[0], *rounded(node.input[1], 0, MAX_WEIGHT)]
            product = helper.make_node(
                "DynamicQuantizeMatMul", inputs, node.output, node.name, domain="com.microsoft"
            )
            nodes.append(product)
            if uses[node.output[0]] == 1:
                products[node.output[0]] = product
        elif node.op_type == "Add" and 1 in ranks and node.input[1 - ranks.index(1)] in products:
            product = products[node.input[1 - ranks.index(1)]]
            product.input.extend(["", weights[node.input[ranks.index(1)]].name])
            product.output[0] = node.output[0]
        elif _is_table_lookup(node, weights):
            nodes += _lookup(node, *rounded(node.input[0], 1, MAX_TABLE_VALUE))
        else:
            nodes.append(node)

    graph.initializer.extend(added.values())
    replace_nodes(graph, nodes)


def scale_by_piece(model: onnx.ModelProto) -> None:
    """Make a quantised graph round each word piece's vector to its own range, in place.

    That costs a quarter more than one range for the run, but passages can then share a run and
    still score as they do alone. One short sentence is too little work for loading the weights.
    """
    constants = {
        "by_piece.axis": np.array([-1]),
        "by_piece.least": np.array(1e-20, np.float32),
        "by_piece.step": np.array(1 / 127, np.float32),
        "by_piece.zero": np.array(128, np.uint8),
    }
    axis, least, step, zero = constants
    nodes: list[NodeProto] = []
    rounded: set[str] = set()  # query, key and value have one input

    def add(operator: str, inputs: list[str], output: str, domain: str | None = None) -> str:
        nodes.append(helper.make_node(operator, inputs, [output], domain=domain))
        return output

    for node in model.graph.node:
        if node.op_type != "DynamicQuantizeMatMul":
            nodes.append(node)
            continue
        (source, weights, scales), bias, output = node.input[:3], node.input[4:], node.output[0]
        size, values = f"{source}.size", f"{source}.uint8"
        if source not in rounded:
            rounded.add(source)
            high = add("ReduceMax", [source, axis], f"{source}.high")
            low = add("ReduceMin", [source, axis], f"{source}.low")
            add("Max", [high, add("Neg", [low], f"{source}.depth"), least], size)
            inverse = add("Reciprocal", [size], f"{source}.inverse")
            unit = add("Mul", [source, inverse], f"{source}.unit")  # from -1 to 1
            add("QuantizeLinear", [unit, step, zero], values)
        inputs = [values, weights, step, scales, zero]
        product = add("MatMulIntegerToFloat", inputs, f"{output}.product", "com.microsoft")
        scaled = add("Mul", [product, size], f"{output}.scaled" if bias else output)
        if bias:
            add("Add", [scaled, *bias], output)
    model.graph.initializer.extend(numpy_helper.from_array(a, n) for n, a in constants.items())
    replace_nodes(model.graph, nodes)


def _float_rank(tensor: TensorProto | None) -> int | None:
    return len(tensor.dims) if tensor and tensor.data_type == TensorProto.FLOAT else None


def _is_table_lookup(node: NodeProto, weights: dict[str, TensorProto]) -> bool:
    return (
        node.op_type == "Gather"
        and not any(attribute.i for attribute in node.attribute)
        and _float_rank(weights.get(node.input[0])) == 2
        and weights[node.input[0]].dims[0] >= MIN_TABLE_ROWS
    )


def _lookup(node: NodeProto, table: str, scales: str) -> list[NodeProto]:
    ids, output = node.input[1], node.output[0]
    return [
        helper.make_node("Gather", [table, ids], [f"{output}.int8"]),
        helper.make_node("Gather", [scales, ids], [f"{output}.scales"]),
        helper.make_node("Cast", [f"{output}.int8"], [f"{output}.float"], to=TensorProto.FLOAT),
        helper.make_node("Mul", [f"{output}.float", f"{output}.scales"], [output]),
    ]
