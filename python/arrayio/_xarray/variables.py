"""Variables and attributes with the types and encodings that xarray's engine netcdf4 gives them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from .. import _native
from .file import File

# The attributes by which xarray masks and scales numbers.
PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")
# Values that differ in one of these attributes are of different kinds, and do not belong in one variable.
MEANING = ("units", "calendar", "flag_values", "flag_masks", "flag_meanings")
DEFLATE, SHUFFLE, FLETCHER32, SZIP, BZIP2, BLOSC, ZSTD = 1, 2, 3, 4, 307, 32001, 32015
_SZIP_NEAREST_NEIGHBOUR = 32
BLOSC_COMPRESSORS = ["blosc_lz", "blosc_lz4", "blosc_lz4hc", "blosc_snappy", "blosc_zlib", "blosc_zstd"]
# Blosc's level, shuffle and compressor follow four other values, and have these defaults.
_BLOSC_CHOICES, _BLOSC_DEFAULTS = 4, [5, 1, 0]
# With `auto_complex`, a last dimension of length 2 with one of these names holds the parts of complex numbers.
_COMPLEX_DIMENSIONS = ("_pfnc_complex", "complex", "ri")


class _Values(BackendArray):
    def __init__(self, file: File, variable: _native.NetcdfVariable) -> None:
        self._file = file
        self._path = variable.path
        self.shape = variable.shape
        self.dtype = self._parts = _dtype_in_memory(variable.dtype)
        # netCDF takes HDF5's strings of a fixed length for its own strings, unless they are single characters.
        self._is_fixed_text = self.dtype.kind == "S" and self.dtype.itemsize > 1
        if self._is_fixed_text:
            self.dtype = np.dtype(object, metadata={"element_type": str})
        self._has_axis_of_parts = file.finds_complex and _has_axis_of_parts(variable)
        if self._has_axis_of_parts:
            self.shape, self.dtype = self.shape[:-1], np.dtype(f"c{2 * self.dtype.itemsize}")
        elif file.finds_complex and _is_pair_of_parts(self.dtype):
            self.dtype = np.dtype(f"c{self.dtype.itemsize}")

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER_1VECTOR, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        with self._file.root() as root:
            values = root.variable(self._path).read(key, self._parts)
        if self._is_fixed_text:
            texts = [text.partition(b"\0")[0].decode(errors="replace") for text in values.flat]
            return np.array(texts, self.dtype).reshape(values.shape)
        if self._has_axis_of_parts:
            return values.view(self.dtype)[..., 0]
        return values.view(self.dtype) if self.dtype.kind == "c" else values


def _has_axis_of_parts(variable: _native.NetcdfVariable) -> bool:
    return variable.dtype.kind == "f" and variable.shape[-1:] == (2,) and variable.dimensions[-1] in _COMPLEX_DIMENSIONS


def _is_pair_of_parts(dtype: np.dtype[Any]) -> bool:
    initials = [name[:1].lower() for name in dtype.names or ()]
    return initials == ["r", "i"] and dtype[0] == dtype[1] and dtype[0].kind == "f"


def _dtype_in_memory(stored: np.dtype[Any]) -> np.dtype[Any]:
    if stored.kind != "O":
        return stored if stored.hasobject else _as_in_netcdf4(stored)
    element = _marks(stored).get("vlen")
    return np.dtype(object, metadata={"element_type": str if element is bytes else element})


def _as_in_netcdf4(stored: np.dtype[Any]) -> np.dtype[Any]:
    """In the machine's byte order, aligned as in C, and without h5py's marks, bools and complex numbers."""
    if stored.names:
        return np.dtype([(name, _as_in_netcdf4(stored[name])) for name in stored.names], align=True)
    if stored.subdtype:
        return np.dtype((_as_in_netcdf4(stored.base), stored.shape))
    if stored.kind == "c":
        return np.dtype([(name, f"f{stored.itemsize // 2}") for name in "ri"], align=True)
    if stored.kind == "b":
        return np.dtype("i1")
    return np.dtype(stored.str).newbyteorder("=") if stored.kind in "iufS" else stored


def _marks(dtype: np.dtype[Any]) -> Mapping[str, Any]:
    return dtype.metadata or {}


def _encoded_dtype(variable: _native.NetcdfVariable, in_memory: np.dtype[Any]) -> Any:
    stored = variable.dtype
    if members := {"FALSE": 0, "TRUE": 1} if stored.kind == "b" else _marks(stored).get("enum"):
        name = variable.type_name or f"{variable.name}_t"
        return np.dtype(in_memory, metadata={"enum": dict(members), "enum_name": name})
    if in_memory.kind == "O":
        return _marks(in_memory)["element_type"] or in_memory
    return in_memory.newbyteorder(">") if stored.byteorder == ">" else in_memory


def _filters(variable: _native.NetcdfVariable) -> dict[str, Any]:
    """As netCDF4's `Variable.filters()` gives them."""
    filters = dict(variable.filters())
    levels = (level for id in (BZIP2, ZSTD, DEFLATE) for level in filters.get(id, [])[:1])
    found: dict[str, Any] = {
        "zlib": DEFLATE in filters,
        "szip": False,
        "zstd": ZSTD in filters,
        "bzip2": BZIP2 in filters,
        "blosc": False,
        "shuffle": SHUFFLE in filters,
        # Zstandard has negative levels.
        "complevel": int(np.uint32(next(levels, 0)).view("i4")),
        "fletcher32": FLETCHER32 in filters,
    }
    if len(szip := filters.get(SZIP, [])) >= 2:
        found["szip"] = {"coding": "nn" if szip[0] & _SZIP_NEAREST_NEIGHBOUR else "ec", "pixels_per_block": szip[1]}
    if BLOSC in filters:
        stated = filters[BLOSC][_BLOSC_CHOICES:]
        found["complevel"], shuffle, compressor = (stated + _BLOSC_DEFAULTS[len(stated) :])[:3]
        found["blosc"] = {"compressor": dict(enumerate(BLOSC_COMPRESSORS)).get(compressor), "shuffle": shuffle}
    return found


