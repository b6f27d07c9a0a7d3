"""The data loader of a run that has teachers."""

import copy
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from allennlp.data import DataLoader, DatasetReader, Instance, TensorDict
from allennlp.data.data_loaders import MultiProcessDataLoader

from span_ner.dataset_readers.passage_reader import Example, PassageReader
from span_ner.errors import UserError
from span_ner.processing.supervision import Gold
from span_ner.training.distillation.ensemble import Ensemble
from span_ner.training.distillation.teacher import Teacher
from span_ner.training.distillation.unlabelled import UnlabelledText
from span_ner.training.sampler import PassageSampler

logger = logging.getLogger(__name__)


@DataLoader.register("taught")
class TaughtLoader(MultiProcessDataLoader):
    """The gold passages with their teachers' probabilities, spread evenly among unlabelled ones.

    teachers: MODELs, of any architecture and tokenizer.
    teacher_weight: their weight in the targets where there is gold too.
    earlier_model: a MODEL that teaches only the labels that the gold does not annotate.
    unlabelled_data, unlabelled_options: raw text in any format, and its `read_options`.
    held_out: the dev and test data, whose texts are kept out of the unlabelled.
    teacher_device: as in `span_ner.load`.
    teacher_int8: the teachers multiply in int8, on a CPU that has AVX2.

    A teacher's label that the gold never marks counts as not annotated.
    """

    reader: PassageReader

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        teachers: list[str] | None = None,
        teacher_weight: float = 0.5,
        earlier_model: str | None = None,
        unlabelled_data: list[str] | None = None,
        unlabelled_options: dict[str, Any] | None = None,
        held_out: list[str] | None = None,
        teacher_device: str | None = None,
        teacher_int8: bool = False,
        **kwargs: Any,
    ) -> None:
        sampler = kwargs.get("batch_sampler")
        if not isinstance(reader, PassageReader) or kwargs.get("max_instances_in_memory"):
            raise UserError("A teacher needs the span_ner reader, and no max_instances_in_memory.")
        if not teachers and not earlier_model:
            raise UserError("Name a teacher: a trained model to learn from.")
        if not 0 <= teacher_weight <= 1:
            raise UserError(f"teacher_weight must be from 0 to 1, not {teacher_weight}.")
        if unlabelled_data and not isinstance(sampler, PassageSampler):
            raise UserError("unlabelled_data needs the batch_sampler `passages`.")
        members = [Teacher(name, teacher_device, teacher_int8) for name in teachers or ()]
        earlier = Teacher(earlier_model, teacher_device) if earlier_model else None
        ensemble = Ensemble(members, teacher_weight, earlier, reader.flat)

        examples = list(reader.read_examples(data_path))
        golds = [gold for example in examples for gold in example.golds]
        self.unmarked_labels = treat_as_unannotated(golds, ensemble.labels)
        if self.unmarked_labels and golds:
            _say_who_teaches(self.unmarked_labels, members)
        self.unlabelled: UnlabelledText | None = None
        self._gold = _instances(reader, list(ensemble.with_soft_targets(examples)))
        if unlabelled_data:
            options = unlabelled_options or {}
            self.unlabelled = UnlabelledText(
                unlabelled_data, options, held_out or [], reader, ensemble
            )
        elif not golds:
            raise UserError("There is nothing to train on: name train_data or unlabelled_data.")

        self._unlabelled_batches = 0
        if self.unlabelled and isinstance(sampler, PassageSampler):
            self._pool_sampler = copy.copy(sampler)
            # It is the gold that is repeated to fill an epoch, if there is any.
            share = sampler.min_batches // len(self.unlabelled.pools())
            self._pool_sampler.min_batches = 0 if golds else share
            self.reader = reader
            pools = map(self._pool, self.unlabelled.pools())
            self._unlabelled_batches = sum(map(self._pool_sampler.get_num_batches, pools))
        super().__init__(reader, data_path, **kwargs)

    def __len__(self) -> int:
        return self.batches_per_epoch or self._gold_batches() + self._unlabelled_batches

    def iter_instances(self) -> Iterator[Instance]:
        self._instances = self._gold
        yield from self._gold
        for pool in self.unlabelled.pools() if self.unlabelled else ():
            yield from self._pool(pool)

    def _iter_batches(self) -> Iterator[TensorDict]:
        gold = self._instances_to_batches(self._gold, move_to_device=True)
        unlabelled = self._iter_unlabelled()
        count = self._gold_batches()
        total = count + self._unlabelled_batches
        for step in range(total):
            is_gold = (step + 1) * count // total > step * count // total
            yield next(gold if is_gold else unlabelled)

    def _gold_batches(self) -> int:
        if self.batch_sampler is None:
            return super().__len__()
        return self.batch_sampler.get_num_batches(self._gold)

    def _iter_unlabelled(self) -> Iterator[TensorDict]:
        assert self.unlabelled
        pools = list(self.unlabelled.pools())
        self._pool_sampler.random.shuffle(pools)
        batcher = copy.copy(self)
        batcher.batch_sampler = self._pool_sampler
        for pool in pools:
            yield from batcher._instances_to_batches(self._pool(pool), move_to_device=True)

    def _pool(self, pool: int) -> list[Instance]:
        assert self.unlabelled
        instances = [self.reader.text_to_instance(*pair) for pair in self.unlabelled.read(pool)]
        for instance in instances:
            self.reader.apply_token_indexers(instance)
        return instances


def treat_as_unannotated(golds: Sequence[Gold], labels: Sequence[str]) -> list[str]:
    """Those of `labels` that no gold marks or names. They become `unannotated_labels`."""
    known = {entity[2] for gold in golds for entity in gold.entities}
    known.update(label for gold in golds for label in gold.annotated_labels or ())
    unmarked = [label for label in labels if label not in known]
    for gold in golds:
        gold.unannotated_labels = frozenset(unmarked)
    return unmarked


def _instances(reader: PassageReader, examples: list[Example]) -> list[Instance]:
    pairs = (pair for e in examples for pair in zip(e.passages, e.golds, strict=True))
    instances = [reader.text_to_instance(*pair) for pair in pairs][: reader.max_instances]
    for instance in instances:
        reader.apply_token_indexers(instance)
    return instances


def _say_who_teaches(labels: list[str], teachers: list[Teacher]) -> None:
    taught = [label for label in labels if any(label in t.labels for t in teachers)]
    if taught:
        logger.warning(f"The data never marks {', '.join(taught)}, so the teacher alone does.")
