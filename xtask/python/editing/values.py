"""The values in a step: `{"type", "shape", "seeds"}`. The shape of a null dataspace is None.

A type in `DTYPES` has a seed for each element: a small number, or for a reference the path of an object, with the axes
of a region. `xtask/src/editing/values.rs` makes the same elements from them. A type can also be drawn at random. Its
name then holds its encoding, and its seeds are the bytes of the elements.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np
from h5py import h5r, h5t

Values = dict[str, Any]
# A list of indices, or the `start`, `stop` and `step` of a range.
Axis = list[int] | dict[str, int]

ENCODED = "encoded "
NUMBERS = ["|u1", "<i2", ">i2", "<i4", ">u4", "<i8", "<u8", "<f4", ">f4", "<f8", ">f8"]
TEXT, SEQUENCE = h5py.string_dtype(), h5py.vlen_dtype("<i2")
WITH_REFERENCES = {
    "reference": h5py.ref_dtype,
    "region": h5py.regionref_dtype,
    "observation": np.dtype([("station", TEXT), ("samples", SEQUENCE), ("instrument", h5py.ref_dtype)]),
}
DTYPES = {name: np.dtype(name) for name in [*NUMBERS, "|S3", "|S250"]} | {
    "text": TEXT,
    "pair": np.dtype((TEXT, (2,))),
    "sequence": SEQUENCE,
    "record": np.dtype([("number", "u1"), ("text", TEXT)]),
    **WITH_REFERENCES,
}


@functools.cache
def stored_type(name: str) -> Any:
    if name.startswith(ENCODED):
        return h5t.decode(bytes.fromhex(name.removeprefix(ENCODED)))
    return h5t.py_create(DTYPES[name], logical=True)


def indices(axis: Axis) -> Sequence[int]:
    return axis if isinstance(axis, list) else range(axis["start"], axis["stop"], axis["step"])


def span(start: int, count: int, step: int = 1) -> Axis:
    return {"start": start, "stop": start + (count - 1) * step + 1, "step": step}


def selection(dataset: Any, axes: list[Axis]) -> Any:
    """The dataspace that selects the outer product of `axes`, or everything if there are none."""
    space = dataset.get_space()
    ranges = [(axis["start"], len(indices(axis)), axis["step"]) for axis in axes if isinstance(axis, dict)]
    if len(ranges) < len(axes):
        space.select_elements(list(itertools.product(*map(indices, axes))))
    elif ranges:
        space.select_hyperslab(*zip(*ranges, strict=True))
    return space


def element(file: Any, kind: str, seed: Any) -> Any:
    match kind:
        case "|S3":
            return str(seed).encode()
        case "|S250":
            return f"{seed:03}".encode() * 83
        case "text":
            return "ab" * seed
        case "pair":
            return ["ab" * seed, ""]
        case "sequence":
            return np.arange(seed % 7, dtype="<i2")
        case "record":
            return seed, "ö温" * seed
        case "reference":
            return file[seed].ref if seed else h5py.Reference()
        case "region" if seed:
            path, axes = seed
            return h5r.create(file.id, path.encode(), h5r.DATASET_REGION, selection(file[path].id, axes))
        case "region":
            return h5py.RegionReference()
        case "observation":
            return seed or "", element(file, "sequence", len(seed or "")), element(file, "reference", seed)
    return seed


def to_array(file: Any, values: Values) -> tuple[Any, Any]:
    """The elements along one axis, and their type in memory."""
    kind, seeds = values["type"], values["seeds"]
    if kind.startswith(ENCODED):
        return np.array(seeds, "u1"), stored_type(kind)
    array = np.empty(len(seeds), DTYPES[kind])
    for at, seed in enumerate(seeds):
        array[at] = element(file, kind, seed)
    return array, h5t.py_create(DTYPES[kind])
