"""Trains and scores runs, each in processes of its own, so that one failure loses no other."""

import copy
import json
import logging
import re
import subprocess
import sys
import textwrap
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from span_ner.common.files import sha256_of
from span_ner.common.outputs import atomic_write
from span_ner.comparison.runs import Run
from span_ner.training.run_files import is_finished

logger = logging.getLogger(__name__)

SCORES_FILE = "scores.json"
_PROGRESS = re.compile(r"epoch \d+/|\s+\d+% done")


@dataclass
class Failure:
    cause: str
    log: Path | None = None

    def describe(self, run: Run) -> str:
        details = textwrap.indent(self.cause + (f"\nLog: {self.log}" if self.log else ""), "  ")
        return f"{run.title}, failed:\n{details}"


Outcome = dict[str, Any] | Failure  # the content of SCORES_FILE, or why there is none


def complete(
    runs: Iterable[Run], home: Path, include_package: Sequence[str] = ()
) -> dict[str, Outcome]:
    """Trains and scores what is not done yet, and gives each fingerprint's outcome.

    A run that another process holds is put off, then waited for.
    """
    unique: dict[str, Run] = {}
    for run in runs:
        unique.setdefault(run.fingerprint, run)
    outcomes: dict[str, Outcome] = {}
    worker = _Worker(home, include_package)
    with _resumable():
        for wait in (False, True):
            for run in [run for key, run in unique.items() if key not in outcomes]:
                title = f"[{len(outcomes) + 1}/{len(unique)}] {run.title}"
                if wait:
                    logger.info(f"{title}: waiting for the other compare that has it")
                lock = worker.lock(run)
                try:
                    lock.acquire(timeout=-1 if wait else 0, poll_interval=1)
                except Timeout:
                    continue
                try:
                    outcomes[run.fingerprint] = worker.complete(run, title)
                finally:
                    lock.release()
    return outcomes


class _Worker:
    """Does one run at a time. Its log and config are beside the folder, which is `train`'s."""

    def __init__(self, home: Path, include_package: Sequence[str]) -> None:
        self.home, self.include_package = home, list(include_package)
        self.proposers: dict[str, Failure | None] = {}  # so that one that fails is tried once
        (home / ".locks").mkdir(parents=True, exist_ok=True)

    def lock(self, run: Run) -> BaseFileLock:
        return FileLock(self.home / ".locks" / run.fingerprint)

    def complete(self, run: Run, title: str) -> Outcome:
        folder = run.folder(self.home)
        if scores := _current_scores(run, folder):
            logger.info(f"{title}: finished already, in {folder}")
            return scores
        if failure := self._train(run, title):
            return failure
        if not run.splits:
            return {}
        logger.info(f"{title}: scoring")
        job = {
            "folder": str(folder),
            "splits": run.splits,
            "device": run.device,
            "include_package": self.include_package,
        }
        log = folder.with_suffix(".log")
        failure = run_module("span_ner.comparison.run_scores", [json.dumps(job)], log)
        return failure or json.loads((folder / SCORES_FILE).read_bytes())

    def _train(self, run: Run, title: str) -> Failure | None:
        folder = run.folder(self.home)
        if is_finished(folder):
            return None
        config = copy.deepcopy(run.config)
        if run.proposer:
            if failure := self._train_proposer(run.proposer, f"{title}, its proposer"):
                return Failure(f"Its proposer failed. {failure.cause}", failure.log)
            archive = run.proposer.folder(self.home).resolve() / "model.tar.gz"
            config["model"]["proposer"]["archive"] = str(archive)
        if run.inputs_have_changed():
            return Failure("Its input changed after the command started. Run the command again.")
        logger.info(f"{title}: {'going on' if folder.exists() else 'training'} in {folder}")
        # As resolved now: editing a Jsonnet file cannot change a run that is still to start.
        file = folder.with_suffix(".json")
        with atomic_write(file) as stream:
            json.dump(config, stream, indent=2)
        arguments = ["train", str(file.absolute()), f"--serialization-dir={folder}", "--recover"]
        arguments += [f"--include-package={package}" for package in self.include_package]
        return run_module("span_ner", arguments, folder.with_suffix(".log"))

    def _train_proposer(self, run: Run, title: str) -> Failure | None:
        if run.fingerprint not in self.proposers:
            with self.lock(run):
                self.proposers[run.fingerprint] = self._train(run, title)
        return self.proposers[run.fingerprint]


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        logger.info("\nThe same command goes on from the last checkpoint.")
        raise


def archive_digest(folder: Path) -> str | None:
    archive = folder / "model.tar.gz"
    return sha256_of(archive) if archive.is_file() else None


def _current_scores(run: Run, folder: Path) -> dict[str, Any] | None:
    """The kept scores, unless the data or the model has changed. They outlive a deleted model."""
    try:
        scores = json.loads((folder / SCORES_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    is_current = scores.get("data") == run.splits
    return scores if is_current and archive_digest(folder) in (None, scores.get("model")) else None


def run_module(module: str, arguments: list[str], log: Path) -> Failure | None:
    """Runs `python -m module`. Its output is added to `log`, and its progress is shown."""
    last_lines: deque[str] = deque(maxlen=40)
    with (
        log.open("ab", buffering=0) as file,
        subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],  # -P: import nothing from "."
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process,
    ):
        try:
            for raw in process.stdout or ():
                file.write(raw)
                if line := raw.decode(errors="replace").rstrip():
                    last_lines.append(line)
                if _PROGRESS.match(line):
                    logger.info(f"  {line.strip()}")
        except BaseException:
            process.terminate()
            process.wait()
            raise
    if process.returncode == 0:
        return None
    failure = Failure(_cause(process.returncode, list(last_lines)), log)
    logger.warning(f"  failed: {failure.cause.splitlines()[0]}")
    return failure


def _cause(status: int, lines: list[str]) -> str:
    if status < 0:
        hint = ", as when memory runs out. A lower batch_pieces needs less" if status == -9 else ""
        return f"It was killed by signal {-status}{hint}."
    for index in reversed(range(len(lines))):
        if re.match(r"error: |[\w.]*(Error|Exception)\b", lines[index]):
            return "\n".join(lines[index:]).removeprefix("error: ")
    return f"It ended with status {status}. {lines[-1] if lines else ''}".strip()
