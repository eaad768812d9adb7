"""Finds what xarray overlooks in the files that it combines, and names the files where its errors name none."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import xarray

from .lazy import is_time
from .variables import MEANING, PACKING, are_equal

NESTED_HINT = '`combine="nested"` joins the files as they are given'


class Part(NamedTuple):
    """One file, after `preprocess`."""

    name: str
    dataset: xarray.Dataset


def misfits(parts: list[Part], result: xarray.Dataset | None, dimension: Any, options: dict[str, Any]) -> Iterator[str]:
    """Without a `result` xarray has failed, and differences that can be harmless are given too."""
    yield from _other_meanings(parts, result)
    if options.get("combine") != "nested" and isinstance(dimension, str | None):
        by_variables = defaultdict(list)
        for part in parts:
            by_variables[frozenset(part.dataset.data_vars)].append(part)
        for alike in by_variables.values():
            yield from _overlaps(alike, dimension, aligns=options.get("join", "exact") != "exact")
    dimensions = dimension if isinstance(dimension, list | tuple) else [dimension]
    is_merged = any(each is None for each in dimensions)
    if options.get("join") != "outer" and (result is None or not is_merged):
        yield from _missing_variables(parts, is_merged)
    if result is None and not is_merged and options.get("join", "exact") == "exact":
        yield from _other_coordinates(parts, [getattr(each, "name", each) for each in dimensions])


def _other_meanings(parts: list[Part], result: xarray.Dataset | None) -> Iterator[str]:
    """Attributes that decoding has not used up say what the numbers mean, and xarray keeps the first file's."""
    firsts: dict[Hashable, tuple[str, xarray.Variable]] = {}
    for part in parts:
        for name, variable in part.dataset.variables.items():
            first_file, first = firsts.setdefault(name, (part.name, variable))
            refusal = f"{name} cannot be joined: {first_file} and {part.name} differ:"
            if variable.ndim and first.ndim and set(variable.dims) != set(first.dims):
                yield f"{refusal} the dimensions are {first.dims} and {variable.dims}"
            if (ours := _kind_of_dates(first)) and (theirs := _kind_of_dates(variable)) and ours != theirs:
                yield f"{refusal} the dates are {ours} and {theirs}"
            # Files that merely share a variable may spell its units differently.
            is_joined = result is not None and result.variables.get(name, variable).shape != variable.shape
            if is_joined or " since " in str(first.attrs.get("units")):
                for key in *MEANING, *PACKING:
                    if not are_equal(ours := first.attrs.get(key), theirs := variable.attrs.get(key)):
                        yield f"{refusal} the attribute {key} is {ours!r} and {theirs!r}"


def _kind_of_dates(variable: xarray.Variable) -> str | None:
    if variable.dtype.kind == "M":
        return "datetime64"
    # Only an index is surely in memory.
    is_cftime = isinstance(variable, xarray.IndexVariable) and variable.dtype.kind == "O" and is_time(variable)
    return f"cftime in the calendar {variable.values[0].calendar}" if is_cftime else None


def _overlaps(parts: list[Part], dimension: Any, aligns: bool) -> Iterator[str]:
    """xarray places files by their first labels, and would drop one of two that start alike on all axes.

    Files that start alike on one axis are not joined along it. Their labels may differ there only if it `aligns` them.
    """
    names = [name for name in parts[0].dataset.dims if dimension in (None, name)]
    names = [name for name in names if all(len(part.dataset.indexes.get(name, ())) for part in parts)]
    places: dict[Hashable, Part] = {}
    ranges: dict[Hashable, dict[tuple[Any, Any], Part]] = defaultdict(dict)
    for part in parts if names else ():
        place = tuple(part.dataset.indexes[name][0] for name in names)
        if (other := places.setdefault(place, part)) is not part:
            yield f"{other.name} and {part.name} overlap in {', '.join(map(str, names))}; {NESTED_HINT}"
        for name in names:
            index = part.dataset.indexes[name]
            ends = index.min(), index.max()
            # Names and numbers of stations cover no range.
            if not isinstance(ends[0], str | bytes) and (
                index.is_monotonic_increasing or index.is_monotonic_decreasing
            ):
                ranges[name].setdefault(ends, part)
    for name, owners in ranges.items():
        for earlier, later in itertools.pairwise(sorted(owners)):
            starts = {owners[ends].dataset.indexes[name][0] for ends in (earlier, later)}
            if later[0] <= earlier[1] and not (aligns and len(starts) == 1):
                files = f"{owners[earlier].name} and {owners[later].name}"
                yield f"{files} have different values of {name}, which overlap; {NESTED_HINT}"


def _missing_variables(parts: list[Part], is_merged: bool) -> Iterator[str]:
    """xarray would fill their place with NaN. Files that are merged may well have no variable in common."""
    for one, other in itertools.pairwise(parts):
        ours, theirs = set(one.dataset.data_vars), set(other.dataset.data_vars)
        if ours != theirs and not (is_merged and ours.isdisjoint(theirs)):
            name = min(ours ^ theirs, key=str)
            lacking = other if name in ours else one
            yield f'{name} cannot be joined: in {lacking.name} it is missing; `join="outer"` fills it with NaN'


def _other_coordinates(parts: list[Part], joined: list[Any]) -> Iterator[str]:
    for one, other in itertools.pairwise(parts):
        for name, index in one.dataset.indexes.items():
            if name not in joined and not index.equals(other.dataset.indexes.get(name, index)):
                yield f"{name} cannot be joined: it has other values in {other.name} than in {one.name}"
