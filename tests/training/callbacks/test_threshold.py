import numpy as np
import pytest

from span_ner.training.callbacks.threshold import CANDIDATES, choose_candidate

LEAST = np.array([0.5, *CANDIDATES[1:]])  # the untuned rule stands at a half


def simulated_counts(passages, bias, seed):
    """Of a model whose logits for entities and for other spans are both shifted by `bias`."""
    random = np.random.default_rng(seed)
    entities = random.normal(bias + 2, 2, (passages, 1, 4))
    others = random.normal(bias - 2, 2, (passages, 1, 4))
    least = np.log(LEAST / (1 - LEAST))[:, None]
    correct, wrong = ((logits >= least).sum(axis=2) for logits in (entities, others))
    return np.stack([correct, correct + wrong, np.full_like(correct, 4)], axis=2)


def f1(counts):
    correct, predicted, gold = counts.sum(axis=0).T
    return 2 * correct / (predicted + gold)


@pytest.mark.parametrize("passages", [1, 2, 10])
def test_a_model_that_needs_no_tuning_is_not_hurt_by_little_dev_data(passages):
    true_f1 = f1(simulated_counts(5000, 0, seed=99))
    samples = [simulated_counts(passages, 0, seed) for seed in range(20)]
    assert min(true_f1[f1(counts).argmax()] for counts in samples) < true_f1[0] - 0.02
    assert min(true_f1[choose_candidate(counts)] for counts in samples) > true_f1[0] - 0.01


@pytest.mark.parametrize("bias", [-3, 3])
def test_a_clear_gain_is_taken(bias):
    counts = simulated_counts(20, bias, seed=0)
    assert choose_candidate(counts) == f1(counts).argmax() != 0


def test_of_equal_thresholds_the_middle_one_is_taken():
    counts = np.tile([1, 1, 1], (10, len(CANDIDATES), 1))
    assert choose_candidate(counts) == 0
    counts[:, 0, 1] = 2
    assert CANDIDATES[choose_candidate(counts)] == 0.5
