"""Steps for contiguous datasets of over 128 KiB, which arrayio overwrites by stretches."""

import math

from h5py import h5o

from . import datasets
from .chooser import Chooser, Steps, step
from .values import Values, span, stored_type

LEAST_BYTES = 128 << 10
# Wide elements keep the listings short.
TYPES = {"|S250": 6, "pair": 2, "text": 1, "<f8": 1, ">u4": 0.3}
# In a file, an element of variable length takes 16 bytes.
STORED_SIZES = {"text": 16, "pair": 32}


def create(choose: Chooser) -> Steps:
    """The lengths are odd, and the long axis is any of them, so that stretches seldom divide it."""
    rng = choose.rng
    kind = rng.choices(list(TYPES), list(TYPES.values()))[0]
    count = LEAST_BYTES * rng.uniform(1.01, 1.6) / STORED_SIZES.get(kind, stored_type(kind).get_size())
    shape = [rng.choice([1, 3, 3, 7, 13]) for _ in range(rng.randrange(3))]
    shape.insert(rng.randint(0, len(shape)), math.ceil(count / math.prod(shape)) | 1)
    choose.large.append(f"/large{len(choose.large)}")
    yield datasets.plain(choose, choose.large[-1], kind, []) | {"shape": shape, "values": values(choose, kind, shape)}


def values(choose: Chooser, kind: str, shape: list[int]) -> Values:
    """Small seeds make short strings."""
    return {"type": kind, "shape": shape, "seeds": choose.rng.choices(range(9), k=math.prod(shape))}


def paths(choose: Chooser) -> list[str]:
    return [path for path in choose.large if path in choose.file]


def change(choose: Chooser) -> Steps:
    for path in paths(choose):
        dataset = h5o.open(choose.file.id, path.encode())
        for _ in range(choose.rng.randint(1, 3)):
            yield from choose.rng.choice([datasets.write, datasets.copy_elements])(choose, path, dataset)
        if choose.rng.random() < 0.2 and (kind := choose.type_name(dataset.get_type())):
            shape = [choose.rng.choice([extent, choose.rng.randint(1, extent)]) for extent in dataset.shape]
            axes = [span(extent - count, count) for extent, count in zip(dataset.shape, shape, strict=True)]
            yield step("write", path, axes=axes, values=values(choose, kind, shape))
