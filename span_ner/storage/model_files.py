"""The files that make a model what it is, for a digest of it."""

from pathlib import Path

from span_ner.storage.classifiers import classifier_files, is_transformers_model

_RUN_FILES = ("config.json", "best.th", "weights.th", "assets/**/*", "vocabulary/*.txt")
_EXPORT_FILES = ("export.json", "tokenizer.json", "*.onnx", "*.weights", "words_*/*")


def model_files(model: Path) -> list[Path]:
    """Not a run's logs and checkpoints, nor results that were saved beside a model."""
    if model.is_file():
        return [model]
    if (model / "config.json").is_file() and (model / "vocabulary").is_dir():
        found = [path for pattern in _RUN_FILES for path in model.glob(pattern)]
    elif is_transformers_model(model):
        found = classifier_files(model)
    elif (model / "model.tar.gz").is_file():
        found = [model / "model.tar.gz"]
    else:
        found = [path for pattern in _EXPORT_FILES for path in model.glob(pattern)]
    return sorted(path for path in found if path.is_file())


def model_inputs(model: str | Path, weights_file: str | None = None) -> list[Path]:
    """What no output may replace. A model that is fetched lies in the cache, out of the way."""
    path = Path(model).expanduser()
    files = [*model_files(path), path / "model.tar.gz"] if path.exists() else []
    return [*files, Path(weights_file)] if weights_file else files
