"""Random dtypes, and random elements for them."""

import math
from random import Random
from typing import Any

import numpy as np

NUMBERS = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "f16", "c8", "c16", "c32"]
UNITS = ["", "[Y]", "[M]", "[W]", "[D]", "[h]", "[m]", "[s]", "[25ms]", "[us]", "[ns]", "[3ps]", "[fs]", "[as]"]
ALPHABETS = [
    "abcXYZ_09",
    "ab '\"\\\t\n\r\0\x7f#,)]",
    "aéÿ\x80\xa0\xad",
    "a温\u0301\u200b\u2028\ue000\U0001f30d\U000e0001",
]


def dtype(random: Random, depth: int = 0) -> Any:
    order = random.choice("<>")
    match random.randrange(10 if depth < 3 else 7):
        case 0:
            return np.dtype(order + random.choice(["M8", "m8"]) + random.choice(UNITS))
        case 1 | 2:
            return np.dtype(f"{order}{random.choice('SUV')}{random.randint(1, 9)}")
        case 7 | 8 | 9:
            return record(random, depth)
    return np.dtype(order + random.choice(NUMBERS))


def record(random: Random, depth: int) -> Any:
    count = random.randint(1, 4) if depth or random.random() < 0.97 else 300
    alphabet, gap = random.choice(ALPHABETS), random.choice([0, 0, 5])
    length = 6 if count < 300 else 400

    def name(suffix: str) -> str:
        return "".join(random.choices(alphabet, k=random.randrange(length))) + suffix

    formats, offsets, end = [], [], 0
    for _ in range(count):
        member = dtype(random, depth + 1 if count < 300 else 3)
        while random.random() < 0.2:
            member = np.dtype((member, tuple(random.choices([1, 2, 3], k=random.randint(1, 2)))))
        formats.append(member)
        offsets.append(end + random.randint(0, gap))
        end = offsets[-1] + member.itemsize
    names = [name(f"n{index}") for index in range(count)]
    titles = [name(f"t{index}") if random.random() < 0.2 else None for index in range(count)]
    size = end + random.randint(0, gap)
    layout: Any = {"names": names, "titles": titles, "formats": formats, "offsets": offsets, "itemsize": size}
    return np.dtype(layout)


def shape(random: Random, element: Any) -> tuple[int, ...]:
    if element.names is None and random.random() < 0.02:
        # Large enough for several slabs, threads and deflated pieces.
        rows = random.randint(2, 300)
        return (rows, random.randint(200_000, 1_700_000) // element.itemsize // rows + 1, 3)
    rank = random.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5] if element.itemsize < 500 else [0, 1, 2])
    return tuple(random.choices([0, 1, 2, 3, 4, 7, 12], [1, 4, 6, 6, 6, 4, 2], k=rank))


def array(random: Random, element: Any, extents: tuple[int, ...]) -> Any:
    """Random bytes, except where a type has invalid ones. Gaps in records are zeros, as arrayio writes them."""
    generator = np.random.default_rng(random.getrandbits(64))
    data = bytearray(generator.bytes(math.prod(extents) * element.itemsize))
    values = np.frombuffer(data, element).reshape(extents)
    make_valid(values, generator)
    if element.names is None:
        return values
    without_gaps = np.zeros(extents, element)
    copy_fields(values, without_gaps)
    return without_gaps


def copy_fields(source: Any, target: Any) -> None:
    if source.dtype.names is None:
        target[...] = source
    for name in source.dtype.names or ():
        copy_fields(source[name], target[name])


def make_valid(values: Any, generator: np.random.Generator) -> None:
    kind = values.dtype.kind
    if values.dtype.names is not None:
        for name in values.dtype.names:
            make_valid(values[name], generator)
    elif kind == "b":
        values[...] = generator.random(values.shape) < 0.5
    elif kind == "U":
        values[...] = generator.choice(["", "a", "a\0b", "Tromsø", "温度\U0001f30d and more"], values.shape)
    elif values.dtype.char in "gG":
        values[...] = generator.normal(size=values.shape).astype(np.longdouble) / 3
