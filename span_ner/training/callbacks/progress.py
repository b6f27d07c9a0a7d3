"""One progress bar for a whole run, and a line an epoch."""

import logging
import sys
import time
from typing import Any

from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer, TrainerCallback
from tqdm import tqdm

logger = logging.getLogger(__name__)

_SHOWN = {
    "training_loss": "loss {:.4g}",
    "validation_precision": "dev P {:.2%}",
    "validation_recall": "R {:.2%}",
    "validation_f1": "F1 {:.2%}",
    "validation_proposal_precision": "proposal P {:.2%}",
    "validation_proposal_recall": "R {:.2%}",
}
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed} gone{postfix}"
_SECONDS_BETWEEN_LOGGED_BARS = 60


@TrainerCallback.register("progress")
class Progress(TrainerCallback):
    """Where standard error is no terminal, the bar is a plain line once a minute.

    Adds `training_words_per_second` to the run's metrics, and `training_hours` and
    `training_cpu_hours`, which include validation and go on counting after a recovery. The words
    and the CPU hours are those of all workers.
    """

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        self.bar: tqdm | None = None
        self.words = self.words_in_epoch = 0
        self.seconds = 0.0
        self.clock = self.last_line = time.perf_counter()
        self.zero_hours = _clocks()
        self.cpu_clock = time.process_time()

    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        super().on_start(trainer, is_primary, **kwargs)
        steps = -(-len(trainer.data_loader) // trainer._num_gradient_accumulation_steps)
        done = trainer._start_after_epochs_completed * steps
        done += trainer._start_after_batches_in_epoch_completed
        if is_primary:
            self.bar = tqdm(
                total=steps * trainer._num_epochs,
                initial=done,
                desc="training",
                bar_format=_BAR,
                dynamic_ncols=True,
                leave=False,
                disable=not sys.stderr.isatty(),
            )
            self.total, self.done = steps * trainer._num_epochs, done
        self.clock = self.last_line = time.perf_counter()
        self.pace_from = (self.clock, done)  # the time left is judged by the steps since

    def on_batch(  # type: ignore[override]
        self,
        trainer: GradientDescentTrainer,
        batch_inputs: list[dict[str, Any]],
        batch_outputs: list[dict[str, Any]],
        batch_metrics: dict[str, Any],
        epoch: int,
        batch_number: int,
        is_training: bool,
        **kwargs: Any,
    ) -> None:
        if not is_training:
            return
        words = sum(len(p.words) for b in batch_inputs for p in b["passages"]["passages"])
        self.words += words
        self.words_in_epoch += words
        if self.bar is None:
            return
        now = time.perf_counter()
        self.seconds += now - self.clock
        self.clock = now
        self.done += 1
        since, done_then = self.pace_from
        pace = (now - since) / (self.done - done_then)
        left = f"{tqdm.format_interval(pace * (self.total - self.done))} left"
        if not self.bar.disable:
            self.bar.set_description_str(f"epoch {epoch + 1}/{trainer._num_epochs}", refresh=False)
            self.bar.set_postfix_str(f"{left}, loss {batch_metrics['loss']:.4g}", refresh=False)
            self.bar.update()
        elif now - self.last_line > _SECONDS_BETWEEN_LOGGED_BARS:
            logger.info(f"  {self.done / self.total:.0%} done, {left}")
            self.last_line = now

    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        self._add_other_workers()
        if self.bar is not None and self.words and "training_loss" in metrics:
            speed = self.words / self.seconds
            parts = [text.format(metrics[key]) for key, text in _SHOWN.items() if key in metrics]
            best = "validation_loss" in metrics and metrics.get("best_epoch") == epoch
            with tqdm.external_write_mode(sys.stderr):
                logger.info(
                    f"epoch {epoch + 1}/{trainer._num_epochs}  {'  '.join(parts)}  "
                    f"{speed:,.0f} words/s{'  (best)' if best else ''}"
                )
        self.clock = self.last_line = time.perf_counter()
        if epoch == 0 and self.bar is not None:  # it fills the caches, so the others are faster
            self.pace_from = (self.clock, self.done)

    def on_end(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        if metrics is not None and self.seconds:
            metrics["training_words_per_second"] = self.words / self.seconds
            metrics |= self._hours()
        if self.bar is not None:
            self.bar.close()

    def state_dict(self) -> dict[str, Any]:
        return {"words": self.words, "seconds": self.seconds} | self._hours()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.words, self.seconds = state_dict["words"], state_dict["seconds"]
        self.zero_hours = {name: now - state_dict.get(name, 0) for name, now in _clocks().items()}

    def _add_other_workers(self) -> None:
        """Count their words and CPU time since the last call, which every worker must make."""
        self.words += dist_reduce_sum(self.words_in_epoch) - self.words_in_epoch
        self.words_in_epoch = 0
        before, self.cpu_clock = self.cpu_clock, time.process_time()
        own = self.cpu_clock - before
        self.zero_hours["training_cpu_hours"] -= (dist_reduce_sum(own) - own) / 3600

    def _hours(self) -> dict[str, float]:
        return {name: now - self.zero_hours[name] for name, now in _clocks().items()}


def _clocks() -> dict[str, float]:
    return {
        "training_hours": time.perf_counter() / 3600,
        "training_cpu_hours": time.process_time() / 3600,
    }
