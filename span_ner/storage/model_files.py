"""The files that make a model what it is, for a digest of it."""

from pathlib import Path

_RUN_FILES = ("config.json", "best.th", "weights.th", "assets/**/*", "vocabulary/*.txt")


def model_files(model: Path) -> list[Path]:
    """Not a run's logs and checkpoints, nor results that were saved beside a model."""
    if model.is_file():
        return [model]
    if (model / "config.json").is_file() and (model / "vocabulary").is_dir():
        found = [path for pattern in _RUN_FILES for path in model.glob(pattern)]
    elif (model / "model.tar.gz").is_file():
        found = [model / "model.tar.gz"]
    else:
        results = (".jsonl", ".log", ".txt", ".html", ".md")
        found = [path for path in model.iterdir() if path.suffix not in results]
    return sorted(path for path in found if path.is_file())
