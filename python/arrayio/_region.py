"""An array together with the place in a dataset where it is to be stored."""

import sys
from typing import Any, NamedTuple

import numpy as np

from ._blocks import Shape, slabs
from ._values import BlockValues
from .h5 import Dataset


class Region(NamedTuple):
    """`source` goes into `dataset`, with its first element at `offset`, which is by default the dataset's first."""

    source: Any
    dataset: Dataset
    offset: Shape | None = None

    @property
    def origin(self) -> Shape:
        """The offset, spelled out."""
        return (0,) * self.dataset.ndim if self.offset is None else tuple(map(int, self.offset))

    def check(self) -> None:
        """Fails unless the source lies within the dataset."""
        shape = shape_of(self.source)
        extent = self.dataset.shape
        spans = zip(self.origin, shape, extent, strict=False)
        is_inside = all(0 <= start <= end - length for start, length, end in spans)
        if self.dataset.dtype.shape:
            raise TypeError(f"The dtype {self.dataset.dtype} has a shape; store its base type, with more axes")
        if not (is_inside and len(shape) == len(self.origin) == len(extent)):
            raise ValueError(f"An array of shape {shape} at {self.origin} does not fit {self.dataset}")

    def copy(self) -> None:
        """Stores a source that is no Dask array, without holding all of a lazy one in memory."""
        dataset = self.dataset
        source = self.source if hasattr(self.source, "shape") else np.asarray(self.source)
        shape = shape_of(source)
        values = BlockValues.of(source.dtype, dataset)
        if not shape:
            dataset[()] = values.unmasked(source[()])
            return
        if type(source) is np.ndarray and source.dtype == dataset.dtype and not dataset.chunks:
            # A contiguous dataset that is written in parts gets its fill value first.
            dataset[box(self.origin, shape)] = source
            return
        chunk = dataset.chunks or (1,) * len(shape)
        for part in slabs(shape, self.origin, dataset.shape, chunk, dataset.dtype.itemsize):
            block = values.checked(source[part], part)
            dataset[box(moved(part, self.origin), block.shape)] = block


def moved(part: tuple[slice, ...], offset: Shape) -> Shape:
    """The position in the dataset at which a part of the source starts."""
    return tuple(int(axis.start) + start for axis, start in zip(part, offset, strict=True))


def box(origin: Shape, shape: Shape) -> tuple[slice, ...]:
    """The index of a block."""
    return tuple(slice(start, start + length) for start, length in zip(origin, shape, strict=True))


def is_dask_array(source: object) -> bool:
    """Does not import Dask, since a program that has such an array has done so."""
    return (module := sys.modules.get("dask.array")) is not None and isinstance(source, module.Array)


def shape_of(source: Any) -> Shape:
    """Fails for a Dask array that does not know its shape."""
    shape = tuple(source.shape if hasattr(source, "shape") else np.shape(source))
    if np.isnan(shape).any():
        raise ValueError(f"The shape {shape} of a Dask array is not known; call its compute_chunk_sizes() first")
    return tuple(map(int, shape))
