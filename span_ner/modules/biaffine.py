"""The biaffine layer: Yu et al. 2020, section 3, after Dozat and Manning 2017."""

from torch import Tensor
from torch.nn.functional import pad


def biaffine(starts: Tensor, weight: Tensor, ends: Tensor) -> Tensor:
    """r(i, j) = h_s(i)' U h_e(j) + W [h_s(i); h_e(j)] + b

    With a 1 appended to both vectors, one tensor holds U, W and b:

        r(i, j)[c] = [h_s(i); 1]' weight[:, c] [h_e(j); 1]

    `starts` and `ends` are (sentences, words, dim), and `weight` is (dim + 1, outputs, dim + 1).
    The result is (sentences, first word, last word, outputs).
    """
    starts, ends = (pad(side, (0, 1), value=1.0) for side in (starts, ends))
    side, outputs, _ = weight.shape
    # einsum("sid,dce,sje->sijc") as two matrix products, for which ONNX Runtime has fast kernels
    left = (starts @ weight.flatten(1)).reshape(starts.size(0), -1, side)  # (s, i * c, e)
    return (left @ ends.transpose(1, 2)).unflatten(1, (-1, outputs)).transpose(2, 3)
