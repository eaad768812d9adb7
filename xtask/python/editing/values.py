"""The values in a step: `{"type", "shape", "seeds"}`, with one seed for each element.

A seed is a small number, or the path of an object for the type `reference`. `xtask/src/editing/values.rs` makes the
same elements from them.
"""

from typing import Any

import h5py
import numpy as np
from h5py import h5t

Values = dict[str, Any]

NUMBERS = ["|u1", "<i2", ">i2", "<i4", ">u4", "<i8", "<u8", "<f4", ">f4", "<f8", ">f8"]
DTYPES = {name: np.dtype(name) for name in [*NUMBERS, "|S3"]} | {
    "text": h5py.string_dtype(),
    "sequence": h5py.vlen_dtype("<i2"),
    "record": np.dtype([("number", "u1"), ("text", h5py.string_dtype())]),
    "reference": h5py.ref_dtype,
}
STORED_TYPES = {name: h5t.py_create(dtype, logical=True) for name, dtype in DTYPES.items()}


def type_name(stored: Any) -> str | None:
    """The name of a stored type, if values of it can be made. libhdf5 takes any variable-length strings for equal."""
    name = next((name for name, known in STORED_TYPES.items() if known.equal(stored)), None)
    return None if name == "text" and stored.get_class() != h5t.STRING else name


def element(file: Any, kind: str, seed: Any) -> Any:
    match kind:
        case "|S3":
            return str(seed).encode()
        case "text":
            return "ab" * seed
        case "sequence":
            return np.arange(seed % 7, dtype="<i2")
        case "record":
            return seed, "ab" * seed
        case "reference":
            return file[seed].ref
    return seed


def to_array(file: Any, values: Values) -> Any:
    kind, seeds = values["type"], values["seeds"]
    array = np.empty(len(seeds), DTYPES[kind])
    for at, seed in enumerate(seeds):
        array[at] = element(file, kind, seed)
    return array.reshape(values["shape"])
