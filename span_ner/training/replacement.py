"""A run that is trained inside an earlier one's folder, and takes its place once it is whole.

Every step is a rename, so the next `train` goes on from wherever a kill stopped it. The folder
holds a model that loads throughout, and files of the user's stay where they are.
"""

import logging
import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from span_ner.common.outputs import atomic_write
from span_ner.storage.hub import ARCHIVE
from span_ner.training.run_files import CONFIG, belongs_to_run, delete_run, is_finished

logger = logging.getLogger(__name__)

STAGE, EARLIER = ".replacement", "earlier"
_KEPT, _DELETED = "kept", "deleted"


def final_folder(folder: Path) -> Path:
    """Where the run that is being trained in `folder` will be."""
    return folder.parent.parent if folder.parent.name == STAGE else folder


class Replacement:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stage = folder / STAGE
        self.draft = self.stage / "new"  # is trained in
        self._whole = self.stage / "whole"  # the same, as its files move up
        self._plan = self.stage / "plan"  # names the folder that the earlier run's files move to

    @property
    def is_begun(self) -> bool:
        return self._plan.is_file()

    def begin(self, keep_earlier: bool) -> Path:
        self.discard()
        with atomic_write(self._plan) as file:
            file.write(_KEPT if keep_earlier else _DELETED)
        return self.draft

    def call_off(self) -> None:
        """The draft stays until the next `train`, for the sake of its log."""
        self._plan.unlink(missing_ok=True)

    def discard(self) -> None:
        self.call_off()
        self._put_away(self.draft, keep=False)
        shutil.rmtree(self.stage, ignore_errors=True)

    def complete(self) -> None:
        """If the new run is whole, put it in place."""
        if self.is_begun and is_finished(self.draft):
            self._move_out(self.stage / self._plan.read_text())
            self.draft.rename(self._whole)
        if self._whole.is_dir():
            self.call_off()
            # Until it has a config.json again, the folder loads from its archive.
            for path in sorted(self._whole.iterdir(), key=lambda path: path.name == CONFIG):
                os.replace(path, self.folder / path.name)
            self._whole.rmdir()
        if not self.is_begun:
            self._put_away(self.stage / _KEPT, keep=True)
            self._put_away(self.stage / _DELETED, keep=False)
            self.discard()

    def _move_out(self, old: Path) -> None:
        from allennlp.common.saving import link_or_copy

        old.mkdir(exist_ok=True)
        for path in sorted(self.folder.iterdir(), key=lambda path: path.name != CONFIG):
            successor = self.draft / path.name
            with suppress(OSError):
                shutil.copymode(path, successor)
            if path.name == ARCHIVE:
                link_or_copy(path.resolve(), old / ARCHIVE)
            elif belongs_to_run(path.name) or successor.exists():
                path.rename(old / path.name)

    def _put_away(self, run: Path, keep: bool) -> None:
        """What is kept, or is not ours to delete, goes to `earlier/N`."""
        if not run.is_dir():
            return
        if not keep:
            delete_run(run)
        if not any(run.iterdir()):
            run.rmdir()
            return
        places = (self.folder / EARLIER / str(number) for number in count(1))
        place = next(place for place in places if not place.exists())
        place.parent.mkdir(exist_ok=True)
        run.rename(place)
        what = "The earlier run is" if keep else "Your own files from the earlier run are"
        logger.info(f"{what} now in {place}")
