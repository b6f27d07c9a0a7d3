"""Matches the labels of dev and test data to the model's, as `evaluate` does."""

from collections.abc import Sequence

from allennlp.data import DataLoader

from span_ner.processing.supervision import REGION, Gold
from span_ner.scoring.labels import spellings, warn_of_unknown


def match_labels(loader: DataLoader | None, labels: Sequence[str], name: str) -> None:
    """Spells each as the model does if they differ only in case, and names those that it lacks."""
    if loader is None or list(labels) == [REGION]:
        return
    golds = [instance["gold"].metadata for instance in loader.iter_instances()]
    marked = {label for gold in golds for _, _, label in gold.entities}
    annotated = {label for gold in golds for label in gold.annotated_labels or ()}
    new = spellings(marked | annotated, labels, name)
    for gold in golds if new else ():
        _rename(gold, new)
    marked = {new.get(label, label) for label in marked}
    warn_of_unknown(marked, labels, name, "the field read_options.rename_labels")


def _rename(gold: Gold, new: dict[str, str]) -> None:
    gold.entities = [(start, end, new.get(label, label)) for start, end, label in gold.entities]
    for targets in gold.targets.values():
        targets.update({span: new.get(label, label) for span, label in targets.items()})
    for seconds in gold.second_labels.values():
        seconds[:] = [(span, new.get(label, label)) for span, label in seconds]
    if gold.annotated_labels is not None:
        gold.annotated_labels = frozenset(new.get(label, label) for label in gold.annotated_labels)
