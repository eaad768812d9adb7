"""Random arrays and filters."""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from filters.reference import CHECKSUM, LZF, SHUFFLE, Array, Filter, deflate, plugin
from filters.samples import noise, patchwork, steps, wave

NUMBERS = ["u1", "i1", "<i2", ">u2", "<i4", ">i4", "<u8", ">i8", "<f4", ">f4", "<f8", ">f8"]
UNSIGNED = ["u1", "<u2", ">u2", "<u4", ">u4", "<u8"]


def shape(dice: random.Random, rank: int, elements: int) -> list[int]:
    return [dice.randint(2, max(2, round(elements ** (1 / rank)))) for _ in range(rank)]


def array(dice: random.Random, dtype: str) -> Array:
    extents = shape(dice, dice.randint(1, 3), dice.choice([20, 3000, 3000, 400_000]))
    count, seed = math.prod(extents), dice.getrandbits(32)
    if "V" in dtype:
        return patchwork(count * np.dtype(dtype).itemsize, "u1", seed).view(dtype).reshape(extents)
    makers: list[Callable[[], Array]] = [
        lambda: wave(extents, dtype),
        lambda: steps(extents, dtype, dice.randint(1, 2000)),
        lambda: patchwork(count, dtype, seed).reshape(extents),
        lambda: np.resize(noise([dice.randint(1, 9000)], dtype, seed), extents),
    ]
    return dice.choice(makers)()


def writable(dice: random.Random) -> list[Filter]:
    """A lossless pipeline that h5-filters can write."""
    inner = dice.choice(["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"])
    compressors = [
        deflate(dice.randint(0, 9)),
        (LZF, ()),
        plugin("Zstd", clevel=dice.randint(-5, 9)),
        plugin("LZ4", nbytes=dice.choice([0, 5, 4096])),
        plugin("BZip2", blocksize=dice.randint(1, 9)),
        plugin("Bitshuffle", cname=dice.choice(["none", "lz4", "zstd"]), nelems=dice.choice([0, 0, 8, 1000])),
        *[plugin("Blosc", cname=inner, clevel=dice.randint(0, 8), shuffle=dice.randrange(3))] * 3,
    ]
    chosen = [dice.choice(compressors), *dice.sample([SHUFFLE, CHECKSUM], dice.randrange(3))]
    dice.shuffle(chosen)
    return chosen


def blosc2(dice: random.Random, values: Array) -> Filter:
    inner = dice.choice(["blosclz", "lz4", "lz4hc", "zlib", "zstd"])
    number, options = plugin("Blosc2", cname=inner, clevel=dice.randint(0, 8), filters=dice.randrange(4))
    block = dice.choice([0, 0, 512 * values.itemsize])
    return number, (0, block, *options[2:])


def zfp_mode(dice: random.Random, mode: str) -> tuple[Filter, float]:
    """A setting of the mode, and the error that it allows on floats."""
    tolerance = 10 ** dice.uniform(-3, 1)
    settings: dict[str, dict[str, Any]] = {
        "rate": {"rate": dice.uniform(0.5, 40)},
        "precision": {"precision": dice.randint(1, 64)},
        "accuracy": {"accuracy": tolerance},
        "expert": {
            "minbits": dice.randint(1, 30),
            "maxbits": dice.randint(30, 4000),
            "maxprec": dice.randint(1, 64),
            "minexp": dice.randint(-40, 3),
        },
        "reversible": {"reversible": True},
    }
    return plugin("Zfp", **settings[mode]), {"accuracy": tolerance, "reversible": 0}.get(mode, math.inf)
