"""An optimiser, two learning-rate schedules and a step of averaging that AllenNLP lacks."""

from typing import Any

import torch
from allennlp.training.learning_rate_schedulers import LearningRateScheduler, LinearWithWarmup
from allennlp.training.moving_average import MovingAverage
from allennlp.training.optimizers import Optimizer, make_parameter_groups


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AdamW in one kernel, on a CPU or a GPU. With no weight decay it is Adam."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: list[tuple[list[str], dict[str, Any]]] | None = None,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr, betas, eps, weight_decay, fused=True)


@LearningRateScheduler.register("warmup_fraction")
class WarmupFraction(LinearWithWarmup):
    """Linear warm-up over a fraction of all steps, then linear decay to zero."""

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        num_epochs: int,
        num_steps_per_epoch: int,
        warmup: float = 0.06,
    ) -> None:
        warmup_steps = round(warmup * num_epochs * (num_steps_per_epoch or 0))
        super().__init__(optimizer, num_epochs, num_steps_per_epoch, warmup_steps)

    def step_batch(self, batch_num_total: int | None = None) -> None:
        """The trainer counts the step about to be taken, which would give the last a rate of 0."""
        if batch_num_total is not None and batch_num_total > self.warmup_steps:
            batch_num_total -= 1
        super().step_batch(batch_num_total)


@LearningRateScheduler.register("staircase")
class Staircase(LearningRateScheduler):
    """Multiplies the rate by `decay` after `every` steps."""

    def __init__(
        self, optimizer: torch.optim.Optimizer, decay: float = 0.999, every: int = 100
    ) -> None:
        super().__init__(optimizer)
        self.decay = decay
        self.every = every
        self.steps = 0

    def get_values(self) -> list[float]:
        return [rate * self.decay ** (self.steps // self.every) for rate in self.base_values]

    def step_batch(self, batch_num_total: int | None = None) -> None:
        self.steps = self.steps + 1 if batch_num_total is None else batch_num_total
        for group, rate in zip(self.optimizer.param_groups, self.get_values(), strict=True):
            group["lr"] = rate


def restart_average(average: MovingAverage | None) -> None:
    """Start it from the model's present weights, which were set after the trainer was built."""
    if average is not None:
        weights = {name: parameter.data for name, parameter in average._parameters}
        average.load_state_dict({"shadows": weights})
