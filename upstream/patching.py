"""The steps of an edit. Each fails the build when what it expects is not there."""

import shutil
from dataclasses import dataclass
from pathlib import Path

CHANGE_NOTICE = "# Changed by span-ner: see allennlp/NOTICE.\n"
ADDITIONS = Path(__file__).resolve().parent / "additions"


class BuildError(Exception):
    """AllenNLP could not be fetched or patched."""


@dataclass(frozen=True)
class LeaveOut:
    path: str

    def apply(self, root: Path) -> None:
        target = root / self.path
        if target.is_dir():
            shutil.rmtree(target)
        elif target.is_file():
            target.unlink()
        else:
            raise BuildError(f"{self.path} is not there to leave out.")


@dataclass(frozen=True)
class Add:
    """Put the module of the same name from `upstream/additions/` at `path`."""

    path: str

    def apply(self, root: Path) -> None:
        target = root / self.path
        if target.exists() or not target.parent.is_dir():
            raise BuildError(f"{self.path} is taken, or its folder is not there.")
        target.write_bytes(
            (ADDITIONS / target.name).read_bytes() + b"\n\n" + CHANGE_NOTICE.encode()
        )


@dataclass(frozen=True)
class Replace:
    """Replace `anchor`, which must occur `count` times.

    With `until`, the text from the anchor up to the next `until` (which stays) is replaced.
    """

    path: str
    anchor: str
    replacement: str
    count: int = 1
    until: str | None = None

    def apply(self, root: Path) -> None:
        target = root / self.path
        if not target.is_file():
            raise BuildError(f"{self.path} is not there to edit.")
        before, *pieces = target.read_text(encoding="utf-8").split(self.anchor)
        if len(pieces) != self.count:
            raise BuildError(
                f"{self.path} holds {self.anchor!r} {len(pieces)} times, not {self.count}."
            )
        if self.until is not None:
            if not all(self.until in piece for piece in pieces):
                raise BuildError(f"{self.path} holds no {self.until!r} after {self.anchor!r}.")
            pieces = [piece[piece.index(self.until) :] for piece in pieces]
        source = self.replacement.join([before, *pieces])
        # At the end, so that the docstring stays first.
        source = source.removesuffix(CHANGE_NOTICE) + CHANGE_NOTICE
        target.write_text(source, encoding="utf-8", newline="\n")


def insert_before(path: str, anchor: str, text: str) -> Replace:
    return Replace(path, anchor, text + anchor)


def add_import(path: str, line: str) -> Replace:
    """Most of AllenNLP's modules make their logger right after their imports."""
    return insert_before(path, "\nlogger = logging.getLogger(__name__)\n", f"{line}\n")


class Edit:
    """One change to AllenNLP, in one or more steps, and why it is made."""

    def __init__(self, reason: str, *steps: Add | LeaveOut | Replace) -> None:
        self.reason = reason
        self.steps = steps

    def apply(self, root: Path) -> None:
        try:
            for step in self.steps:
                step.apply(root)
        except BuildError as error:
            raise BuildError(f"{error}\nThe edit that failed: {self.reason}") from None
