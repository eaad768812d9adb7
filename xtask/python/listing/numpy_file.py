"""Describes .npy and .npz files as NumPy reads them."""

from pathlib import Path
from typing import Any

import numpy as np

from .values import Entry, checksum, real, text


def describe(path: Path, max_values: int | None) -> list[Entry]:
    loaded = np.load(path, max_header_size=1 << 24)
    if isinstance(loaded, np.ndarray):
        return [member("/", loaded, max_values)]
    with loaded:
        names = sorted((name for name in loaded.files if not name.endswith("/")), key=str.encode)
        return [{"path": "/", "kind": "group"}, *(member(f"/{name}", loaded[name], max_values) for name in names)]


def member(path: str, array: Any, max_values: int | None) -> Entry:
    if not isinstance(array, np.ndarray):
        return {"path": path, "kind": "other"}
    entry: Entry = {"path": path, "kind": "dataset", "shape": list(array.shape)}
    if array.dtype.kind in "iuf" and array.itemsize <= 8:
        entry |= {"dtype": array.dtype.str, "crc32": checksum(array)}
    return entry | {"values": elements(array.ravel()[:max_values])}


def elements(array: Any) -> list[Any]:
    """The elements of an array in C order."""
    return [element(value) for value in array.ravel()]


def element(value: Any) -> Any:
    match value:
        case np.ndarray():
            return elements(value)
        case np.void() if value.dtype.names is not None:
            return {name: element(value[name]) for name in value.dtype.names}
        case np.void():
            return value.tobytes().hex()
        case bytes():
            return text(value)
        case np.datetime64() | np.timedelta64():
            return int(value.astype(np.int64))
        case np.floating():
            return real(float(value))
        case np.complexfloating():
            return [element(value.real), element(value.imag)]
    return value.item()
