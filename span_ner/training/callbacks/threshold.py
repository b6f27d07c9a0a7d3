"""Chooses a threshold on the dev data, where that clearly beats the model's own rule."""

import logging
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from allennlp.training import GradientDescentTrainer, TrainerCallback

from span_ner.dataset_readers.wrappers import passage_reader_of
from span_ner.errors import UserError
from span_ner.metrics.counting import RATIOS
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
CANDIDATES = (None, *sorted(THRESHOLDS, key=lambda least: abs(least - 0.5)))  # ties go to the first
FEWEST_PASSAGES = 8  # with fewer, resampling cannot tell a gain from luck
RESAMPLES = 500
LEAST_WINS = 0.8  # the share of the resamples in which tuning must gain


@TrainerCallback.register("tune_threshold")
class TuneThreshold(TrainerCallback):
    """When training ends, tunes the best epoch's threshold, and stores it for the archive.

    Adds `tuned_threshold` to the run's metrics, which is null if the model's own rule stays, and
    the dev scores of the model as it is stored: `tuned_validation_f1` and so on.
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
        kept = trainer.model.kept_labels  # their models have thresholds of their own
        tuned = [label for label in trainer.model.labels if label not in kept]
        if reason := _why_untunable([gold for _, gold in data], tuned):
            logger.warning(f"The threshold is not tuned: {reason}.")
            return
        backend = TorchBackend(trainer.model, passage_reader_of(loader))
        labels, counts = count_by_candidate(backend, data, kept)
        chosen = choose_candidate(counts.sum(axis=2))
        if (threshold := CANDIDATES[chosen]) is None:
            logger.info("No threshold clearly gains on dev, so the model's own rule stays.")
        else:
            trainer.model.threshold = threshold
            write_threshold(self.serialization_dir, threshold)
        metrics["tuned_threshold"] = threshold
        by_label = counts[:, chosen].sum(axis=0)  # (labels, 3)
        suffixes = ["", *(f"/{label}" for label in labels)]
        for suffix, row in zip(suffixes, [by_label.sum(axis=0), *by_label], strict=True):
            total = Counts(*row.tolist())
            metrics |= {f"tuned_validation_{name}{suffix}": getattr(total, name) for name in RATIOS}


def count_by_candidate(
    backend: Backend, data: Sequence[tuple[Passage, Gold]], untuned_labels: Container[str] = ()
) -> tuple[list[str], np.ndarray]:
    """The labels, and (passages, CANDIDATES, labels, 3): correct, predicted and gold entities."""
    backend = Tagger(backend).backend
    labels = sorted({*backend.labels, *(label for _, gold in data for *_, label in gold.entities)})
    columns = {label: column for column, label in enumerate(labels)}
    counts = np.zeros((len(data), len(CANDIDATES), len(labels), 3), np.int32)
    for batch in group_by_size([len(p.pieces.ids) for p, _ in data], backend.batch_pieces):
        passages = [data[index][0] for index in batch]
        # The model's own rule may be no number, so it takes a pass of its own.
        scored = backend.score(passages, None), backend.score(passages, min(THRESHOLDS))
        for index, untuned, likely in zip(batch, *scored, strict=True):
            passage, gold = data[index]
            wanted = set(gold.judged(gold.entities))
            fixed = [span for span in untuned if span.label in untuned_labels]
            free = [span for span in likely if span.label not in untuned_labels]
            for least, row in zip(CANDIDATES, counts[index], strict=True):
                spans = untuned if least is None else fixed + [s for s in free if s.score >= least]
                kept = decode_sentences(backend.decoder, [passage], spans)
                found = set(
                    gold.judged((*passage.characters(s.start, s.end), s.label) for s in kept)
                )
                for kind, entities in enumerate((found & wanted, found, wanted)):
                    for *_, label in entities:
                        row[columns[label], kind] += 1
    return labels, counts


def choose_candidate(counts: np.ndarray) -> int:
    """The candidate with the best F1 if tuning gains on passages that it did not see; else 0.

    `counts` is (passages, candidates, 3). Each bootstrap resample chooses its own best candidate,
    which is compared with candidate 0 on the passages that the resample left out.
    """
    counts = counts[counts.any(axis=(1, 2))].astype(np.float64)
    passages = len(counts)
    if passages < FEWEST_PASSAGES:
        return 0
    generator = np.random.default_rng(0)
    wins = 0
    for _ in range(RESAMPLES):
        draws = np.bincount(generator.integers(passages, size=passages), minlength=passages)
        best = _f1(np.tensordot(draws, counts, 1)).argmax()
        left_out = _f1(np.tensordot(draws == 0, counts, 1))  # (candidates,)
        wins += left_out[best] > left_out[0]
    return int(_f1(counts.sum(axis=0)).argmax()) if wins >= LEAST_WINS * RESAMPLES else 0


def _f1(counts: np.ndarray) -> np.ndarray:
    """(candidates, 3) -> (candidates,)"""
    correct, predicted, gold = counts.T
    return 2 * correct / np.maximum(1, predicted + gold)


def _why_untunable(golds: Sequence[Gold], labels: Sequence[str]) -> str | None:
    if all(gold.marked_share < 1 for gold in golds):
        return "the dev data misses entities, so it would favour one that misses them too"
    unjudged = [label for label in labels if not any(gold.annotates(label) for gold in golds)]
    return f"the dev data does not look for {', '.join(unjudged)}" if unjudged else None
