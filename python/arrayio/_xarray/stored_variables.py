"""Encodes values for a variable that the file has, by that variable's own units, calendar, packing and fill value.

xarray's encoders change the units or wrap around where values do not fit. So the result is decoded again, and refused
unless it gives the values back.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray import conventions
from xarray.coders import CFDatetimeCoder
from xarray.coding.times import _STANDARD_CALENDARS, infer_calendar_name

from .._blocks import slabs
from .guards import by_blocks, only_members
from .lazy import is_time, values_of
from .variables import MEANING, PACKING, are_equal

_TIME = ("units", "calendar")
_CALENDAR_ALIASES = {"365_day": "noleap", "366_day": "all_leap"}
# How far a time may move by being stored as a float.
_TIME_TOLERANCE = np.timedelta64(1, "ms")


def encoded_like(
    name: str, variable: xarray.Variable, stored: xarray.Variable, encode: Callable[[xarray.Variable], xarray.Variable]
) -> Any:
    """`stored` is not decoded, and has its coordinate's units if it is bounds. `encode` is the store's, for text."""
    if stored.dtype.kind in "SO":
        return _text(name, variable, stored, encode)
    has_times = is_time(variable)
    if not has_times and variable.dtype.kind not in "biufc":
        raise ValueError(f"{name} holds {stored.dtype} in the file, not {variable.dtype}")
    if (stored.attrs.get("dtype") == "bool") != (variable.dtype.kind == "b" or variable.attrs.get("dtype") == "bool"):
        raise ValueError(f"{name} cannot be stored, since it is of bools only in the dataset or only in the file")
    units = str(stored.attrs.get("units", ""))
    if has_times and (not units or (" since " in units) == (variable.dtype.kind == "m")):
        raise ValueError(f"{name} has {variable.dtype}, but its units in the file are {units!r}")
    if not has_times and " since " in units and "units" not in variable.attrs:
        raise ValueError(f"{name} has plain numbers, but its units in the file are {units!r}")
    is_packed = any(key in variable.attrs for key in PACKING)
    factors = [key for key in ("scale_factor", "add_offset", "_Unsigned") if is_packed and key in stored.attrs]
    for key in [*factors, *(key for key in PACKING if key in variable.attrs)]:
        _check_attribute(name, key, variable, stored)
    for key in variable.attrs.keys() & stored.attrs.keys() & set(MEANING):
        _check_attribute(name, key, variable, stored)
    keys = [*(key for key in PACKING if key not in variable.attrs), *(_TIME if has_times else ())]
    coding = {key: stored.attrs[key] for key in keys if key in stored.attrs}
    if variable.dtype.kind in "MO":
        coding.setdefault("calendar", "standard")
    dtype = np.dtype(stored.dtype.str)
    values = by_blocks(_numbers, values_of(variable), dtype, name=name, coding=coding, dtype=dtype)
    return only_members(name, values, stored.encoding["dtype"], stored.attrs.get("_FillValue"))


def _check_attribute(name: str, key: str, variable: xarray.Variable, stored: xarray.Variable) -> None:
    ours, theirs = variable.attrs.get(key), stored.attrs.get(key)
    if not are_equal(ours, theirs):
        raise ValueError(f"the attribute {key} of {name} is {ours!r}, but {theirs!r} in the file")


def _text(
    name: str, variable: xarray.Variable, stored: xarray.Variable, encode: Callable[[xarray.Variable], xarray.Variable]
) -> NDArray[Any]:
    is_characters = stored.dtype.kind == "S"
    if variable.dtype.kind not in "SUOT":
        raise ValueError(f"{name} holds text in the file, not {variable.dtype}")
    if is_characters and variable.dtype == "S1" and variable.ndim == stored.ndim:
        return variable.values
    encoding = {key: stored.attrs[key] for key in ("_Encoding",) if key in stored.attrs}
    encoding |= {"dtype": "S1"} if is_characters else {}
    values = encode(xarray.Variable(variable.dims, variable.values, encoding=encoding)).values
    if (values.dtype.kind == "S") != is_characters or values.dtype.kind not in "SUO":
        raise ValueError(
            f"{name} holds {'characters' if is_characters else 'strings'} in the file, not {variable.dtype}"
        )
    if not is_characters:
        return values
    width = stored.shape[-1]
    if np.any(values[..., width:] != b""):
        raise ValueError(f"{name} has text that is longer than the {width} bytes that it has room for in the file")
    padded = np.zeros((*values.shape[:-1], width), "S1")
    padded[..., : values.shape[-1]] = values[..., :width]
    return padded


def _numbers(values: NDArray[Any], name: str, coding: dict[str, Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    is_plain = all(key == "_FillValue" and value != value for key, value in coding.items())
    if values.size == 0 or (values.dtype == dtype and is_plain):
        return values.astype(dtype, copy=False)
    given = values.astype("i1").ravel() if values.dtype.kind == "b" else values.ravel()
    encoding = {"_FillValue": None, "dtype": dtype} | coding
    # xarray refuses two marks that differ, though it decodes both.
    if "_FillValue" in coding:
        encoding.pop("missing_value", None)
    elif "missing_value" in coding:
        encoding["missing_value"] = np.ravel(coding["missing_value"])[0]
    refusal = f"{name} cannot be stored as {dtype} with {coding or 'no packing'}"
    if given.dtype.kind in "MO":
        _check_calendar(name, given, coding["calendar"])
    with np.errstate(all="ignore"):
        try:
            encoded = conventions.encode_cf_variable(xarray.Variable("all", given, encoding=encoding), name=name)
            stored = np.asarray(encoded.values).astype(dtype)
            is_kept = _is_kept(given, _decoded(name, stored, coding, given.dtype), coding, dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"{refusal}: {error}") from error
    if not is_kept.all():
        advice = "finer units or floats" if "units" in coding else "a wider type or range"
        raise ValueError(
            f"{refusal}: the value {given[~is_kept][0]} would change. Write the file with {advice} in its encoding"
        )
    return stored.reshape(values.shape)


def _check_calendar(name: str, dates: NDArray[Any], calendar: str) -> None:
    """Between the Gregorian calendars, the dates themselves show whether they fit."""
    ours, theirs = infer_calendar_name(dates), _CALENDAR_ALIASES.get(calendar.lower(), calendar.lower())
    if ours != theirs and not {ours, theirs} <= _STANDARD_CALENDARS:
        raise ValueError(f"{name} has the calendar {ours}, but {calendar} in the file")


def _decoded(name: str, stored: NDArray[Any], coding: dict[str, Any], given: np.dtype[Any]) -> NDArray[Any]:
    unit: Any = np.datetime_data(given)[0] if given.kind == "M" else "ns"
    times = given.kind in "MO" and CFDatetimeCoder(use_cftime=given.kind == "O", time_unit=unit)
    variable = xarray.Variable("all", stored, coding)
    return conventions.decode_cf_variable(name, variable, decode_times=times, decode_timedelta=given.kind == "m").values


def _is_kept(
    given: NDArray[Any], found: NDArray[Any], coding: dict[str, Any], dtype: np.dtype[Any]
) -> NDArray[np.bool_]:
    """Packing and narrower floats may round, as they did the values that the file has."""
    is_kept: NDArray[np.bool_] = (given == found) | ((given != given) & (found != found))
    if given.dtype.kind in "mMO":
        if dtype.kind == "f":
            is_kept |= abs(given - found) <= (_TIME_TOLERANCE.item() if given.dtype.kind == "O" else _TIME_TOLERANCE)
    elif "scale_factor" in coding or "add_offset" in coding:
        step = abs(coding.get("scale_factor", 1)) if dtype.kind in "iu" else 0
        noise = 4 * np.finfo("f4").eps * (abs(given) + abs(coding.get("add_offset", 0)))
        is_kept |= np.isfinite(given) & (abs(given - found) <= step + noise)
    elif dtype.kind in "fc" and given.dtype.kind in "fc":
        is_kept |= np.isfinite(found)
    return is_kept


def holds(stored: xarray.Variable, values: Any) -> bool:
    """Compares in parts, since either may be larger than memory."""
    if not stored.size:
        return True
    chunks = stored.encoding["chunksizes"] or (1,) * stored.ndim
    parts = slabs(stored.shape, (0,) * stored.ndim, stored.shape, chunks, stored.dtype.itemsize)
    return all(are_equal(np.asarray(values[part]), stored[part].values) for part in parts)


def check_encoding(name: str, stated: Mapping[str, Any], stored: xarray.Variable) -> None:
    """A loop may state in each call the encoding with which it made the file."""
    own = {**stored.attrs, **stored.encoding}
    for key, value in stated.items():
        if key == "dtype":
            is_same = np.dtype(value) == np.dtype(own[key])
        elif key == "compression" and value:
            is_same = bool(own.get(value)) or (own["blosc"] or {}).get("compressor") == value
        else:
            is_same = are_equal(value, own.get(key))
        if not is_same:
            raise ValueError(f"{name} is in the file already, so its {key} cannot become {value!r}")
