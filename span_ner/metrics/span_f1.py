"""Micro precision, recall and F1 on exact spans and labels."""

from collections import Counter
from collections.abc import Iterable

import torch.distributed as distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric

from span_ner.scoring.counts import Counts

LabelledSpan = tuple[int, int, str]


@Metric.register("labelled_span_f1")
class SpanF1(Metric):
    """Overall, and with `by_label` also as `f1/LABEL` and so on.

    Distributed workers add up their counts only on a reset, which all of them do together at
    the end of an epoch. Until then each reports its own, so uneven batches cannot hang.
    """

    supports_distributed = True

    def __init__(self, by_label: bool = True) -> None:
        self.by_label = by_label
        self.counts: Counter[tuple[str, str]] = Counter()  # (label, a field of Counts)

    def __call__(self, predicted: Iterable[LabelledSpan], gold: Iterable[LabelledSpan]) -> None:  # type: ignore[override]
        """One text's spans. Exact duplicates count once."""
        predicted, gold = set(predicted), set(gold)
        for kind, spans in ("correct", predicted & gold), ("predicted", predicted), ("gold", gold):
            self.counts.update((label, kind) for _, _, label in spans)

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        counts = self.counts
        if reset:
            if is_distributed():
                everyone: list[Counter] = [Counter()] * distributed.get_world_size()
                distributed.all_gather_object(everyone, counts)
                counts = sum(everyone, Counter())
            self.reset()
        labels = sorted({label for label, _ in counts})
        groups = {"": labels} | {f"/{label}": [label] for label in labels if self.by_label}
        metrics = {}
        for suffix, members in groups.items():
            kinds = ("correct", "predicted", "gold")
            total = Counts(*(sum(counts[label, kind] for label in members) for kind in kinds))
            for name in ("precision", "recall", "f1"):
                metrics[name + suffix] = getattr(total, name)
        return metrics

    def reset(self) -> None:
        self.counts = Counter()
