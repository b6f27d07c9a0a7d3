"""A job on Ray Data: one task reads chunks on this machine, and a pool of actors tags them.

Both steps give the same result when repeated, so Ray can replace a process that dies.
"""

import contextlib
import logging
import os
import pickle
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow
import ray
from ray.data.block import BlockMetadata
from ray.data.exceptions import ExecutionTimeoutError

from span_ner.bulk.chunks import Job, Position, TaggedChunk
from span_ner.bulk.finishing import Finishing
from span_ner.common.devices import one_device
from span_ner.common.packages import import_packages
from span_ner.errors import UserError
from span_ner.formats.shared.notes import places_only
from span_ner.loading import load
from span_ner.runtime.folder import is_exported, read_manifest
from span_ner.runtime.sessions import may_use_gpu
from span_ner.storage.hub import find_model
from span_ner.tagger import Tagger

logger = logging.getLogger(__name__)

MAX_FAILED_STARTS = 5  # workers in a row that die as they start


def tag_on_ray(
    job: Job, start: Position, model: dict[str, Any], workers: int | None
) -> Generator[TaggedChunk, None, None]:
    """`model` has the arguments of `load`. Ray must be connected."""
    _configure(ray.data.DataContext.get_current())
    resources = ray.cluster_resources()
    device, on_gpus = worker_device(model["model"], model.get("device"), resources.get("GPU", 0))
    workers = workers or max(int(resources.get("GPU" if on_gpus else "CPU", 0)), 1)
    logger.info("Tagging on Ray, with %d %s workers.", workers, "GPU" if on_gpus else "CPU")
    model = model | {"device": device}
    source = _Chunks(replace(job, finishing=Finishing()), start, model.get("include_package", []))
    chunks = ray.data.read_datasource(source, override_num_blocks=1, num_cpus=0)
    tagged = chunks.map_batches(
        _Worker,
        fn_constructor_args=(model, replace(job, sources=()), os.getcwd()),
        batch_size=1,
        batch_format="pyarrow",
        # Starting from one, so that a busy cluster does not keep the job waiting for them all.
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=workers, max_size=workers),
        num_cpus=1,
        num_gpus=int(on_gpus),
    )
    try:
        for table in tagged.iter_batches(batch_size=1, batch_format="pyarrow"):
            result = _unpacked(table)
            if isinstance(result, UserError):
                raise result
            yield result
    except (ray.exceptions.RayError, ExecutionTimeoutError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise UserError(f"Ray gave up: {cause}\nRun the same command to go on.") from error


def worker_device(model: str | Path, device: str | int | None, gpus: float) -> tuple[str, bool]:
    """The device that a worker is told, and whether Ray gives it a GPU, the only one it sees."""
    name = one_device(device)
    if name in ("cpu", "mps") or gpus < 1:
        return name, False
    if name != "auto":
        return "0", True
    path = find_model(model)
    return "auto", not is_exported(path) or may_use_gpu(read_manifest(path).int8)


def _configure(context: Any) -> None:
    context.execution_options.preserve_order = True
    context.target_max_block_size = context.target_min_block_size = 1  # a block is one chunk
    context.max_consecutive_actor_init_deaths = MAX_FAILED_STARTS
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)


class _Chunks(ray.data.Datasource):
    """Read on this machine, so that the others need not see the inputs."""

    supports_distributed_reads = False

    def __init__(self, job: Job, start: Position, packages: list[str]) -> None:
        super().__init__()
        self.job, self.start, self.packages, self.folder = job, start, packages, os.getcwd()

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[Any]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ray.data.ReadTask(self._read, unknown)]

    def _read(self) -> Iterator[pyarrow.Table]:
        os.chdir(self.folder)
        import_packages(self.packages)  # they may register the input's format
        with places_only(self.job.is_private):
            yield from map(_packed, self.job.chunks(self.start))


class _Worker:
    """Tags chunks. `model` has the arguments of `load`."""

    def __init__(self, model: dict[str, Any], job: Job, folder: str) -> None:
        self.model, self.job = model, job
        with contextlib.suppress(OSError):  # another machine may not have it
            os.chdir(folder)  # for relative paths and .allennlp_plugins

    @cached_property
    def tagger(self) -> Tagger:
        return load(**self.model)

    def __call__(self, table: pyarrow.Table) -> pyarrow.Table:
        try:
            return _packed(self.job.tag(self.tagger, _unpacked(table)))
        except UserError as error:  # raised here, it would reach the user inside a traceback
            return _packed(error)


def _packed(value: Any) -> pyarrow.Table:
    """Records may have any keys and lone surrogates, which Arrow's columns cannot hold."""
    return pyarrow.table({"chunk": pyarrow.array([pickle.dumps(value)], pyarrow.large_binary())})


def _unpacked(table: pyarrow.Table) -> Any:
    return pickle.loads(table["chunk"][0].as_py())
