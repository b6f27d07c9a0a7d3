"""The two official wheels, supplied or downloaded with pip, and checked against their hashes."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from upstream.patching import BuildError

VERSION = "2.10.1"
SHA256 = {
    "allennlp": "d840f2cb285ded77f48fbe5c8f52fe955dc48d4462cae2baf4668eca10dd42fb",
    "allennlp_models": "2bd0f7f80e9b26182314e2b6534e6e8a414b2894db11065673aa7aca15554785",
}
WHEELS_VARIABLE = "SPAN_NER_WHEELS"
_HOW_TO_SUPPLY = (
    "To supply the wheels yourself, fetch them, with any options that your index needs:\n"
    f"  pip download --no-deps --dest wheels allennlp=={VERSION} allennlp_models=={VERSION}\n"
    f"Then install with {WHEELS_VARIABLE} set to the absolute path of that folder."
)


def fetch_wheel(package: str, folder: Path) -> Path:
    """The wheel of `package` in `folder`. It is fetched only if no intact copy is there."""
    wheel = folder / f"{package}-{VERSION}-py3-none-any.whl"
    if wheel.is_file() and _sha256(wheel) == SHA256[package]:
        return wheel
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        fetched = Path(scratch, wheel.name)
        if supplied := os.environ.get(WHEELS_VARIABLE):
            _copy(Path(supplied, wheel.name).expanduser(), fetched)
        else:
            _download(package, fetched)
        if _sha256(fetched) != SHA256[package]:
            raise BuildError(
                f"The {wheel.name} from {supplied or 'pip'} is not the official one: its SHA-256 "
                f"is {_sha256(fetched)}, not {SHA256[package]}.\n{_HOW_TO_SUPPLY}"
            )
        fetched.replace(wheel)
    return wheel


def _copy(supplied: Path, wheel: Path) -> None:
    if not supplied.is_file():
        raise BuildError(f"{supplied.absolute()} does not exist.\n{_HOW_TO_SUPPLY}")
    shutil.copyfile(supplied, wheel)


def _download(package: str, wheel: Path) -> None:
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command += ["--quiet", "--dest", str(wheel.parent), f"{package}=={VERSION}"]
    if subprocess.run(command, check=False).returncode != 0 or not wheel.is_file():
        raise BuildError(
            f"pip could not download {wheel.name}. The build starts a pip of its own, which sees "
            "PIP_INDEX_URL and pip.conf, but not an index given on the command line or to uv.\n"
            f"{_HOW_TO_SUPPLY}"
        )


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
