"""Random selections, and what NumPy's indexing gives for them. `xtask/src/json/selection.rs` reads them."""

from random import Random
from typing import Any

import numpy as np


def random_selection(random: Random, array: Any) -> tuple[dict[str, Any], Any]:
    """A selection, which has `points` or `axes`, and the part of `array` that it selects."""
    if array.ndim and array.size and random.random() < 0.15:
        points = [[random.randrange(extent) for extent in array.shape] for _ in range(random.randint(1, 12))]
        return {"points": points}, array[tuple(np.array(points).T)]
    axes = [random_axis(random, extent) for extent in array.shape[: random.randint(0, 2 * array.ndim)]]
    # One axis at a time makes an outer product of lists. The last comes first, since an index drops its axis.
    for number, axis in reversed(list(enumerate(axes))):
        index = slice(axis["start"], axis["stop"], axis["step"]) if isinstance(axis, dict) else axis
        array = array[(*[slice(None)] * number, index, ...)]
    return {"axes": axes}, array


def random_axis(random: Random, extent: int) -> Any:
    """An index, a list of indices or a slice."""
    kind = random.random()
    if extent and kind < 0.2:
        return random.randrange(-extent, extent)
    if extent and kind < 0.4:
        return [random.randrange(-extent, extent) for _ in range(random.randint(0, 6))]
    start, stop = sorted(random.randint(0, extent + 1) for _ in range(2))
    return {
        "start": random.choice([0, start, start - extent - 1]),
        "stop": random.choice([None, extent + 2, stop, stop - extent - 2]),
        "step": random.choice([1, 1, 1, 2, 3, random.randint(1, extent + 1)]),
    }
