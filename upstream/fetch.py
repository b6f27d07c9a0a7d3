"""The two official wheels, downloaded with pip and checked against their hashes."""

import hashlib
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


def fetch_wheel(package: str, folder: Path) -> Path:
    """The wheel of `package` in `folder`. It is downloaded only if no intact copy is there."""
    wheel = folder / f"{package}-{VERSION}-py3-none-any.whl"
    if wheel.is_file() and _sha256(wheel) == SHA256[package]:
        return wheel
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        command += ["--quiet", "--dest", scratch, f"{package}=={VERSION}"]
        downloaded = Path(scratch) / wheel.name
        if subprocess.run(command, check=False).returncode != 0 or not downloaded.is_file():
            raise BuildError(
                f"pip could not download {wheel.name}. To build offline, put it in {folder}."
            )
        if _sha256(downloaded) != SHA256[package]:
            raise BuildError(
                f"The {wheel.name} that pip found is not the official one: its SHA-256 is "
                f"{_sha256(downloaded)}, not {SHA256[package]}. Check pip's index settings."
            )
        downloaded.replace(wheel)
    return wheel


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
