"""A run's `README.md`, in the form that Hugging Face shows: labels, data, recipe and scores."""

import json
from dataclasses import asdict
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from span_ner.common.escaping import escape_markdown
from span_ner.common.outputs import atomic_write
from span_ner.common.tables import markdown_table
from span_ner.processing.passages import PassageSettings
from span_ner.storage.stock_transformers import encoder_name, passage_readers
from span_ner.training.continuation import earlier_model
from span_ner.training.replacement import final_folder

_DATA = {"train": "train_data_path", "dev": "validation_data_path", "test": "test_data_path"}


def write_model_card(
    folder: Path, labels: list[str], metrics: dict[str, Any], sizes: dict[str, str]
) -> None:
    """`sizes` describes each split that the run read."""
    config = json.loads((folder / "config.json").read_bytes())
    model, trainer = config["model"], config["trainer"]
    reader = (passage_readers(config) or [config["dataset_reader"]])[0]
    passages = asdict(PassageSettings()) | reader
    encoder = _short(encoder_name(config) or "none")
    recipe = {
        "architecture": model["type"],
        "encoder": encoder,
        "started from": _short(earlier_model(config)[0] or encoder),
        "clash rule": model.get("clash", "nested"),
        "passage, margin": "{passage_pieces}, {margin} word pieces".format_map(passages),
        "epochs": metrics.get("epoch", -1) + 1,
        "optimiser": json.dumps(trainer.get("optimizer")),
        "seed": config.get("random_seed"),
        "span_ner": version("span-ner"),
    }
    if earlier := model.get("earlier"):
        recipe["labels left to that model"] = ", ".join(earlier["kept_labels"])
    if teachers := config["data_loader"].get("teachers"):
        recipe["taught by"] = _short(teachers)
    scored, chosen = {"dev": "best_validation_", "test": "test_"}, "The epoch was"
    if metrics.get("tuned_threshold") is not None:
        scored["dev"], chosen = "tuned_validation_", "The epoch and the threshold were"
        recipe["threshold"] = f"{metrics['tuned_threshold']:g}, tuned on dev"
    data = [[split, _short(config[_DATA[split]]), size] for split, size in sizes.items()]
    if unlabelled := config["data_loader"].get("unlabelled_data"):
        data.insert(1, ["unlabelled", _short(unlabelled), "counted in train"])
    scores = []
    kind = "proposal_" if model["type"] == "region_proposer" else ""
    for (split, prefix), label in product(scored.items(), ["", *labels]):
        suffix = f"/{label}" if label else ""
        keys = [f"{prefix}{kind}{name}{suffix}" for name in ("precision", "recall", "f1")]
        if all(key in metrics for key in keys):
            scores.append([split, label or "all", *(f"{metrics[key]:.2%}" for key in keys)])
    sections = [
        "---\nlibrary_name: span-ner\ntags: [named-entity-recognition, allennlp]\n---",
        f"# {escape_markdown(final_folder(folder).resolve().name)}",
        f"A span_ner model. Its labels: {', '.join(map(escape_markdown, labels))}.",
        '```python\nimport span_ner\n\nspan_ner.load("model.tar.gz").tag("Some text.")\n```',
        "## Data",
        _table(["Split", "Source", "Size"], data),
        "## Recipe",
        _table(["Setting", "Value"], [list(item) for item in recipe.items()]),
        "`config.json` has the rest.",
        "## Scores",
        f"Exact span and label. {chosen} chosen on dev, so dev scores lean high.\n\n"
        + _table(["Split", "Label", "Precision", "Recall", "F1"], scores)
        if scores
        else "The run had no dev data, and scored no test data.",
    ]
    with atomic_write(folder / "README.md") as file:
        file.write("\n\n".join(sections) + "\n")


def _short(source: str | list[str] | dict[str, str]) -> str:
    """A card is for sharing, so a local path is cut to its last part."""
    if not isinstance(source, str):
        return ", ".join(map(_short, source.values() if isinstance(source, dict) else source))
    return Path(source).name if Path(source).is_absolute() else source


def _table(header: list[str], rows: list[list[Any]]) -> str:
    return markdown_table([header, *([str(c) for c in row] for row in rows)], padded=False)
