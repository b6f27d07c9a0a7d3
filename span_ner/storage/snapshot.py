"""The files that a loaded model came from, to carry it to another folder, process or machine."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from span_ner.common.outputs import atomic_folder
from span_ner.common.scratch import process_folder
from span_ner.errors import UserError
from span_ner.storage.model_files import model_files


@dataclass(frozen=True)
class Snapshot:
    """A model's path, with its files' sizes and times. Its pickle holds the files themselves."""

    path: Path
    stamps: tuple[tuple[Path, int, int], ...]

    @classmethod
    def of(cls, path: Path) -> "Snapshot":
        path = path.absolute()
        stats = ((file, file.stat()) for file in model_files(path))
        return cls(path, tuple((file, stat.st_size, stat.st_mtime_ns) for file, stat in stats))

    def copy_to(self, folder: Path) -> None:
        """Replace `folder` by one that loads as this model."""
        files = self._files()
        with atomic_folder(folder, replace=True) as draft:
            for name, file in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, draft / name)

    def __reduce__(self) -> tuple:
        contents = {name: file.read_bytes() for name, file in self._files().items()}
        return _unpickle, (contents, self.path.is_file())

    def _files(self) -> dict[str, Path]:
        if Snapshot.of(self.path) != self:
            raise UserError(f"{self.path} has changed or gone since it was loaded. Load it again.")
        if self.path.is_file():
            return {"model.tar.gz": self.path}
        return {str(file.relative_to(self.path)): file for file, _, _ in self.stamps}


def _unpickle(contents: dict[str, bytes], is_file: bool) -> Snapshot:
    digest = hashlib.sha256()
    for name, content in contents.items():
        digest.update(f"{name} {len(content)}\n".encode())
        digest.update(content)
    folder = process_folder() / f"model-{digest.hexdigest()[:32]}"
    with FileLock(f"{folder}.lock"):  # threads and forked workers share the folder
        if not folder.exists():
            with atomic_folder(folder) as draft:
                for name, content in contents.items():
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    (draft / name).write_bytes(content)
    return Snapshot.of(folder / "model.tar.gz" if is_file else folder)
