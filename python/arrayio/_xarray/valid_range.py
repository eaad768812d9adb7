"""netCDF's readers mask what lies outside a valid range, which counts stored numbers (CF Conventions, 2.5.1).

xarray leaves its attributes as they are when it unpacks. Saved with other packing, they would mask good values.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray

from .guards import by_blocks
from .variables import PACKING, are_equal

BOUNDS = ("valid_range", "valid_min", "valid_max")
_SCALING = ("scale_factor", "add_offset", "_Unsigned")


def shared_attributes(attributes: Mapping[Any, Any], as_stored: Sequence[Mapping[Any, Any]]) -> dict[Any, Any]:
    """Those of a joined variable, without a valid range that only holds for one of the files."""
    first, *others = as_stored
    # Files that differ in any of their packing are unpacked, which changes the numbers if they were scaled.
    packing = _SCALING if first.keys().isdisjoint(_SCALING) else (*PACKING, "dtype")
    is_shared = all(_agree(first, other, (*BOUNDS, *packing, "units", "calendar")) for other in others)
    return {key: value for key, value in attributes.items() if is_shared or key not in BOUNDS}


def guarded_as_new(name: str, variable: xarray.Variable) -> xarray.Variable:
    """A variable that is stored as floats must not be masked by the range that it had while it was packed."""
    encoding = variable.encoding
    is_unpacked = np.dtype(encoding.get("dtype", variable.dtype)).kind == "f" and encoding.keys().isdisjoint(_SCALING)
    if not (is_unpacked and _has_lost_its_packing(variable)):
        return variable
    advice = "By its type, that range is for packed numbers: delete the attribute, or keep the encoding"
    values = _guarded(name, variable.data, variable.attrs, advice)
    return xarray.Variable(variable.dims, values, variable.attrs, encoding)


def guarded_as_stored(name: str, given: xarray.Variable, encoded: Any, attributes: Mapping[Any, Any]) -> Any:
    """For a variable of the file, with these `attributes`. Values may be invalid if they were so in the dataset."""
    was_so = _agree(given.encoding | given.attrs, attributes, (*BOUNDS, *_SCALING))
    advice = "Change that attribute in the file, or store NaN"
    return encoded if was_so and not _has_lost_its_packing(given) else _guarded(name, encoded, attributes, advice)


def _agree(ours: Mapping[Any, Any], theirs: Mapping[Any, Any], keys: Sequence[str]) -> bool:
    return all(are_equal(ours.get(key), theirs.get(key)) for key in keys)


def _has_lost_its_packing(variable: xarray.Variable) -> bool:
    """A range has the type of the stored numbers. Python's own integers become int64, which no packing uses."""
    types = [np.asarray(variable.attrs[key]).dtype for key in BOUNDS if key in variable.attrs]
    is_as_read = "source" in variable.encoding
    return variable.dtype.kind == "f" and not is_as_read and any(t.kind in "iu" and t.itemsize < 8 for t in types)


def _guarded(name: str, values: Any, attributes: Mapping[Any, Any], advice: str) -> Any:
    bounds = {key: np.ravel(attributes[key]) for key in BOUNDS if key in attributes}
    bounds = {key: ends for key, ends in bounds.items() if _applies_to(values.dtype, ends)}
    if len(bounds.get("valid_range", ())) == 2:
        bounds = {"valid_range": bounds["valid_range"]}
    if not bounds:
        return values
    return by_blocks(_check, values, values.dtype, name=name, bounds=bounds, attributes=dict(attributes), advice=advice)


def _applies_to(dtype: np.dtype[Any], ends: NDArray[Any]) -> bool:
    """netCDF4 ignores a range that the variable's type cannot hold."""
    with np.errstate(all="ignore"):
        return {dtype.kind, ends.dtype.kind} <= set("iuf") and ends.size > 0 and are_equal(ends.astype(dtype), ends)


def _check(
    values: NDArray[Any], name: str, bounds: dict[str, NDArray[Any]], attributes: dict[Any, Any], advice: str
) -> NDArray[Any]:
    is_unsigned = values.dtype.kind == "i" and str(attributes.get("_Unsigned")).lower() == "true"
    meant = np.dtype(f"u{values.itemsize}") if is_unsigned else values.dtype
    marks = [mark for key in ("_FillValue", "missing_value") for mark in np.ravel(attributes.get(key, []))]
    numbers = values[~np.isin(values, marks)].astype(meant, copy=False)
    for key, stated in bounds.items():
        ends = stated.astype(values.dtype).astype(meant)
        is_outside = ((numbers < ends[0]) & (key != "valid_max")) | ((numbers > ends[-1]) & (key != "valid_min"))
        if is_outside.any():
            raise ValueError(
                f"{name} would read as missing where it stores {numbers[is_outside][0]}, "
                f"since its {key} is {ends.squeeze().tolist()}. {advice}"
            )
    return values
