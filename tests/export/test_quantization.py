import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import span_ner
from span_ner.export.check_texts import check_documents
from span_ner.export.quantization import MIN_TABLE_ROWS, quantize, round_to_int8, scale_by_piece


def saturates(weights):
    """Whether a CPU without VNNI, which sums products in pairs into an int16, can overflow."""
    weights = weights.astype(np.int64)
    pairs = weights.reshape(-1, 2, weights.shape[1])
    highest, lowest = 255 * pairs.clip(min=0).sum(axis=1), 255 * pairs.clip(max=0).sum(axis=1)
    return highest.max() > 32_767 or lowest.min() < -32_768


def test_no_activations_can_overflow_a_cpu_without_vnni(exported):
    folder = exported("biaffine", "--int8")
    encoder, head = (onnx.load(folder / name).graph for name in ("encoder.onnx", "head.onnx"))
    weights = map(numpy_helper.to_array, [*encoder.initializer, *head.initializer])
    matrices = [matrix for matrix in weights if matrix.dtype == np.int8]
    assert len(matrices) == 10  # four in each of the two layers, and the start and end layers
    assert "MatMul" not in {node.op_type for node in encoder.node}
    assert not any(saturates(matrix) for matrix in matrices)
    assert all(saturates(round_to_int8(matrix, 0, 127)[0]) for matrix in matrices)


def test_int8_scores_do_not_depend_on_neighbours_padding_or_threads(exported, monkeypatch):
    folder = exported("biaffine", "--int8")
    backend = span_ner.load(folder).backend
    passages = [p for document in check_documents() for p in backend.builder.build(document)]
    lengths = [len(passage.pieces.ids) for passage in passages]
    assert 1 < len(set(lengths)) < len(lengths)  # some would be padded, and some could share a run
    alone = [backend.score([passage], 0.001)[0] for passage in passages]
    assert sum(map(len, alone)) > 100
    assert backend.score(passages, 0.001) == alone
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert span_ner.load(folder).backend.score(passages[::-1], 0.001) == alone[::-1]

    backend.int8 = False  # batching is what the above guards against
    assert backend.score(passages, 0.001) != alone


@pytest.mark.parametrize("by_piece", [False, True])
def test_tables_biases_shared_weights_and_zero_columns(by_piece):
    random = np.random.default_rng(0)
    arrays = {
        "table": random.normal(size=(MIN_TABLE_ROWS, 16)),
        "weights": random.normal(size=(16, 16)) * np.arange(16) / 64,
        "bias": random.normal(size=16),
    }
    arrays["table"][7] = 0
    nodes = [
        helper.make_node("Identity", ["weights"], ["again"]),
        helper.make_node("Gather", ["table", "ids"], ["rows"]),
        helper.make_node("MatMul", ["rows", "weights"], ["first"]),
        helper.make_node("Add", ["bias", "first"], ["shifted"]),
        helper.make_node("MatMul", ["shifted", "again"], ["output"]),
    ]
    graph = helper.make_graph(
        nodes,
        "example",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, [None])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array.astype("float32"), name) for name, array in arrays.items()],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    size = model.ByteSize()
    quantize(model)
    if by_piece:
        scale_by_piece(model)
    ids = np.array([0, 7, MIN_TABLE_ROWS - 1])
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (found,) = session.run(None, {"ids": ids})
    alone = [session.run(None, {"ids": ids[[row]]})[0][0] for row in range(len(ids))]
    assert np.array_equal(found, alone) == by_piece
    wanted = (arrays["table"][ids] @ arrays["weights"] + arrays["bias"]) @ arrays["weights"]
    np.testing.assert_allclose(found, wanted, atol=0.06)
    assert model.ByteSize() < size / 3
