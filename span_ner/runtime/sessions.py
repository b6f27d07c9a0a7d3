"""ONNX Runtime's sessions, and the device that they run on."""

import importlib
import logging
from pathlib import Path
from typing import Any

from span_ner.common.devices import one_device
from span_ner.common.telemetry import disable_telemetry, is_telemetry_disabled
from span_ner.errors import UserError

logger = logging.getLogger(__name__)

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"

_USE_CPU = "Use the CPU with SPAN_NER_DEVICE=cpu or --cuda-device -1"

Provider = tuple[str, dict[str, Any]]


def import_extra(name: str) -> Any:
    """Import `onnx` or `onnxruntime`, with telemetry off."""
    disable_telemetry()
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise UserError(
            f"Exported models need {name}, which cannot be imported ({error}). "
            "In span_ner's checkout, run: pip install '.[onnx]'"
        ) from error


def choose_provider(device: str | int | None, int8: bool) -> Provider:
    """The execution provider for a device. None means `SPAN_NER_DEVICE`, or `auto`."""
    name = one_device(device)
    if name == "cpu" or (name == "auto" and not (may_use_gpu(int8) and _gpu_starts())):
        return CPU, {}
    if name == "mps":
        raise UserError(f"Exports do not run on mps. {_USE_CPU}, or load the archive.")
    if int8:
        raise UserError(f"Int8 does not run on a GPU. {_USE_CPU}, or export without --int8.")
    if not may_use_gpu(int8):
        raise UserError(
            f"GPU {name} was asked for, but this ONNX Runtime has no CUDA provider. {_USE_CPU}, "
            "or install onnxruntime-gpu in place of onnxruntime."
        )
    return CUDA, {"device_id": 0 if name == "auto" else int(name), "use_tf32": 0}


def may_use_gpu(int8: bool) -> bool:
    """ONNX Runtime lists the providers that it was built with, whatever the machine has."""
    return not int8 and CUDA in import_extra("onnxruntime").get_available_providers()


def _gpu_starts() -> bool:
    """Only a session tells. With no driver it raises; with no CUDA libraries it takes the CPU."""
    onnxruntime = import_extra("onnxruntime")
    tiny_graph = import_extra("onnxruntime.datasets").get_example("sigmoid.onnx")
    try:
        session = onnxruntime.InferenceSession(tiny_graph, None, [CUDA, CPU], enable_fallback=0)
        if session.get_providers()[0] == CUDA:
            return True
    except Exception as error:  # its exceptions have no base class of their own
        logger.debug("%s", error)
    logger.info("ONNX Runtime can start no GPU. Using the CPU.")
    return False


class Graph:
    """One ONNX file. Several threads may call it at once."""

    def __init__(self, path: Path, provider: Provider, threads: int) -> None:
        onnxruntime = import_extra("onnxruntime")
        if is_telemetry_disabled():  # the variable came too late, if the program imported it first
            onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it would keep a plan for every shape it meets
        options.log_severity_level = 4  # errors arrive as exceptions
        providers = [provider] if provider[0] == CPU else [provider, CPU]
        # On a CPU, SkipLayerNormalization is far slower than Add and LayerNormalization.
        unwanted = ["SkipLayerNormFusion"] if provider[0] == CPU else []
        try:
            # Its fallback to the CPU would be announced on standard output, among the results.
            self.session = onnxruntime.InferenceSession(
                str(path), options, providers, disabled_optimizers=unwanted, enable_fallback=0
            )
        except Exception as error:  # its exceptions have no base class of their own
            mend = _USE_CPU if provider[0] == CUDA else "Upgrade onnxruntime, or export it again"
            raise UserError(
                f"ONNX Runtime {onnxruntime.__version__} cannot load {path}: {error}\n{mend}."
            ) from error
        if self.session.get_providers()[0] != provider[0]:  # it falls back with only a warning
            raise UserError(
                f"ONNX Runtime cannot start on GPU {provider[1]['device_id']}. Check the number "
                f"and the CUDA libraries. {_USE_CPU}."
            )
        self.name = path.name
        self.metadata = self.session.get_modelmeta().custom_metadata_map
        self.inputs = [node.name for node in self.session.get_inputs()]
        self.outputs = [node.name for node in self.session.get_outputs()]

    def __call__(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """Run the graph on those of `arrays` that it has inputs for."""
        inputs = {name: arrays[name] for name in self.inputs}
        try:
            results = self.session.run(self.outputs, inputs)
        except Exception as error:
            raise UserError(f"ONNX Runtime failed to run {self.name}: {error}") from error
        return dict(zip(self.outputs, results, strict=True))
