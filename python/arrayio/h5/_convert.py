"""Brings what a program gives into the dtype of a dataset or an attribute."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._native import Reference, RegionReference
from ._dtypes import check_complex_dtype, check_string_dtype, check_vlen_dtype, ref_dtype, regionref_dtype, string_dtype

_DTYPES: dict[type | None, np.dtype[Any]] = {
    str: string_dtype(),
    bytes: string_dtype("ascii"),
    Reference: ref_dtype,
    RegionReference: regionref_dtype,
}


def as_array(data: Any, dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    """An array of `data`. One that is an array already keeps its type; all else is parsed as `dtype`."""
    if isinstance(data, np.ndarray) and (data.dtype.kind != "O" or data.dtype.metadata or dtype is not None):
        # NumPy takes rows of one length apart, even for an array of sequences.
        if data.dtype.metadata and item_dtype(data.dtype) is not None:
            return as_rows(data, data.dtype)
        return np.asarray(data)
    if dtype is None:
        return np.asarray(data, _DTYPES.get(_item_type(data)))
    if item_dtype(dtype) is not None:
        return as_rows(data, dtype)
    if isinstance(data, np.generic) and _is_opaque(data.dtype):
        return np.asarray(data)
    if dtype.base.kind == "S" and _item_type(data) is str:
        return convert(np.asarray(data, object), dtype)
    return np.asarray(data, dtype.base)


def _item_type(data: Any) -> type | None:
    """The one type of all items, at any depth, if HDF5 has a special type for it."""
    if isinstance(data, np.ndarray) and data.dtype.kind == "O":
        items: Any = data.flat
    elif isinstance(data, list | tuple):
        items = data
    else:
        return type(data) if type(data) in _DTYPES else None
    kinds = map(_item_type, items)
    first = next(kinds, None)
    return first if first and all(kind is first for kind in kinds) else None


def item_dtype(dtype: np.dtype[Any]) -> np.dtype[Any] | None:
    """The type of the items, if the elements are sequences of any length."""
    base = check_vlen_dtype(dtype)
    return None if base is None or base is str or base is bytes else np.dtype(base)


def as_rows(data: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array of sequences. If `data` is regular, they lie along its last axis."""
    items = np.dtype(check_vlen_dtype(dtype))
    if not _holds_rows(data):
        try:
            regular = np.atleast_1d(np.asarray(data, items.base))
        except (ValueError, TypeError):
            regular = np.asarray(data, object)
        if not _holds_rows(regular):
            rows = np.empty(regular.shape[: regular.ndim - 1 - items.ndim], dtype)
            for index in np.ndindex(rows.shape):
                rows[index] = regular[index]
            return rows
        data = regular
    return np.asarray(data)


def _holds_rows(data: Any) -> bool:
    if not isinstance(data, np.ndarray) or data.dtype.kind != "O":
        return False
    if item_dtype(data.dtype) is not None:
        scalars = int | float | complex | str | bytes | np.generic
        return not data.size or not all(isinstance(item, scalars) for item in data.flat)
    return any(isinstance(item, np.ndarray | list) for item in data.flat)


def are_numbers(first: np.dtype[Any], second: np.dtype[Any]) -> bool:
    """Whether libhdf5 converts the first to the second as numbers."""
    return (first.kind in "biuf" and second.kind in "iuf") or first.kind == second.kind == "c"


def casts_while_writing(given: np.dtype[Any], stored: np.dtype[Any]) -> bool:
    """Whether the library can do the work of `convert` for a new dataset, which spares a copy."""
    return given != stored and all(own.kind in "iuf" and not own.metadata for own in (given, stored))


def plain(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """A type of numbers without the names of an enum, to which not every number would convert."""
    return np.dtype(dtype.str) if dtype.metadata else dtype


def convert(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The same values as `dtype`. As in libhdf5, numbers saturate, strings are cut, and members match by name."""
    own = array.dtype
    dtype = dtype.base
    if own == dtype:
        return array
    if are_numbers(own, dtype):
        return _native.cast(array.view(plain(own)), plain(dtype))
    if dtype.names and own.names:
        records = np.zeros(array.shape, dtype)
        assign_members(records, array)
        return records
    if own.names and dtype.kind == "c" and (pair := check_complex_dtype(own)):
        return convert(array.view(pair), dtype)
    if own.kind == "c" and dtype.names and (pair := check_complex_dtype(dtype)):
        return convert(array, pair).view(dtype)
    if _is_opaque(own) and _is_opaque(dtype) and own.itemsize == dtype.itemsize:
        return array.view(dtype)
    if own.kind in "OT" and dtype.kind == "S":
        return _mapped(array, _encode).astype(dtype)
    if own.kind == "U":
        raise TypeError(f"No conversion path for dtype: {own!r}")
    if dtype.kind == "T" and check_string_dtype(own):
        return _mapped(array, _decode).astype(dtype)
    if item_dtype(dtype) is not None:
        return as_rows(array, dtype)
    is_number = own.kind in "biuf" and (dtype.kind in "bc" or dtype.names is not None)
    if is_number or dtype.kind == "O" or (own.kind == dtype.kind and own.kind in "SMm"):
        return array.astype(dtype)
    raise OSError(f"Can't convert {own} to {dtype} (no appropriate function for conversion path)")


def _is_opaque(dtype: np.dtype[Any]) -> bool:
    """Whether it is stored as plain bytes, as are the types that other packages add to NumPy, such as bfloat16."""
    return dtype.kind == "V" and dtype.names is None


def assign_members(records: NDArray[Any], values: NDArray[Any]) -> None:
    """Sets the members that both have, at any depth, and leaves the others."""
    shared = [name for name in records.dtype.names or () if name in (values.dtype.names or ())]
    if not shared:
        raise ValueError(f"{values.dtype} and {records.dtype} have no member in common")
    for name in shared:
        member = records[name]
        given = values[name]
        if member.dtype.names and given.dtype.names:
            assign_members(member, given)
        else:
            is_text = given.dtype.kind == "U" and member.dtype.kind == "O"
            member[...] = given if is_text else convert(given, member.dtype)


def converts_in_place(stored: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """Whether the library can convert while it reads."""
    if stored.names and wanted.names and not wanted.hasobject:
        return all(name in stored.names and _same_or_numbers(stored[name], wanted[name]) for name in wanted.names)
    return are_numbers(stored, wanted)


def _same_or_numbers(stored: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    return (stored == wanted and stored.metadata == wanted.metadata) or (
        are_numbers(stored, wanted) and not wanted.metadata
    )


def has_all_members(given: np.dtype[Any], stored: np.dtype[Any]) -> bool:
    """Whether records of the first type set every member of the second, at any depth."""
    names = given.base.names or ()
    return all(
        name in names and has_all_members(given.base[name], stored.base[name]) for name in stored.base.names or ()
    )


def broadcast(values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """The values in this shape, with h5py's error if they do not fit."""
    surplus = max(values.ndim - len(shape), 0)
    try:
        return np.broadcast_to(values.reshape(values.shape[surplus:]), shape)
    except ValueError:
        raise TypeError(f"Can't broadcast {values.shape} -> {shape}") from None


def _mapped(array: NDArray[Any], function: Any) -> NDArray[Any]:
    return np.array([function(item) for item in array.ravel().tolist()], object).reshape(array.shape)


def _encode(text: object) -> bytes:
    if isinstance(text, str | bytes):
        return text.encode() if isinstance(text, str) else text
    raise TypeError("Can't implicitly convert non-string objects to strings")


def _decode(text: str | bytes) -> str:
    return text.decode() if isinstance(text, bytes) else text
