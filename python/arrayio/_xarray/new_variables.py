"""Plans a variable that the file does not have yet."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.backends import netCDF4_

from .._blocks import chunks_for
from ..h5 import string_dtype
from .guards import by_blocks, only_members
from .plan import Definition, VariablePlan, attribute, compressor
from .variables import DEFLATE

# What netCDF4 calls the records of complex numbers, by their size.
_COMPLEX_TYPES = {8: "_PFNC_FLOAT_COMPLEX_TYPE", 16: "_PFNC_DOUBLE_COMPLEX_TYPE"}


def plan_new(
    name: str, variable: xarray.Variable, values: Any, is_stated: bool, unlimited: Collection[Any], format: str
) -> VariablePlan:
    """`variable` and its `values` are encoded. A mistake in the encoding is an error only if that `is_stated`."""
    datatype: Any = netCDF4_._get_datatype(variable, format, raise_on_invalid_encoding=is_stated)
    encoding = netCDF4_._extract_nc4_variable_encoding(variable, raise_on_invalid=is_stated, unlimited_dims=unlimited)
    if encoding.get("significant_digits") is not None:
        raise ValueError("arrayio does not support significant_digits; least_significant_digit rounds too")
    dtype = string_dtype() if datatype is str else np.dtype(datatype)
    definition = Definition(tuple(map(str, variable.dims)), dtype)
    attributes = dict(variable.attrs)
    if (fill := attributes.pop("_FillValue", None)) is not None:
        definition.fill = np.array(fill, dtype)
    values = only_members(name, values, dtype, fill)
    if dtype.kind == "c":
        definition.type_name = _COMPLEX_TYPES.get(dtype.itemsize)
    elif dtype.metadata and "enum" in dtype.metadata:
        definition.type_name = dtype.metadata.get("enum_name")
    if (digits := encoding.get("least_significant_digit")) is not None:
        attributes = {"least_significant_digit": digits} | attributes
        if dtype.kind == "f":
            marks = [mark for mark in (fill, attributes.get("missing_value")) if mark is not None]
            values = by_blocks(_rounded, values, dtype, digits=digits, marks=np.hstack([[], *marks]))
    # A scalar has no chunks, and a filter would see only the addresses of strings.
    if variable.ndim and not dtype.hasobject:
        definition.compressor = compressor(encoding, variable.encoding)
        is_deflated = definition.compressor is not None and definition.compressor[0] == DEFLATE
        definition.shuffles = bool(definition.compressor and encoding.get("shuffle", is_deflated))
        definition.has_checksum = bool(encoding.get("fletcher32"))
    if variable.ndim:
        _choose_chunks(definition, variable, encoding, is_stated, unlimited)
    listed = [attribute(key, value, format != "NETCDF4") for key, value in attributes.items()]
    return VariablePlan(name, variable.shape, listed, values, definition)


def _choose_chunks(
    definition: Definition,
    variable: xarray.Variable,
    encoding: dict[str, Any],
    is_stated: bool,
    unlimited: Collection[Any],
) -> None:
    chunks = encoding.get("chunksizes")
    has_filters = definition.compressor is not None or definition.has_checksum
    definition.is_chunked = has_filters or chunks is not None or any(name in unlimited for name in variable.dims)
    if encoding.get("contiguous") and definition.is_chunked and is_stated:
        raise ValueError("a contiguous variable can have no chunks, filters or unlimited dimensions")
    # A layout that was read from a file is no choice for an array of another shape.
    is_as_read = variable.encoding.get("original_shape", variable.shape) == variable.shape
    is_contiguous = encoding.get("contiguous") and is_as_read and not definition.is_chunked
    if chunks is not None:
        definition.chunks = tuple(map(int, chunks))
    elif variable.chunks and not is_contiguous:
        # Workers can then write their own chunks.
        definition.chunks = chunks_for(variable.data, definition.dtype.itemsize)


def _rounded(values: NDArray[Any], digits: int, marks: NDArray[Any]) -> NDArray[Any]:
    """To the largest power of two that keeps these decimal digits. The marks of missing values stay."""
    scale = 2.0 ** math.ceil(math.log2(10.0**digits))
    with np.errstate(over="ignore"):
        rounded = np.around(values * scale) / scale
    return np.where(np.isin(values, marks.astype(values.dtype)) | np.isinf(rounded), values, rounded)
