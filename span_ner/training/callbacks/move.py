"""Training on a device that AllenNLP's `cuda_device` cannot name, such as `mps`."""

from typing import Any

import torch
from allennlp.training import GradientDescentTrainer, TrainerCallback


@TrainerCallback.register("move")
class Move(TrainerCallback):
    def __init__(self, serialization_dir: str, device: str) -> None:
        super().__init__(serialization_dir)
        self.device = torch.device(device)

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        trainer.cuda_device = self.device
        trainer.model.to(self.device)
        trainer.optimizer.load_state_dict(trainer.optimizer.state_dict())  # moves recovered state
        if average := trainer._moving_average:
            for copies in (average._shadows, average._backups):
                copies.update({name: tensor.to(self.device) for name, tensor in copies.items()})
        for loader in (trainer.data_loader, trainer._validation_data_loader):
            if loader is not None:
                loader.set_target_device(self.device)