def to_variable(file: File, variable: _native.NetcdfVariable) -> xarray.Variable:
    values = _Values(file, variable)
    dimensions = variable.dimensions[: len(values.shape)]
    chunks = variable.chunks and variable.chunks[: len(values.shape)]
    attributes = to_attributes(variable.attributes())
    encoding = {
        "dtype": _encoded_dtype(variable, values.dtype),
        **_filters(variable),
        "contiguous": chunks is None,
        "chunksizes": chunks,
        "source": file.source,
        "original_shape": values.shape,
    }
    if chunks:
        encoding["preferred_chunks"] = dict(zip(dimensions, chunks, strict=True))
    if "least_significant_digit" in attributes:
        encoding["least_significant_digit"] = attributes.pop("least_significant_digit")
    return xarray.Variable(dimensions, indexing.LazilyIndexedArray(values), attributes, encoding)


def unpacked(encoding: Mapping[Any, Any], are_whole: bool) -> dict[Any, Any]:
    """An encoding for the values of files that store them differently. Times that `are_whole` in all stay integers."""
    kept = {key: value for key, value in encoding.items() if key not in (*PACKING, "dtype")}
    return kept | {"dtype": np.dtype("i8" if are_whole else "f8")} if "units" in encoding else kept


def are_equal(ours: Any, theirs: Any) -> bool:
    """For arrays and attributes, whatever their shapes. NaN is equal to itself."""
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    return ours.size == theirs.size and bool(np.all((ours == theirs) | ((ours != ours) & (theirs != theirs))))


def to_attributes(stored: Iterable[tuple[str, NDArray[Any]]]) -> dict[str, Any]:
    return {name: _attribute(name, values.ravel()) for name, values in stored}


def _attribute(name: str, values: NDArray[Any]) -> Any:
    """As netCDF4 gives it: text as `str`, but a fill value as its bytes, and one value without its array."""
    if values.dtype.kind == "S" and name == "_FillValue":
        return np.bytes_(values.tobytes())
    if values.dtype.kind == "S" and (values.itemsize == 1 or values.size <= 1):
        return b"".join(values).decode(errors="replace").replace("\0", "")
    if values.dtype.kind in "SO":
        items = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in values]
        return items[0] if len(items) == 1 else items
    values = values.astype("i1" if values.dtype.kind == "b" else values.dtype.newbyteorder("="))
    return values[0] if values.size == 1 else values
