"""The work folder: SpanMarker's environment, trained peers, exports, and the processes on them."""

import hashlib
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from span_ner.common.outputs import atomic_write
from span_ner.corpora.sources import find_source
from span_ner.errors import UserError

BENCHMARKS = Path(__file__).resolve().parent.parent
PIPELINE_MODEL = "dslim/bert-base-NER"
THREAD_VARIABLES = ["OMP", "MKL", "OPENBLAS", "BLIS", "RAYON"]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def archive_of(model: Path) -> Path:
    archive = model / "model.tar.gz" if model.is_dir() else model
    if not archive.is_file():
        raise UserError(f"{archive} does not exist. benchmarks/README.md says how to train it.")
    return archive


@dataclass
class Workspace:
    folder: Path
    threads: int
    clock: str

    def run(self, job: dict[str, Any], offline: bool = False) -> dict[str, Any]:
        """Give the job to a fresh process. `offline` keeps the hub out of its start-up time."""
        is_spanmarker = job["entry"].startswith("spanmarker_peer:")
        python = self.spanmarker_python() if is_spanmarker else sys.executable
        environment = self._environment() | ({"HF_HUB_OFFLINE": "1"} if offline else {})
        with tempfile.TemporaryDirectory() as name:
            job_file, result_file = Path(name, "job.json"), Path(name, "result.json")
            job_file.write_text(json.dumps(job), encoding="utf-8")
            command = [python, "-m", "tagging_parts.worker", job_file, result_file]
            started = time.time()
            if subprocess.call(command, env=environment, stdout=sys.stderr):
                raise UserError(f"{job['entry']} failed: see its messages above.")
            return json.loads(result_file.read_text(encoding="utf-8")) | {"start_time": started}

    def _environment(self) -> dict[str, str]:
        paths = [str(BENCHMARKS), *filter(None, [os.environ.get("PYTHONPATH")])]
        return {
            **os.environ,
            **{f"{library}_NUM_THREADS": str(self.threads) for library in THREAD_VARIABLES},
            "PYTHONPATH": os.pathsep.join(paths),
            "CUDA_VISIBLE_DEVICES": "",
            "TRANSFORMERS_VERBOSITY": "error",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        }

    def spanmarker_python(self) -> Path:
        """An environment that sees this one's packages after its own, so both run one torch."""
        folder = self.folder / "spanmarker-env"
        python, stamp = folder / "bin/python", folder / "installed.txt"
        requirements = BENCHMARKS / "requirements-spanmarker.txt"
        if not stamp.exists() or stamp.read_text() != requirements.read_text():
            say(f"Installing SpanMarker into {folder}")
            venv.create(folder, symlinks=True)
            packages = next(folder.glob("lib/python*/site-packages"))
            (packages / "shared.pth").write_text("\n".join(site.getsitepackages()) + "\n")
            install = ["install", "--quiet", "--no-warn-conflicts", "--requirement", requirements]
            if subprocess.call([python, "-m", "pip", *install], stdout=sys.stderr):
                raise UserError(f"pip could not install {requirements}: see its messages above.")
            shutil.copyfile(requirements, stamp)
        return python

    @property
    def pipeline_graph(self) -> Path:
        return self.folder / "pipeline-int8.onnx"

    def export_pipeline(self) -> None:
        arguments = {"model": PIPELINE_MODEL, "graph": str(self.pipeline_graph)}
        result = self.run({"entry": "pipeline_peer:export", "arguments": arguments})
        with atomic_write(self.folder / "pipeline.json") as stream:
            json.dump(result, stream)

    def has_bf16(self) -> bool:
        """Whether this CPU computes in bf16. Asking torch would take seconds."""
        info = Path("/proc/cpuinfo")
        return info.exists() and "bf16" in info.read_text()

    def train(self, peer: str, corpus: str, minutes: float, **settings: Any) -> None:
        folder, record = self.folder / peer, self.folder / f"{peer}.json"
        if record.exists() and folder.exists():
            say(f"{peer} is trained already. To train it again, delete {folder}.")
            return
        record.unlink(missing_ok=True)
        documents = list(find_source(corpus).read())
        say(f"Training {peer} for {minutes:g} minutes of {self.clock} time")
        budget = {"minutes": minutes, "clock": self.clock}
        arguments = {
            "texts": [document.text for document in documents],
            "entities": [[entity.key for entity in document.entities] for document in documents],
            "folder": str(folder),
        }
        result = self.run(
            {"entry": f"{peer}_peer:train", "arguments": arguments | budget | settings}
        )
        with atomic_write(record) as stream:
            json.dump(result | budget | {"threads": self.threads}, stream)
        say(f"{peer}: {result['steps']:,} steps, {result['epochs']:.2f} epochs")

    def prepared(self, peer: str) -> dict[str, Any]:
        """What `prepare` recorded about a peer."""
        record = self.folder / f"{peer}.json"
        if not record.exists():
            raise UserError(f"Run `tagging.py prepare --work {self.folder} --only {peer}` first.")
        return json.loads(record.read_text(encoding="utf-8"))

    def export(self, model: Path, precision: str) -> Path:
        """Named after the archive's content, so a retrained model never meets an old export."""
        archive = archive_of(model)
        with archive.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()[:12]
        folder = self.folder / "exports" / f"{digest}-{precision}"
        if not folder.exists():
            say(f"Exporting {model} in {precision}")
            folder.parent.mkdir(exist_ok=True)
            flags = ["--int8"] if precision == "int8" else []
            command = [sys.executable, "-m", "span_ner", "export", archive, folder, *flags]
            if subprocess.call(command, env=self._environment(), stdout=sys.stderr):
                raise UserError(f"{model} could not be exported: see the messages above.")
        return folder
