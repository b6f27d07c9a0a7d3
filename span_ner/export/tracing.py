"""A module -> an ONNX graph that takes any shape, or a message that says why not."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from span_ner.common.scratch import scratch_folder
from span_ner.errors import UserError
from span_ner.export.graphs import Tensors

OPSET = 20  # the first with Gelu

# The axes that vary, by input or output. Word inputs have those of `first_pieces`.
AXES = {
    "piece_ids": ("passages", "pieces"),
    "piece_shapes": ("passages", "pieces"),
    "first_pieces": ("passages", "words"),
    "last_pieces": ("passages", "words"),
    "vectors": ("all_words",),
    "word_indices": ("sentences", "sentence_words"),
    "mask": ("sentences", "sentence_words"),
    "threshold": (),
    "spans": ("candidates",),
    "scores": ("candidates",),
    "ranks": ("candidates",),
    "logits": ("passages", "pieces"),
}

# A number taken out of a tensor is fixed in the graph, and would be wrong for some later text.
_FIXED_VALUE = re.compile(r"Converting a tensor to a (Python (number|int|float|list|index)|NumPy)")


class _Positional(nn.Module):
    def __init__(self, module: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.module = module
        self.names = names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.module(dict(zip(self.names, inputs, strict=True))).values())


def trace(module: nn.Module, inputs: Tensors) -> tuple[onnx.ModelProto, Tensors]:
    """The graph, and the module's outputs for these inputs."""
    with scratch_folder() as folder, torch.no_grad(), _refusing_what_cannot_trace():
        outputs = module(inputs)
        axes = {name: dict(enumerate(_axes(name, t))) for name, t in (inputs | outputs).items()}
        path = Path(folder, "graph.onnx")  # above 2 GB, the weights are written beside it
        torch.onnx.export(
            _Positional(module, list(inputs)).eval(),
            tuple(inputs.values()),
            str(path),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
        return onnx.load(path), outputs


def _axes(name: str, tensor: Tensor) -> tuple[str, ...]:
    if name in AXES:
        return AXES[name]
    if name.endswith("_vectors"):  # a proposer's, or an earlier model's
        return AXES["vectors"]
    words = AXES["first_pieces"]
    return words if tensor.is_floating_point() else (*words, f"{name}_characters")


@contextmanager
def _refusing_what_cannot_trace() -> Iterator[None]:
    torch.onnx.register_custom_op_symbolic("aten::argsort", _argsort, OPSET)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        _refuse_fixed_values(caught)
        raise UserError(f"torch cannot trace it: {str(error).strip().splitlines()[0]}") from error
    finally:
        torch.onnx.unregister_custom_op_symbolic("aten::argsort", OPSET)
    _refuse_fixed_values(caught)


def _refuse_fixed_values(caught: list[warnings.WarningMessage]) -> None:
    for warning in caught:
        if _FIXED_VALUE.match(str(warning.message)):
            raise UserError(
                f"{warning.filename}, line {warning.lineno}, turns a tensor into a Python value, "
                "which would stay the same for every text."
            )


def _argsort(graph: Any, values: Any, *options: Any) -> Any:
    """Write a stable sort, which torch cannot export, as TopK: of equals it takes the earlier."""
    axis, descending = (int(option.node().t("value")) for option in options[-2:])
    size = graph.op(
        "Gather", graph.op("Shape", values), graph.op("Constant", value_t=torch.tensor([axis]))
    )
    return graph.op("TopK", values, size, axis_i=axis, largest_i=descending, outputs=2)[1]
