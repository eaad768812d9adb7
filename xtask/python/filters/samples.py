"""Arrays that reach the different paths of a codec."""

import math
from collections.abc import Sequence

import numpy as np

from filters.reference import Array, Filter, plugin

ZFP_TYPES = ["f4", "f8", "i4", "i8"]
ZFP_MODES: dict[str, Filter] = {
    "rate": plugin("Zfp", rate=7.3),
    "precision": plugin("Zfp", precision=27),
    "accuracy": plugin("Zfp", accuracy=0.01),
    "expert": plugin("Zfp", minbits=20, maxbits=900, maxprec=55, minexp=-9),
    "reversible": plugin("Zfp", reversible=True),
}


def wave(shape: Sequence[int], dtype: str, height: float = 100) -> Array:
    """Smooth, positive, and with few significant bits."""
    position = np.arange(math.prod(shape)).reshape(shape)
    heights = height * (1 + np.sin(position / 9) * np.cos(position / 70)) / 2
    return np.asarray(np.round(4 * heights) / 4, dtype)


def steps(shape: Sequence[int], dtype: str, run: int = 700) -> Array:
    """Long runs, so that a large chunk is stored in few bytes."""
    return (np.arange(math.prod(shape)).reshape(shape) // run % 5 * 25).astype(dtype)


def noise(shape: Sequence[int], dtype: str, seed: int = 1) -> Array:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(seed).bytes(size), dtype).reshape(shape)


def patchwork(count: int, dtype: str, seed: int = 1) -> Array:
    """Stretches of zeros, of rare small steps, of a wave and of noise."""
    part = count // 4
    rare = (np.random.default_rng(seed).random(part) < 0.1).astype(dtype)
    parts = [np.zeros(count - 3 * part, dtype), rare, wave([part], dtype), noise([part], dtype, seed)]
    return np.concatenate(parts, dtype=dtype)
