from itertools import product

import pytest
import torch
from torch.testing import assert_close

from span_ner.modules.biaffine import biaffine


@pytest.mark.parametrize(("sentences", "words", "dim", "outputs"), [(2, 5, 4, 3), (1, 1, 1, 1)])
def test_it_is_the_papers_formula(sentences, words, dim, outputs):
    torch.manual_seed(0)
    starts, ends = torch.randn(2, sentences, words, dim)
    u, w, b = torch.randn(dim, outputs, dim), torch.randn(outputs, 2 * dim), torch.randn(outputs)
    weight = torch.empty(dim + 1, outputs, dim + 1)
    weight[:-1, :, :-1], weight[-1, :, -1] = u, b
    weight[:-1, :, -1], weight[-1, :, :-1] = w[:, :dim].T, w[:, dim:]

    wanted = torch.empty(sentences, words, words, outputs)
    for s, i, j, c in product(*map(range, wanted.shape)):
        start, end = starts[s, i], ends[s, j]
        wanted[s, i, j, c] = start @ u[:, c] @ end + w[c] @ torch.cat([start, end]) + b[c]
    assert_close(biaffine(starts, weight, ends), wanted)
