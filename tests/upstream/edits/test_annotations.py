import pytest
from allennlp.common import FromParams, Params
from allennlp.common.checks import ConfigurationError
from allennlp.training import GradientDescentTrainer


class Part(FromParams):
    def __init__(self, size: int):
        self.size = size


class Whole(FromParams):
    def __init__(self, part: Part | None = None, parts: list[Part] | None = None):
        self.part, self.parts = part, parts


def test_an_optional_written_with_a_bar_is_constructed():
    whole = Whole.from_params(Params({"part": {"size": 1}, "parts": [{"size": 2}]}))
    assert (whole.part.size, whole.parts[0].size) == (1, 2)
    assert Whole.from_params(Params({})).part is None


def test_the_trainer_refuses_a_key_that_it_does_not_know():
    with pytest.raises(ConfigurationError, match="num_epoch"):
        GradientDescentTrainer(None, None, None, cuda_device=-1, num_epoch=1)
