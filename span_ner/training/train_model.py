"""The top-level `type` of the templates: AllenNLP's `TrainModel`, with what a run adds to it."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.data import DataLoader

from span_ner.errors import UserError
from span_ner.models.span_model import SpanModel
from span_ner.training.checks import drop_gpu_settings
from span_ner.training.continuation import copy_weights, earlier_model, reuse_encoder_files
from span_ner.training.distillation.configuring import complete_loader, spare_unmarked_labels
from span_ner.training.distillation.loader import treat_as_unannotated
from span_ner.training.held_out_labels import match_labels
from span_ner.training.model_card import write_model_card
from span_ner.training.optimization import restart_average
from span_ner.training.quiet import log_to_file_only
from span_ner.training.run_record import write_run_record


@TrainModel.register("span_ner", constructor="from_partial_objects")
class SpanTrainModel(TrainModel):
    """Takes one more key, `initial_model`: a model whose weights training starts from.

    It goes on deciding those of its labels that the data is not there to train. To choose, give it
    as `{archive: MODEL, keep_labels: false}`, or with a list of the labels to keep.
    """

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> TrainModel:
        log_to_file_only()
        initial_model, keep_labels = earlier_model(params.params)
        params.pop("initial_model", None)
        complete_loader(params.params, initial_model if keep_labels else None)
        run = extras["serialization_dir"]
        if initial_model and reuse_encoder_files(params.params, initial_model, run):
            params.params["model"]["encoder"]["passage_embedder"]["load_pretrained"] = False
        if not params.params.get("evaluate_on_test"):
            params.pop("test_data_path", None)  # or AllenNLP would read it, for nothing
        drop_gpu_settings(params.params)
        try:
            built = super().from_params(params, *args, **extras)
        except UserError:
            raise
        except (TypeError, ValueError) as error:
            logging.getLogger().info("The config could not be built.", exc_info=True)
            raise UserError(
                f"The config cannot be built: {error}\nCheck the values that you changed. "
                f"The log in {run} has the details."
            ) from error
        if initial_model:
            marks = _trained_marks(built.trainer.data_loader, built.model)
            copy_weights(initial_model, built.model, Path(built.serialization_dir), marks)
            restart_average(built.trainer._moving_average)
        for name, loader in (
            ("the dev data", built.trainer._validation_data_loader),
            ("the test data", built.evaluation_data_loader),
        ):
            match_labels(loader, built.model.labels, name)
            spare_unmarked_labels(built.trainer.data_loader, loader)
            _spare_kept_labels(loader, built.model)
        write_run_record(Path(built.serialization_dir), next(built.model.parameters()).device)
        return built

    def run(self) -> dict[str, Any]:
        metrics = super().run()
        if "epoch" not in metrics:  # recovered after the last epoch, so this process trained none
            last = self.trainer._start_after_epochs_completed - 1
            saved = Path(self.serialization_dir, f"metrics_epoch_{last}.json")
            metrics = (json.loads(saved.read_bytes()) if saved.is_file() else {}) | metrics
        return metrics

    def finish(self, metrics: dict[str, Any]) -> None:
        # Beside the final metrics, the archive of an earlier Ctrl-C would pass for the final one.
        Path(self.serialization_dir, "model.tar.gz").unlink(missing_ok=True)
        super().finish(metrics)
        loaders = {
            "train": self.trainer.data_loader,
            "dev": self.trainer._validation_data_loader,
            "test": self.evaluation_data_loader,
        }
        sizes = {split: _size(loader) for split, loader in loaders.items() if loader is not None}
        write_model_card(Path(self.serialization_dir), self.model.labels, metrics, sizes)


def _spare_kept_labels(loader: DataLoader | None, model: SpanModel) -> None:
    """A kept label is not scored on data that never marks it."""
    if loader is not None and model.kept_labels:
        golds = [instance["gold"].metadata for instance in loader.iter_instances()]
        spared = {label for gold in golds for label in gold.unannotated_labels}
        treat_as_unannotated(golds, [*spared, *model.kept_labels])


def _trained_marks(loader: DataLoader, model: SpanModel) -> Counter[str]:
    golds = (instance["gold"].metadata for instance in loader.iter_instances())
    labels = (label for gold in golds for _, _, label in gold.entities)
    return Counter(label for label in labels if label not in model.kept_labels)


def _size(loader: DataLoader) -> str:
    words = entities = 0
    for instance in loader.iter_instances():
        words += len(instance["passages"].metadata.words)
        entities += len(instance["gold"])
    return f"{words:,} words, {entities:,} entities"
