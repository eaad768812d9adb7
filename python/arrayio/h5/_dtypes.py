"""The HDF5 types that NumPy lacks, as dtypes with metadata."""

import codecs
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .._native import Reference, RegionReference

ref_dtype: np.dtype[Any] = np.dtype("O", metadata={"ref": Reference})
regionref_dtype: np.dtype[Any] = np.dtype("O", metadata={"ref": RegionReference})


class string_info(NamedTuple):
    """The encoding of strings, and their length in bytes if it is fixed."""

    encoding: str
    length: int | None


def _note(dtype: np.dtype[Any], key: str) -> Any:
    return (getattr(dtype, "metadata", None) or {}).get(key)


def string_dtype(encoding: str = "utf-8", length: int | None = None) -> np.dtype[Any]:
    """Strings in `utf-8` or `ascii`, of any length or of `length` bytes."""
    try:
        encoding = codecs.lookup(encoding).name
    except LookupError:
        encoding = repr(encoding)
    if encoding not in ("utf-8", "ascii"):
        raise ValueError(f"Invalid encoding ({encoding}); 'utf-8' or 'ascii' allowed")
    if length is None:
        return vlen_dtype(str if encoding == "utf-8" else bytes)
    return np.dtype(f"S{operator.index(length)}", metadata={"h5py_encoding": encoding})


def vlen_dtype(basetype: Any) -> np.dtype[Any]:
    """Arrays of `basetype` with one axis of any length."""
    return np.dtype("O", metadata={"vlen": basetype})


def enum_dtype(values_dict: Mapping[Any, int], basetype: DTypeLike = np.uint8) -> np.dtype[Any]:
    """Integers whose values have names."""
    base = np.dtype(basetype)
    if base.kind not in "iu":
        raise TypeError("Only integer types can be used as enums")
    return np.dtype(base.str, metadata={"enum": values_dict})


def opaque_dtype(np_dtype: DTypeLike) -> np.dtype[Any]:
    """Stores a type that HDF5 lacks, such as `datetime64`, as bytes with its name."""
    dtype = np.dtype(np_dtype)
    if dtype.hasobject or dtype.names or dtype.subdtype or not dtype.itemsize:
        raise TypeError("Objects, records, subarrays and types without a size cannot be stored as opaque data")
    return np.dtype(dtype.str, metadata={"h5py_opaque": True})


def complex_compat_dtype(complex_dtype: DTypeLike, names: tuple[str, str] = ("r", "i")) -> np.dtype[Any]:
    """The record of two floats in which complex numbers are stored."""
    dtype = np.dtype(complex_dtype)
    if dtype.kind != "c":
        raise TypeError(f"{dtype} is no complex type")
    return np.dtype([(name, f"{dtype.str[0]}f{dtype.itemsize // 2}") for name in names])


def check_string_dtype(dt: np.dtype[Any]) -> string_info | None:
    """The encoding and length, if these are strings."""
    base = _note(dt, "vlen")
    if base is str or base is bytes or dt.kind == "T":
        return string_info("ascii" if base is bytes else "utf-8", None)
    return string_info(_note(dt, "h5py_encoding") or "ascii", dt.itemsize) if dt.kind == "S" else None


def check_vlen_dtype(dt: np.dtype[Any]) -> Any:
    """The type of the items, or `str` or `bytes`, if these are of variable length. Otherwise `None`."""
    return _note(dt, "vlen")


def check_enum_dtype(dt: np.dtype[Any]) -> Any:
    """The names and values, if this is an enum. Otherwise `None`."""
    return _note(dt, "enum")


def check_ref_dtype(dt: np.dtype[Any]) -> Any:
    """`Reference` or `RegionReference`, if these are references. Otherwise `None`."""
    return _note(dt, "ref")


def check_opaque_dtype(dt: np.dtype[Any]) -> bool:
    """Whether `opaque_dtype` made this."""
    return bool(_note(dt, "h5py_opaque"))


def check_complex_dtype(dt: np.dtype[Any], names: tuple[str, str] | None = ("r", "i")) -> np.dtype[Any] | None:
    """NumPy's complex type, if this is one or a record of two floats with `names`. `None` allows any names."""
    if dt.kind == "c":
        return dt
    if not dt.names or len(dt.names) != 2 or (names is not None and dt.names != tuple(names)):
        return None
    part = dt[0]
    is_pair = part.kind == "f" and part.itemsize >= 4 and dt == np.dtype([(name, part) for name in dt.names])
    return np.dtype(f"{part.str[0]}c{dt.itemsize}") if is_pair else None


def _only_keyword(keywords: dict[str, Any], functions: dict[str, Callable[[Any], Any]]) -> Any:
    if len(keywords) != 1:
        raise TypeError("Exactly one keyword may be provided")
    [(name, value)] = keywords.items()
    if name not in functions:
        raise TypeError(f'Unknown special type "{name}"')
    return functions[name](value)


def _reference_dtype(kind: type) -> np.dtype[Any]:
    if kind not in (Reference, RegionReference):
        raise ValueError("Ref class must be Reference or RegionReference")
    return ref_dtype if kind is Reference else regionref_dtype


def special_dtype(**kwds: Any) -> Any:
    """The old way to these types: `vlen=basetype`, `enum=(basetype, values)` or `ref=Reference`."""
    return _only_keyword(
        kwds, {"vlen": vlen_dtype, "enum": lambda pair: enum_dtype(pair[1], pair[0]), "ref": _reference_dtype}
    )


def check_dtype(**kwds: np.dtype[Any]) -> Any:
    """The old way to check for these types: `vlen=dtype`, `enum=dtype` or `ref=dtype`."""
    return _only_keyword(kwds, {"vlen": check_vlen_dtype, "enum": check_enum_dtype, "ref": check_ref_dtype})
