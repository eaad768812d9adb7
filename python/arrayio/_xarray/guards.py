"""Refuses values that xarray's encoders would turn into others without a word."""

import functools
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.coding.variables import CFScaleOffsetCoder


def by_blocks(function: Any, values: Any, result_type: np.dtype[Any], /, **arguments: Any) -> Any:
    """Applies `function` to a NumPy array now, and to the blocks of a lazy one when they are read."""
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
    checked = by_blocks(_check_range, variable.data, variable.dtype, name=name, dtype=dtype, encoding=dict(encoding))
    return xarray.Variable(variable.dims, checked, variable.attrs, encoding)


def _check_range(values: NDArray[Any], name: str, dtype: np.dtype[Any], encoding: dict[str, Any]) -> NDArray[Any]:
    if values.size == 0:
        return values
    scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
    is_packed = (scale, offset) != (1, 0)
    mark = next((encoding[key] for key in ("_FillValue", "missing_value") if encoding.get(key) is not None), None)

    def refusal(value: Any, cause: str) -> ValueError:
        return ValueError(
            f"{name} has the value {value}, which its encoding {cause}: {dtype} with scale_factor {scale} and "
            f"add_offset {offset}. Give it another, or call drop_encoding()"
        )

    least, most = (np.minimum, np.maximum) if mark is None else (np.fmin, np.fmax)
    ends = []
    for value in least.reduce(values, None), most.reduce(values, None):
        if np.isnan(value) and mark is None:
            raise ValueError(f"{name} has NaN, which {dtype} cannot hold without a _FillValue in its encoding")
        ends.append(np.round((np.float64(value) - offset) / scale if is_packed else value).item())
        if ends[-1] < np.iinfo(dtype).min or ends[-1] > np.iinfo(dtype).max:
            raise refusal(value, "cannot hold")
    # Without packing, a value that equals the mark is meant as missing.
    if is_packed and mark is not None and np.ndim(mark) == 0 and abs(float(mark)) < 256**dtype.itemsize:
        mark = np.array(mark).astype(dtype).item()
        if min(ends) - 1 <= mark <= max(ends) + 1:
            packed = CFScaleOffsetCoder().encode(xarray.Variable("all", values.ravel(), encoding=encoding)).values
            if len(lost := values.ravel()[np.round(packed) == mark]):
                raise refusal(lost[0], f"turns into {mark}, the mark of missing values")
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
