"""An output that survives being killed, and has its own name only once it is whole.

Until then it is a folder, `F.partial`. A chunk is appended to the files there and synced, and
then the progress file is replaced. Whatever lies beyond the lengths in that file is cut off.
"""

import contextlib
import gzip
import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from span_ner.bulk.chunks import Position, TaggedChunk
from span_ner.bulk.fingerprints import PROGRAM
from span_ner.common.outputs import atomic_write, is_stream, put_in_place, refuse_existing
from span_ner.common.scratch import clear_abandoned
from span_ner.errors import UserError
from span_ner.formats import WRITERS, Notes
from span_ner.formats.shared.notes import printable
from span_ner.formats.standard.record import from_record
from span_ner.formats.writing import Output

_RECORDS, _ERRORS, _PROGRESS, _LOCK = "records", "errors", "progress.json", "lock"


@dataclass(frozen=True)
class Progress:
    fingerprints: dict[str, str]
    position: Position = Position()
    record_bytes: int = 0
    error_bytes: int = 0
    documents: int = 0
    entities: int = 0
    problems: int = 0
    finished: bool = False  # all is written, and only the renaming may be left


class ResumableOutput:
    """Enter it to take the lock, then `start`, `append` each chunk, and `finish`.

    output: the format to write in the end. Until then, the chunks are kept as records.
    """

    def __init__(self, path: str | Path, force: bool = False, output: Output | None = None) -> None:
        self.path, self.force = Path(path), force
        self.output = None if output is None or output.format == "record" else output
        makes_folder = self.output and WRITERS[self.output.format].target == "folder"
        if self.path.is_dir() and not makes_folder:
            raise UserError(f"{path} is a folder. Name a file to write.")
        if is_stream(self.path):
            raise UserError(f"{path} is a stream, which cannot be resumed. Use allennlp predict.")
        if self.path.is_symlink():
            self.path = self.path.resolve()
        self.folder = self.path.with_name(self.path.name + ".partial")
        self.errors_path = self.path.with_name(self.path.name + ".errors")
        self.progress = Progress({})
        self._lock = FileLock(self.folder / _LOCK, timeout=0)

    @property
    def own_paths(self) -> list[Path]:
        """What a folder of inputs may hold of this job."""
        return [self.path, self.folder, self.errors_path]

    def targets(self) -> list[Path]:
        """What `finish` replaces. None, if it was stopped: they are then the job's own."""
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
            if json.loads((self.folder / _PROGRESS).read_bytes())["finished"] and not self.force:
                return []
        return [*(self.output.targets(self.path) if self.output else [self.path]), self.errors_path]

    def __enter__(self) -> Self:
        if self.folder.exists() and not self.folder.is_dir():
            raise UserError(f"{self.folder} is in the way of the unfinished output. Move it.")
        self.folder.mkdir(0o700, parents=True, exist_ok=True)  # no more open than any output
        try:
            self._lock.acquire()
        except Timeout:
            raise UserError(
                f"Another process is writing {self.path}. Wait for it, or name another file."
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        if not (self.folder / _PROGRESS).exists():
            self._clear()
            (self.folder / _LOCK).unlink(missing_ok=True)
        self._lock.release()
        with contextlib.suppress(OSError):
            self.folder.rmdir()  # if it is empty

    def start(self, fingerprints: dict[str, str]) -> bool:
        """Whether there is saved work to go on from."""
        try:
            saved = self._saved_progress(fingerprints)
        except UserError:
            if not self.force:
                raise
            saved = None
        if not self.force:
            is_unwritten = self.output is None and (self.folder / _RECORDS).exists()
            refuse_existing([*self.targets(), *([self.path] if is_unwritten else [])])
        self.progress = saved or Progress(fingerprints)
        return saved is not None

    def append(self, chunk: TaggedChunk) -> None:
        before = self.progress
        if chunk.start != before.position:
            raise RuntimeError(f"A chunk starts at {chunk.start}, not at {before.position}.")
        if before.position == Position():
            self._clear()  # another job's work is kept until this one has something to save
        records = chunk.records
        if self.path.suffix == ".gz" and self.output is None:  # gzip files can be joined
            records = gzip.compress(records, compresslevel=6, mtime=0)
        errors = "".join(printable(problem) + "\n" for problem in chunk.problems).encode()
        self._write_at(_RECORDS, before.record_bytes, records)
        self._write_at(_ERRORS, before.error_bytes, errors)
        self._save(
            Progress(
                before.fingerprints,
                chunk.end,
                before.record_bytes + len(records),
                before.error_bytes + len(errors),
                before.documents + chunk.documents,
                before.entities + chunk.entities,
                before.problems + len(chunk.problems),
            )
        )

    def finish(self) -> None:
        """Each step may be repeated, if the process is killed among them."""
        self._save(replace(self.progress, finished=True))
        if not self.progress.problems:
            self.errors_path.unlink(missing_ok=True)
        elif (self.folder / _ERRORS).exists():
            put_in_place(self.folder / _ERRORS, self.errors_path)
        if self.output is not None:
            self._convert(self.output)
        elif (self.folder / _RECORDS).exists():
            put_in_place(self.folder / _RECORDS, self.path)
        self._clear()

    def _convert(self, output: Output) -> None:
        notes = Notes()
        with (self.folder / _RECORDS).open("rb") as lines:
            output.write((from_record(json.loads(line)) for line in lines), self.path, notes)
        notes.log()

    def _saved_progress(self, fingerprints: dict[str, str]) -> Progress | None:
        if not (self.folder / _PROGRESS).exists():
            return None
        try:
            fields = json.loads((self.folder / _PROGRESS).read_bytes())
            saved = Progress(**fields | {"position": Position(*fields["position"])})
            changed = [
                key for key, now in fingerprints.items() if saved.fingerprints.get(key) != now
            ]
            is_whole = self._is_whole(saved)
        except (ValueError, TypeError, KeyError, AttributeError, FileNotFoundError):
            is_whole = False
        if not is_whole:
            raise UserError(f"{self.folder} is damaged. Start again with --force.")
        if PROGRAM in changed:
            raise UserError(
                f"{self.folder} was begun by another version of span_ner. Finish it with that "
                "version, or start again with --force."
            )
        if changed:
            raise UserError(
                f"{self.folder} cannot be resumed: {' and '.join(changed)} changed after "
                f"{saved.documents:,} documents. Run it as before, or start again with --force."
            )
        return saved

    def _is_whole(self, saved: Progress) -> bool:
        if saved.finished:
            return (self.folder / _RECORDS).exists() or self.path.exists()
        lengths = {_RECORDS: saved.record_bytes, _ERRORS: saved.error_bytes}
        return all((self.folder / name).stat().st_size >= size for name, size in lengths.items())

    def _write_at(self, name: str, offset: int, data: bytes) -> None:
        with (self.folder / name).open("ab") as stream:
            stream.truncate(offset)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())

    def _save(self, progress: Progress) -> None:
        with atomic_write(self.folder / _PROGRESS) as stream:
            json.dump(asdict(progress), stream)
        self.progress = progress

    def _clear(self) -> None:
        for name in (_PROGRESS, _RECORDS, _ERRORS):
            (self.folder / name).unlink(missing_ok=True)
        clear_abandoned(self.folder / _PROGRESS)
