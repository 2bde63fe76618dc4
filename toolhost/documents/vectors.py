"""Vectors as they are computed with, and as they are stored."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]

_STORED = np.dtype(">i2")
_ONE = 32767


def unit_length(rows: ArrayLike) -> Vectors:
    vectors = np.asarray(rows, np.float32)
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
    return scaled


def packed(vector: Vectors) -> bytes:
    return np.rint(vector * _ONE).astype(_STORED).tobytes()


def unpacked(stored: Sequence[bytes], length: int) -> Vectors:
    return np.divide(np.frombuffer(b"".join(stored), _STORED).reshape(-1, length), _ONE, dtype=np.float32)
