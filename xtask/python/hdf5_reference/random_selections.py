"""Random selections, and the elements that NumPy's indexing gives for them."""

import math
from random import Random
from typing import Any

import numpy as np

Shape = tuple[int, ...]


def random_selection(random: Random, shape: Shape) -> dict[str, Any]:
    """`points` or `axes`, with the `shape` of the result and the `positions` of its elements in C order."""
    positions = np.arange(math.prod(shape)).reshape(shape)
    if shape and positions.size and random.random() < 0.15:
        points = [[random.randrange(extent) for extent in shape] for _ in range(random.randint(1, 12))]
        return {"points": points, "shape": [len(points)], "positions": [int(positions[*point]) for point in points]}
    axes = [random_axis(random, extent) for extent in shape[: random.randint(0, 2 * len(shape))]]
    # One axis at a time makes an outer product of lists; the last first, since an index drops its axis.
    for number, axis in reversed(list(enumerate(axes))):
        index = slice(axis["start"], axis["stop"], axis["step"]) if isinstance(axis, dict) else axis
        positions = np.asarray(positions[(slice(None),) * number + (index,)])
    return {"axes": axes, "shape": positions.shape, "positions": positions.ravel().tolist()}


def random_axis(random: Random, extent: int) -> Any:
    """An index, a list of indices or a slice."""
    kind = random.random()
    if extent and kind < 0.2:
        return random.randrange(-extent, extent)
    if extent and kind < 0.4:
        return [random.randrange(-extent, extent) for _ in range(random.randint(1, 6))]
    start, stop = sorted(random.randint(0, extent + 1) for _ in range(2))
    return {
        "start": random.choice([0, start, start - extent - 1]),
        "stop": random.choice([None, stop, stop - extent - 2]),
        "step": random.choice([1, 1, 1, 2, 3, random.randint(1, extent + 1)]),
    }
