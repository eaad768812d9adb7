"""xarray combines the files that the library cannot join, with defaults that neither fill gaps nor overlook faults."""

import contextlib
from typing import Any

import xarray

from .engine import Engine
from .misfits import NESTED_HINT, Part, misfits
from .valid_range import shared_attributes
from .variables import PACKING, are_equal, unpacked


def combined(sources: list[Any], dimension: Any, chunks: Any, options: dict[str, Any]) -> xarray.Dataset:
    """Without `combine="nested"`, the result is in the order of its coordinates."""
    import dask

    parts: list[Part] = []

    def preprocess_and_record(dataset: xarray.Dataset) -> Any:
        name = dataset.encoding.get("source", f"file {len(parts) + 1}")
        result = dataset if options.get("preprocess") is None else options["preprocess"](dataset)
        parts.append(Part(name, _as_dataset(result)))
        return result

    coords = "minimal" if options.get("compat") == "override" else "different"
    given = {"data_vars": None, "coords": coords, "compat": "equals", "join": "exact", **options}
    given |= {"preprocess": preprocess_and_record} | ({} if dimension is None else {"combine": "nested"})
    # Other processes could not record the parts.
    with dask.config.set(scheduler="threads") if options.get("parallel") else contextlib.nullcontext():
        try:
            dataset = xarray.open_mfdataset(sources, chunks, dimension, engine=Engine, **given)
        except (TypeError, ValueError) as error:
            if cause := next(misfits(parts, None, dimension, options), None):
                raise ValueError(cause) from error
            raise
    try:
        if cause := next(misfits(parts, _as_dataset(dataset), dimension, options), None):
            raise ValueError(cause)
        _drop_packing_that_differs(dataset, parts)
        return dataset if options.get("combine") == "nested" else _in_order(dataset, dimension)
    except ValueError:
        dataset.close()
        raise


def _as_dataset(data: xarray.Dataset | xarray.DataArray) -> xarray.Dataset:
    """`preprocess` may pick one variable."""
    return data.to_dataset(name=data.name or "the array") if isinstance(data, xarray.DataArray) else data


def _drop_packing_that_differs(data: xarray.Dataset | xarray.DataArray, parts: list[Part]) -> None:
    """The first file's would spoil the values of the others when the dataset is saved."""
    for name in _as_dataset(data).variables:
        variables = [part.dataset.variables[name] for part in parts if name in part.dataset.variables]
        if len(variables) < 2:
            continue
        array = data if isinstance(data, xarray.DataArray) and name not in data.coords else data[name]
        array.attrs = shared_attributes(array.attrs, [each.encoding | each.attrs for each in variables])
        encodings = [each.encoding for each in variables]
        keys = (*PACKING, "dtype", "units")
        if not all(are_equal(each.get(key), encodings[0].get(key)) for each in encodings[1:] for key in keys):
            are_whole = all(
                str(each.get("dtype"))[:3] == "int" and each.keys().isdisjoint(PACKING) for each in encodings
            )
            array.encoding = unpacked(array.encoding, are_whole)


def _in_order(dataset: xarray.Dataset, dimension: Any) -> xarray.Dataset:
    if not isinstance(dimension, str) or dimension not in dataset.indexes:
        return dataset
    index = dataset.indexes[dimension]
    if not index.is_unique:
        raise ValueError(f"the files overlap at {dimension} {index[index.duplicated()][0]}; {NESTED_HINT}")
    if index.is_monotonic_increasing or index.is_monotonic_decreasing:
        return dataset
    in_order = dataset.sortby(dimension)
    in_order.set_close(dataset.close)
    return in_order
