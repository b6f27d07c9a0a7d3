"""Decides which labels the earlier model keeps, and which are trained on the new data.

Training on narrow data makes a model forget, whatever it is taught on that text. So a label is
either trained, or left to a fixed copy of the earlier model: see `SpanModel.earlier_models`.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from inspect import signature

from span_ner.dataset_readers.passage_reader import PassageReader
from span_ner.errors import UserError
from span_ner.processing.passages import PassageSettings
from span_ner.storage.stock_transformers import Config, passage_readers, section
from span_ner.training.continuation import earlier_model
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)

AMPLE_MARKS = 20  # data with so many of each old label is taken to annotate them all
STRAY_MARKS, STRAY_SHARE = 5, 0.1  # a label with less than both is marked only by the way

_PASSAGE_KEYS = [key for key in asdict(PassageSettings()) if key != "window"]


def settle_kept_labels(config: Config, data: TrainingData) -> None:
    archive, wanted = earlier_model(config)
    if not (data.earlier and wanted):
        return
    if "region_proposer" in (config["model"].get("type"), data.earlier.config["model"]["type"]):
        return  # it gives no labels
    old = data.earlier.labels
    marks = Counter(entity.label for document in data.documents for entity in document.entities)
    # A teacher sees only the marked text, unless there is other text for it.
    taught = AMPLE_MARKS if data.loader.get("unlabelled_data") or not marks else 0
    marks.update({label: taught for teacher in data.teachers for label in teacher.labels})
    if wanted is True:
        kept = labels_to_keep(old, data.earlier.kept_labels, marks)
    elif unknown := [label for label in wanted if label not in old]:
        raise UserError(f"keep_labels names {unknown[0]!r}, and {archive} has: {', '.join(old)}.")
    else:
        kept = [label for label in old if label in wanted]
    if not kept:
        logger.info("All labels are trained on the new data.")
        return
    trained = [label for label in dict.fromkeys([*old, *marks]) if label not in kept]
    if not trained:
        raise UserError(
            f"The training data marks no label that is left to learn, as {archive} keeps "
            f"{', '.join(kept)}. To train those too, set keep_labels=false."
        )
    ignored = sum(marks[label] for label in kept)
    logger.warning(
        f"The earlier model is kept as it is for {', '.join(kept)}"
        + (f", whose {ignored:,} marks in the new data change nothing" if ignored else "")
        + f". A copy of it learns {', '.join(trained)}, and tagging runs both. "
        "To train all labels on the new data, set keep_labels=false."
    )
    config["model"]["earlier"] = {"archive": archive, "kept_labels": kept}
    _read_as_earlier(config, data.earlier.config)


def labels_to_keep(old: Sequence[str], fixed: Sequence[str], marks: Counter[str]) -> list[str]:
    """Of the `old` labels, of which `fixed` are kept already. `marks` counts the new data's."""
    if all(marks[label] >= AMPLE_MARKS for label in old):
        return []
    if marks.keys() - set(old):  # the data is there to add a label
        return list(old)
    least = max(1, min(STRAY_MARKS, STRAY_SHARE * marks.total()))
    meant = {label for label in old if marks[label] >= least}
    trained = meant.difference(fixed) or meant
    return [label for label in old if label not in trained]


def take_kept_labels(config: Config, stored: Config) -> None:
    """Those of a stopped run."""
    if earlier := section(stored, "model", "earlier"):
        config["model"]["earlier"] = earlier
        _read_as_earlier(config, stored)


def _read_as_earlier(config: Config, earlier: Config) -> None:
    """All the models score the same passages, so these are cut as the earlier one knows them."""
    defaults = signature(PassageReader).parameters
    known = passage_readers(earlier)[-1]
    settings = {key: known.get(key, defaults[key].default) for key in _PASSAGE_KEYS}
    changed = set()
    for reader in passage_readers(config):
        own = {key: reader.get(key, defaults[key].default) for key in settings}
        changed |= {key for key in own if own[key] not in (settings[key], "auto", None)}
        reader.update(settings)
    if changed:
        logger.info(f"The earlier model's settings hold for {', '.join(sorted(changed))}.")
    if section(config, "vocabulary").get("type") == "continued":
        config["vocabulary"]["labels_only"] = True
