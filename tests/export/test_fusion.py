import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import span_ner
from span_ner.commands.main import main
from span_ner.export.check_texts import check_documents
from span_ner.export.fusion import multiply_before_padding, replace_nodes


def operators(folder):
    return [node.op_type for node in onnx.load(folder / "encoder.onnx").graph.node]


def test_fused_int8_attention_scores_as_the_separate_nodes_do(
    trained, exported, tmp_path, monkeypatch
):
    folders = exported("biaffine", "--int8"), tmp_path / "apart"
    monkeypatch.setattr("span_ner.export.contents.MAX_FUSED_PIECES", 0)
    assert main(["export", str(trained("biaffine")), str(tmp_path / "apart"), "--int8"]) == 0
    assert [operators(folder).count("QAttention") for folder in folders] == [2, 0]
    assert [operators(folder).count("MultiHeadAttention") for folder in folders] == [0, 2]
    fused, apart = (
        {
            (index, entity.key): entity.score
            for index, document in enumerate(span_ner.load(folder).pipe(check_documents()))
            for entity in document.entities
        }
        for folder in folders
    )
    assert len(apart) > 20
    assert fused == pytest.approx(apart, abs=0.02)


def test_layers_on_single_words_move_ahead_of_the_padding_and_give_the_same():
    random = np.random.default_rng(0)
    shapes = {"weights": (4, 2), "bias": (2,), "by_position": (2, 2)}
    weights = {name: random.normal(size=shape).astype("float32") for name, shape in shapes.items()}
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["vectors", "word_indices"], ["padded"]),
            helper.make_node("MatMul", ["padded", "weights"], ["product"]),
            helper.make_node("Add", ["bias", "product"], ["sum"]),
            helper.make_node("Gelu", ["sum"], ["hidden"]),
            helper.make_node("MatMul", ["by_position", "hidden"], ["mixed"]),
            helper.make_node("Add", ["hidden", "by_position"], ["placed"]),
            helper.make_node("Add", ["mixed", "placed"], ["output"]),
        ],
        "example",
        [
            helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [None, 4]),
            helper.make_tensor_value_info("word_indices", TensorProto.INT64, [None, None]),
        ],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    vectors = random.normal(size=(3, 4)).astype("float32")
    inputs = {"vectors": vectors, "word_indices": np.array([[0, 1], [2, 0]])}

    def output():
        return onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]

    before = output()
    assert multiply_before_padding(model) == [node.output[0] for node in model.graph.node[:3]]
    found = [node.op_type for node in model.graph.node]
    assert found == ["MatMul", "Add", "Gelu", "Gather", "MatMul", "Add", "Add"]
    np.testing.assert_allclose(output(), before, atol=1e-6)


def test_a_value_that_only_a_branch_reads_is_kept():
    branch = helper.make_graph([helper.make_node("Neg", ["read"], ["inner"])], "branch", [], [])
    nodes = [
        helper.make_node("Abs", ["input"], ["read"]),
        helper.make_node("Exp", ["input"], ["unread"]),
        helper.make_node("If", ["input"], ["output"], then_branch=branch, else_branch=branch),
    ]
    graph = helper.make_graph([], "example", [], [helper.make_empty_tensor_value_info("output")])
    replace_nodes(graph, nodes)
    assert [node.op_type for node in graph.node] == ["Abs", "If"]
