"""Chooses the threshold with the best F1 on the dev data."""

import logging
from collections.abc import Sequence
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

from span_ner.dataset_readers.wrappers import passage_reader_of
from span_ner.errors import UserError
from span_ner.predictors.torch_backend import TorchBackend
from span_ner.processing.batching import group_by_size
from span_ner.processing.decoders import decode_sentences
from span_ner.processing.passages import Passage
from span_ner.processing.supervision import Gold
from span_ner.scoring.counts import Counts
from span_ner.storage.assets import write_threshold
from span_ner.tagger import Backend, Tagger

logger = logging.getLogger(__name__)

# Negative sampling pushes all scores up, so the steps are finer near 1.
THRESHOLDS = (*(n / 20 for n in range(1, 20)), 0.98, 0.99, 0.995, 0.999)


@TrainerCallback.register("tune_threshold")
class TuneThreshold(TrainerCallback):
    """When training ends, tunes the best epoch's threshold, and stores it for the archive.

    Adds `tuned_threshold` and `tuned_validation_f1` to the run's metrics.
    """

    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        super().on_start(trainer, is_primary, **kwargs)
        if trainer._validation_data_loader is None:
            raise UserError("tune_threshold needs dev data: name dev_data, without train_on_dev.")

    def on_end(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any] | None = None,
        epoch: int | None = None,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        if metrics is None or not is_primary:  # None: training failed, or was stopped
            return
        loader = trainer._validation_data_loader  # every worker's holds all of the data
        data = [(i["passages"].metadata, i["gold"].metadata) for i in loader.iter_instances()]
        if reason := _why_untunable([gold for _, gold in data], trainer.model.labels):
            logger.warning(f"The threshold is not tuned: {reason}.")
            return
        f1 = f1_by_threshold(TorchBackend(trainer.model, passage_reader_of(loader)), data)
        trainer.model.threshold = threshold = best_threshold(f1)
        write_threshold(self.serialization_dir, threshold)
        metrics |= {"tuned_threshold": threshold, "tuned_validation_f1": f1[threshold]}


def f1_by_threshold(backend: Backend, data: Sequence[tuple[Passage, Gold]]) -> dict[float, float]:
    """F1 at each of THRESHOLDS. A passage is scored once, and decoded at every one."""
    backend = Tagger(backend).backend
    correct, predicted = (dict.fromkeys(THRESHOLDS, 0) for _ in range(2))
    total = 0
    for batch in group_by_size([len(p.pieces.ids) for p, _ in data], backend.batch_pieces):
        scored = backend.score([data[index][0] for index in batch], THRESHOLDS[0])
        for index, spans in zip(batch, scored, strict=True):
            passage, gold = data[index]
            wanted = set(gold.judged(gold.entities))
            total += len(wanted)
            for least in THRESHOLDS:
                kept = decode_sentences(
                    backend.decoder, [passage], (s for s in spans if s.score >= least)
                )
                found = set(
                    gold.judged((*passage.characters(s.start, s.end), s.label) for s in kept)
                )
                correct[least] += len(found & wanted)
                predicted[least] += len(found)
    return {least: Counts(correct[least], predicted[least], total).f1 for least in THRESHOLDS}


def best_threshold(f1: dict[float, float]) -> float:
    """The threshold with the best F1; of equally good ones, the nearest to a half."""
    return max(f1, key=lambda least: (f1[least], -abs(least - 0.5)))


def _why_untunable(golds: Sequence[Gold], labels: Sequence[str]) -> str | None:
    if all(gold.marked_share < 1 for gold in golds):
        return "the dev data misses entities, so it would favour one that misses them too"
    unjudged = [label for label in labels if not any(gold.annotates(label) for gold in golds)]
    return f"the dev data does not look for {', '.join(unjudged)}" if unjudged else None
