"""What a run's config implies for its teachers, and what they imply for its scores."""

import copy
from typing import Any

from allennlp.data import DataLoader

from span_ner.storage.stock_transformers import section
from span_ner.training.distillation.loader import TaughtLoader, treat_as_unannotated


def complete_loader(config: dict[str, Any], earlier_model: str | None) -> None:
    """Name the held-out data to the loader, and the model that training goes on from."""
    loader = section(config, "data_loader")
    if earlier_model and section(config, "model").get("type") != "region_proposer":
        is_plain = loader.get("type", "multiprocess") == "multiprocess"
        is_plain = is_plain and not loader.get("max_instances_in_memory")
        if is_plain and section(config, "dataset_reader").get("type") == "span_ner":
            config.setdefault("validation_data_loader", copy.deepcopy(loader))
            loader["type"] = "taught"
        if loader.get("type") == "taught":
            loader.setdefault("earlier_model", earlier_model)
    if loader.get("type") == "taught":
        paths = [config.get(key) or [] for key in ("validation_data_path", "test_data_path")]
        names = [name for path in paths for name in (path if isinstance(path, list) else [path])]
        loader.setdefault("held_out", names)


def spare_unmarked_labels(train: DataLoader, held_out: DataLoader | None) -> None:
    """A taught label that neither the training data nor this data marks is not scored on it."""
    if isinstance(train, TaughtLoader) and held_out is not None:
        golds = [instance["gold"].metadata for instance in held_out.iter_instances()]
        treat_as_unannotated(golds, train.unmarked_labels)
