"""Large variables that are neither in memory nor Dask arrays are read and encoded in parts, as those are stored."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.coding.times import _numpy_dtype_to_netcdf_timeunit
from xarray.core.common import contains_cftime_datetimes

_MOST_BYTES_LOADED = 16 << 20


class LazyValues:
    """It has the little of a Dask array that planning and storing need, so that Dask stays optional."""

    def __init__(self, shape: tuple[int, ...], read: Callable[[Any], NDArray[Any]], dtype: np.dtype[Any]) -> None:
        self._read = read
        self.shape, self.ndim, self.size, self.dtype = shape, len(shape), math.prod(shape), dtype

    def __getitem__(self, part: tuple[slice, ...]) -> NDArray[Any]:
        return self._read(part)

    def map_blocks(self, function: Callable[[NDArray[Any]], NDArray[Any]], meta: NDArray[Any]) -> "LazyValues":
        return LazyValues(self.shape, lambda part: function(self[part]), meta.dtype)


def is_time(variable: xarray.Variable) -> bool:
    return variable.dtype.kind in "mM" or contains_cftime_datetimes(variable)


def is_read_in_parts(variable: xarray.Variable) -> bool:
    """Strings are not, since xarray looks at all of them to decide how they are stored."""
    is_lazy = not variable._in_memory and variable.chunks is None
    return is_lazy and variable.nbytes > _MOST_BYTES_LOADED and (variable.dtype.kind in "biufcS" or is_time(variable))


def values_of(variable: xarray.Variable) -> Any:
    """A NumPy array, a Dask array or `LazyValues`."""
    if not is_read_in_parts(variable):
        return variable.data
    return LazyValues(variable.shape, lambda part: variable[part].values, variable.dtype)


def sample_of(variable: xarray.Variable) -> xarray.Variable:
    """One value, from which xarray's encoders work out the type and the attributes."""
    sample = variable[(slice(1),) * variable.ndim].compute()
    if not is_time(sample):
        return sample
    # xarray would choose these by the values. For times in Dask arrays it takes the same units.
    if "units" in sample.encoding:
        sample.encoding = {"dtype": np.dtype("f8")} | sample.encoding
    else:
        unit = "microseconds" if sample.dtype.hasobject else _numpy_dtype_to_netcdf_timeunit(sample.dtype)
        units = unit if sample.dtype.kind == "m" else f"{unit} since 1970-01-01"
        sample.encoding = {"units": units, "dtype": np.dtype("i8")} | sample.encoding
    return sample


def encoded_in_parts(
    name: str, variable: xarray.Variable, encode: Callable[[xarray.Variable], xarray.Variable]
) -> LazyValues:
    """Each part is encoded as the sample is. Bytes get a last axis for their characters."""
    sample = sample_of(variable)
    model = encode(sample)

    def read(key: tuple[slice, ...]) -> NDArray[Any]:
        values = variable[key[: variable.ndim]].values
        part = encode(xarray.Variable(sample.dims, values, sample.attrs, sample.encoding))
        if part.dtype != model.dtype or str(part.attrs.get("units")) != str(model.attrs.get("units")):
            raise ValueError(
                f"{name} has values that {model.dtype} cannot hold in the units {model.attrs.get('units')!r}. "
                "Give it finer units or floats in its encoding"
            )
        return part.values[(slice(None),) * variable.ndim + key[variable.ndim :]]

    return LazyValues(variable.shape + model.shape[variable.ndim :], read, model.dtype)
