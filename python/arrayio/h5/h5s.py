"""Dataspaces: a shape, and for the mappings of a virtual dataset a selection in it."""

import math
from collections.abc import Sequence

from ._missing import LowLevel, refuse_others

UNLIMITED = 2**64 - 1
SCALAR, SIMPLE, NULL = range(3)
ALL = None


class SpaceID(LowLevel):
    """`hyperslabs` have the start, stride, count and block of each axis. Without them, all is selected."""

    def __init__(
        self,
        shape: Sequence[int] | None,
        maxshape: Sequence[int | None] | None = None,
        hyperslabs: list[list[list[int]]] | None = None,
    ) -> None:
        self.shape = None if shape is None else tuple(shape)
        self._maxshape = tuple(UNLIMITED if extent is None else extent for extent in maxshape or ())
        self._hyperslabs = [[[0, 1, 1, extent] for extent in shape or ()]] if hyperslabs is None else hyperslabs

    def get_simple_extent_type(self) -> int:
        """`SCALAR`, `SIMPLE` or `NULL`."""
        return NULL if self.shape is None else SIMPLE if self.shape else SCALAR

    def get_simple_extent_dims(self, maxdims: bool = False) -> tuple[int, ...] | None:
        """The shape, or the maximum shape."""
        return self._maxshape if maxdims and self._maxshape else self.shape

    def get_simple_extent_ndims(self) -> int:
        """The number of axes."""
        return len(self.shape or ())

    def get_simple_extent_npoints(self) -> int:
        """The number of elements."""
        return 0 if self.shape is None else math.prod(self.shape)

    def get_select_npoints(self) -> int:
        """The number of selected elements."""
        return sum(math.prod(count * block for _, _, count, block in axes) for axes in self._hyperslabs)

    def get_select_bounds(self) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
        """The first and the last position of the least box around the selection."""
        if not self._hyperslabs:
            return None
        axes = list(zip(*self._hyperslabs, strict=True))
        ends = (
            [min(start + (count - 1) * step + block - 1, UNLIMITED) for start, step, count, block in axis]
            for axis in axes
        )
        return tuple(min(axis)[0] for axis in axes), tuple(map(max, ends))

    def is_regular_hyperslab(self) -> bool:
        """Whether the selection is one hyperslab."""
        return len(self._hyperslabs) == 1

    def get_regular_hyperslab(self) -> tuple[tuple[int, ...], ...]:
        """Its starts, strides, counts and blocks."""
        if not self.is_regular_hyperslab():
            raise ValueError("The selection is not a regular hyperslab")
        return tuple(zip(*self._hyperslabs[0], strict=True))


def create(class_code: int) -> SpaceID:
    """A `SCALAR` or `NULL` dataspace."""
    if class_code not in (SCALAR, NULL):
        raise ValueError("Use create_simple for a dataspace with axes")
    return SpaceID(() if class_code == SCALAR else None)


def create_simple(dims_tpl: Sequence[int], max_dims_tpl: Sequence[int] | None = None) -> SpaceID:
    """A dataspace with a shape."""
    return SpaceID(dims_tpl, max_dims_tpl)


__getattr__ = refuse_others(__name__)
