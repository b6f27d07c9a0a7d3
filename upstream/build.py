"""Make `upstream/patched/`, the AllenNLP that goes in our wheel: `python -m upstream.build`."""

import hashlib
import tempfile
import textwrap
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from upstream.edits import EDITS
from upstream.fetch import SHA256, VERSION, fetch_wheel
from upstream.patching import ADDITIONS, BuildError, Edit

HERE = Path(__file__).resolve().parent
WHEELS = HERE / "wheels"
PATCHED = HERE / "patched"
STAMP = "stamp"


def build(target: Path = PATCHED, wheels: Path = WHEELS, edits: Sequence[Edit] = EDITS) -> Path:
    """Unpack and edit the wheels, unless `target` is already whole and up to date."""
    archives = {package: fetch_wheel(package, wheels) for package in SHA256}
    stamp = target / STAMP
    if stamp.is_file() and stamp.read_text() == _fingerprint(target, edits):
        return target
    # Built aside and swapped in, because an editable install runs from `target`.
    with tempfile.TemporaryDirectory(prefix=f"{target.name}-", dir=target.parent) as scratch:
        root = Path(scratch) / "new"
        for package, archive in archives.items():
            _unpack(archive, package, root)
        for edit in edits:
            edit.apply(root)
        _check_syntax(root)
        (root / "allennlp" / "NOTICE").write_text(_notice(edits), encoding="utf-8")
        (root / STAMP).write_text(_fingerprint(root, edits))
        if target.exists():
            target.rename(Path(scratch) / "old")
        root.rename(target)
    return target


def _unpack(archive: Path, package: str, root: Path) -> None:
    with zipfile.ZipFile(archive) as wheel:
        wheel.extractall(root, [name for name in wheel.namelist() if name.split("/")[0] == package])
        licence = wheel.read(f"{package}-{VERSION}.dist-info/LICENSE")
    (root / package / "LICENSE").write_bytes(licence)


def _check_syntax(root: Path) -> None:
    for path in root.rglob("*.py"):
        try:
            compile(path.read_bytes(), str(path.relative_to(root)), "exec")
        except SyntaxError as error:
            raise BuildError(f"The edits left invalid Python: {error}") from None


def _notice(edits: Iterable[Edit]) -> str:
    lines = [
        f"The packages allennlp and allennlp_models are release {VERSION} of AllenNLP, by the",
        "Allen Institute for Artificial Intelligence, under the Apache License 2.0 (see LICENSE).",
        "span-ner has changed them as follows.",
    ]
    for edit in edits:
        lines += ["", textwrap.fill(edit.reason, width=100)]
        lines += [f"    {path}" for path in dict.fromkeys(step.path for step in edit.steps)]
    return "\n".join(lines) + "\n"


def _fingerprint(root: Path, edits: Iterable[Edit]) -> str:
    """A digest of the recipe and of its result, so a stale or damaged folder does not match."""
    digest = hashlib.sha256(repr([(edit.reason, edit.steps) for edit in edits]).encode())
    for path in sorted([*HERE.glob("*.py"), *ADDITIONS.glob("*.py")]):
        digest.update(path.read_bytes())
    for path in sorted(root.glob("*/**/*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


if __name__ == "__main__":
    print(build())
