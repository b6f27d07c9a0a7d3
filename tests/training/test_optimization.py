import pytest
import torch

from span_ner.training.optimization import Staircase, WarmupFraction


def rates(make, steps):
    optimizer = torch.optim.SGD([torch.nn.Parameter(torch.zeros(1))], lr=1)
    schedule = make(optimizer)
    for step in steps:
        schedule.step_batch(step)
        yield optimizer.param_groups[0]["lr"]


def test_the_staircase_decays_every_hundred_steps():
    assert list(rates(Staircase, [1, 99, 100, 250])) == pytest.approx([1, 1, 0.999, 0.999**2])


def test_the_rate_warms_up_then_decays_and_no_step_is_wasted():
    found = rates(lambda optimizer: WarmupFraction(optimizer, 2, 3, warmup=1 / 3), range(1, 7))
    assert list(found) == pytest.approx([0.5, 1, 1, 0.75, 0.5, 0.25])
