"""Weights rounded to int8, for exports and for a fixed transformer in training."""

import numpy as np

# Without VNNI, x86 adds two products of a uint8 and an int8 into an int16, and saturates in
# silence. 2 * 255 * 64 fits, and 2 * 255 * 65 does not.
MAX_WEIGHT = 64


def round_to_int8(matrix: np.ndarray, axis: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Integers within `limit`, and the scales that bring them back; `axis` shares a scale."""
    scales = np.abs(matrix).max(axis=axis, keepdims=True) / limit
    scales[scales == 0] = 1
    integers = np.rint(matrix / scales).clip(-limit, limit).astype(np.int8)
    return integers, (scales if axis else scales[0]).astype(np.float32)
