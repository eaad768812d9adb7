"""Reads and writes that can involve other files, because the dataset is virtual."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import Node
from . import _openings, _paths
from ._convert import assign_members, broadcast, convert


def catch_up_with_sources(dataset: Node) -> bool:
    """Tells a virtual dataset which other files are being written, and returns whether there are any."""
    writers = _openings.others_being_written(dataset)
    dataset.set_source_writers([writer.as_source() for writer in writers])
    return bool(writers)


def write(dataset: Node, key: Any, values: NDArray[Any]) -> None:
    """Writes `values`, which have the dataset's dtype and are broadcast."""
    try:
        return dataset.write(key, values)
    except OSError:
        if not (dataset.is_open and dataset.state.writing and _is_virtual(dataset)):
            raise
    catch_up_with_sources(dataset)
    shape, parts = dataset.source_parts(key)
    element_shape = dataset.dtype.shape
    elements = broadcast(values, (*shape, *element_shape)).reshape(-1, *element_shape)
    # All sources are tried first, so that one which cannot be written leaves the others as they are. Each is opened
    # again for its write, since only a limited number stay open.
    for path, name, *_ in parts:
        _open_source(dataset, path, name)
    for path, name, part, runs in parts:
        source = _open_source(dataset, path, name)
        write(source, part, convert(elements[index_of(runs)], source.dtype))


def _open_source(dataset: Node, path: object, name: bytes) -> Node:
    file = dataset.root() if path is None else _openings.open_source(dataset.state, str(path))
    return _paths.open_at(file, name)


def _is_virtual(dataset: Node) -> bool:
    """False if the storage is failing, whose first error is the one to raise."""
    try:
        return dataset.is_virtual()
    except OSError:
        return False


def write_members(dataset: Node, key: Any, values: NDArray[Any]) -> None:
    """Writes the members that the records of `values` have, and leaves the others."""
    if dataset.is_virtual():
        catch_up_with_sources(dataset)

    def rewrite(part: Any, index: Any) -> None:
        records = np.require(dataset.read(part), dataset.dtype, "W")
        assign_members(records, values[index])
        write(dataset, part, records)

    with dataset:
        values = broadcast(values, dataset.shape_of(key))
        # An object can be refused for its value, and none may have been written by then.
        if values.dtype.hasobject or dataset.dtype.hasobject:
            rewrite(key, ...)
        else:
            dataset.rewrite_in_blocks(key, rewrite)


def index_of(runs: NDArray[np.uint64]) -> slice | NDArray[np.intp]:
    """The index for ranges along one axis, whose starts and ends are given in turns."""
    if len(runs) == 2:
        return slice(*runs.tolist())
    starts, ends = runs.astype(np.intp).reshape(-1, 2).T
    lengths = ends - starts
    index: NDArray[np.intp] = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
    return index
