"""Rewrites of the traced graphs that save a CPU work."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, helper, numpy_helper

# ONNX Runtime's int8 attention keeps all heads' scores at once. For longer passages they leave the
# core's cache, and the separate nodes are the faster.
MAX_FUSED_PIECES = 192

# The operators that take each word by itself -> the ranks of the weights that they do so with.
_WORD_LAYERS = {"MatMul": [2], "Add": [1], "Gelu": []}


def multiply_before_padding(head: onnx.ModelProto) -> list[str]:
    """Move the layers on single words ahead of the words' gathering into padded sentences.

    Gives the outputs of the nodes that moved.
    """
    graph = head.graph
    ranks = {tensor.name: len(tensor.dims) for tensor in graph.initializer}
    inputs = {value.name for value in graph.input}
    unpadded = {  # (sentences, words, dim) -> the (words, dim) that it was gathered from
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Gather" and node.input[0] in inputs and node.input[1] == "word_indices"
    }
    nodes, moved = [], []
    for node in graph.node:
        nodes.append(node)
        weights = [ranks.get(name) for name in node.input if name not in unpadded]
        is_from_left = node.op_type == "MatMul" and node.input[0] in ranks  # it would mix the words
        if weights == _WORD_LAYERS.get(node.op_type) and not is_from_left:
            padded = node.output[0]
            node.input[:] = [unpadded.get(name, name) for name in node.input]
            node.output[0] = unpadded[padded] = f"{padded}.unpadded"
            nodes.append(helper.make_node("Gather", [node.output[0], "word_indices"], [padded]))
            moved.append(node.output[0])
    replace_nodes(graph, nodes)
    return moved


def fuse_int8_attention(encoder: onnx.ModelProto) -> None:
    """Make one node of each attention and the quantised products for its query, key and value."""
    graph = encoder.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    makers = {name: node for node in graph.node for name in node.output}

    def source(name: str) -> NodeProto:
        """The node that made a value, before it was split into heads and joined again."""
        node = makers[name]
        return source(node.input[0]) if node.op_type in ("Reshape", "Transpose") else node

    nodes = []
    for node in graph.node:
        products = list(map(source, node.input)) if _is_plain_attention(node) else []
        if not _are_biased_products_of_one_input(products):
            nodes.append(node)
            continue
        name = node.output[0]
        for part, position in (("weights", 1), ("scales", 2), ("bias", 4)):
            arrays = [numpy_helper.to_array(weights[p.input[position]]) for p in products]
            joined = np.concatenate(arrays, axis=-1)
            graph.initializer.append(numpy_helper.from_array(joined, f"{name}.{part}"))
        values, scale, zero = (f"{name}.{part}" for part in ("values", "scale", "zero"))
        rounding = helper.make_node(
            "DynamicQuantizeLinear", products[0].input[:1], [values, scale, zero]
        )
        inputs = [values, f"{name}.weights", f"{name}.bias", scale, f"{name}.scales", "", zero]
        attention = helper.make_node("QAttention", inputs, [name], domain="com.microsoft")
        attention.attribute.extend(node.attribute)
        nodes += [rounding, attention]
    replace_nodes(graph, nodes)


def replace_nodes(graph: GraphProto, nodes: Iterable[NodeProto]) -> None:
    """Give the graph those of `nodes` that its outputs need, and drop the unused weights."""
    needed = {value.name for value in graph.output}
    kept = []
    for node in reversed(list(nodes)):
        if not needed.isdisjoint(node.output):
            kept.append(node)
            needed.update(_names_read(node))
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]
    graph.ClearField("node")
    graph.node.extend(reversed(kept))


def _names_read(node: NodeProto) -> set[str]:
    """A node's inputs, with those that its branches take from outside."""
    inner = (child for attribute in node.attribute for child in attribute.g.node)
    return set(filter(None, node.input)).union(*map(_names_read, inner))


def _is_plain_attention(node: NodeProto) -> bool:
    return node.op_type == "MultiHeadAttention" and len(node.input) == 3


def _are_biased_products_of_one_input(nodes: list[NodeProto]) -> bool:
    are_products = all(n.op_type == "DynamicQuantizeMatMul" and len(n.input) == 5 for n in nodes)
    return are_products and len({node.input[0] for node in nodes}) == 1
