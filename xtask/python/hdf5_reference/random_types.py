"""Random element types, and random values of them."""

import itertools
from random import Random
from typing import Any

import h5py
import numpy as np

NUMBERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
WORDS = ["", "a", "größe", "温度", "two words", "x" * 40]


def random_type(random: Random, depth: int = 0) -> Any:
    number = np.dtype(random.choice("<>") + random.choice(NUMBERS))
    match random.randrange(16 if depth < 2 else 14):
        case 7:
            return np.dtype(random.choice(["?", "<c8", ">c16", "g"]))
        case 8:
            return np.dtype(f"{random.choice('SV')}{random.randint(1, 12)}")
        case 9:
            return np.dtype(h5py.string_dtype())
        case 10:
            return np.dtype(h5py.enum_dtype({"OFF": 0, "ON": 1, "BROKEN": 99}, random.choice(["u1", ">i2", "<i8"])))
        case 11:
            return np.dtype(h5py.vlen_dtype(number.newbyteorder("=")))
        case 12 | 13 if depth:
            return np.dtype((number, tuple(random.randint(1, 3) for _ in range(random.randint(1, 2)))))
        case 14 | 15:
            return record(random, [random_type(random, depth + 1) for _ in range(random.randint(1, 4))])
    return number


def record(random: Random, members: list[np.dtype[Any]]) -> np.dtype[Any]:
    """Members with gaps between them."""
    offsets = [0, *itertools.accumulate(member.itemsize + random.choice([0, 0, 3]) for member in members)]
    names = [f"m{index}" for index in range(len(members))]
    return np.dtype({"names": names, "formats": members, "offsets": offsets[:-1], "itemsize": offsets[-1]})


def random_values(random: Random, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    values = np.zeros(shape, dtype)
    fill(np.random.default_rng(random.getrandbits(32)), values)
    return values


def fill(generator: np.random.Generator, values: Any) -> None:
    if values.dtype.names:
        for name in values.dtype.names:
            fill(generator, values[name])
    elif values.dtype.kind == "O":
        base = h5py.check_vlen_dtype(values.dtype)
        for place in np.ndindex(values.shape):
            size = generator.integers(len(WORDS))
            values[place] = WORDS[size] if base is str else generator.integers(100, size=size).astype(base)
    elif values.dtype.kind in "bS" or values.dtype.char == "g" or generator.random() < 0.5:
        # Small numbers compress; and these types do not take every pattern of bits.
        numbers = generator.integers(2 if values.dtype.kind == "b" else 100, size=values.shape)
        values[...] = numbers.astype("S") if values.dtype.kind == "V" else numbers
    else:
        values[...] = np.frombuffer(generator.bytes(values.nbytes), values.dtype).reshape(values.shape)
