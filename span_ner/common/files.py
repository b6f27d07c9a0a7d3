"""Where span_ner keeps files, and how it knows one by its content."""

import hashlib
import os
from pathlib import Path


def data_folder() -> Path:
    return Path(os.environ.get("SPAN_NER_DATA") or "data")


def cache_folder() -> Path:
    if os.environ.get("SPAN_NER_CACHE"):
        return Path(os.environ["SPAN_NER_CACHE"])
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "span_ner"


def shipped_folder(name: str) -> Path:
    """`training_config` or `fixtures`: inside an installed package, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
