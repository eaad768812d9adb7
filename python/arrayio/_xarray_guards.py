"""Refuses values that xarray's encoders would turn into others without a word."""

import functools
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray


def by_blocks(function: Any, values: Any, result_type: np.dtype[Any], /, **arguments: Any) -> Any:
    """Applies `function` to a NumPy array now, and to the blocks of a Dask array when they are computed."""
    if not hasattr(values, "map_blocks"):
        return function(np.asarray(values), **arguments)
    return values.map_blocks(functools.partial(function, **arguments), meta=np.empty((0,) * values.ndim, result_type))


def guarded(name: str, variable: xarray.Variable) -> xarray.Variable:
    """The variable before it is encoded. Its encoding often comes from a file whose values were shorter or smaller."""
    encoding = variable.encoding
    dtype = np.dtype(encoding.get("dtype", variable.dtype))
    if dtype.kind == "U" and "dtype" in encoding:
        variable = variable.copy(deep=False)
        variable.encoding = encoding | {"dtype": str}
    scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
    if dtype.kind not in "iu" or variable.dtype.kind not in "iuf" or (variable.dtype, scale, offset) == (dtype, 1, 0):
        return variable
    if "_Unsigned" in (stated := variable.attrs | encoding):
        dtype = np.dtype(f"{'u' if str(stated['_Unsigned']).lower() == 'true' else 'i'}{dtype.itemsize}")
    has_mark = any(encoding.get(key) is not None for key in ("_FillValue", "missing_value"))
    check = functools.partial(_check_range, name=name, dtype=dtype, scale=scale, offset=offset, has_mark=has_mark)
    checked = by_blocks(check, variable.data, variable.dtype)
    return xarray.Variable(variable.dims, checked, variable.attrs, encoding)


def _check_range(
    values: NDArray[Any], name: str, dtype: np.dtype[Any], scale: Any, offset: Any, has_mark: bool
) -> NDArray[Any]:
    if values.size == 0:
        return values
    least, most = (np.fmin, np.fmax) if has_mark else (np.minimum, np.maximum)
    for value in least.reduce(values, None), most.reduce(values, None):
        if np.isnan(value) and not has_mark:
            raise ValueError(f"{name} has NaN, which {dtype} cannot hold without a _FillValue in its encoding")
        packed = value if (scale, offset) == (1, 0) else (np.float64(value) - offset) / scale
        whole = np.round(packed).item()
        if whole < np.iinfo(dtype).min or whole > np.iinfo(dtype).max:
            raise ValueError(
                f"{name} has the value {value}, which its encoding cannot hold: {dtype} with scale_factor {scale} and "
                f"add_offset {offset}. Give it another, or call drop_encoding()"
            )
    return values


def only_members(name: str, values: Any, dtype: np.dtype[Any], fill: Any) -> Any:
    """netCDF's tools cannot show a value that its enum has no name for."""
    if not dtype.metadata or "enum" not in dtype.metadata:
        return values
    allowed = [*dtype.metadata["enum"].values(), *([] if fill is None else [fill])]
    return by_blocks(_check_members, values, values.dtype, name=name, allowed=allowed)


def _check_members(values: NDArray[Any], name: str, allowed: list[int]) -> NDArray[Any]:
    if len(others := np.setdiff1d(values, allowed)):
        raise ValueError(f"{name} has the value {others[0]}, which its enum lacks")
    return values
