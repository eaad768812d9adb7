"""Dataspaces: a shape with a selection in it.

Unlike h5py, this has no `encode`, `decode`, `offset_simple` or `select_shape_same`.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._native import Space
from ._missing import LowLevel, refuse_others

UNLIMITED = 2**64 - 1
SCALAR, SIMPLE, NULL = range(3)
SEL_NONE, SEL_POINTS, SEL_HYPERSLABS, SEL_ALL = range(4)
SELECT_SET, SELECT_OR, SELECT_AND, SELECT_XOR, SELECT_NOTB, SELECT_NOTA, SELECT_APPEND, SELECT_PREPEND = range(8)


class SpaceID(LowLevel):
    """A shape, a maximum shape, and a selection, which is at first everything."""

    def __init__(
        self, shape: Sequence[int] | None, maxshape: Sequence[int | None] | None = None, selection: Space | None = None
    ) -> None:
        self.shape = None if shape is None else tuple(map(int, shape))
        extents = self.shape if maxshape is None or shape is None else maxshape
        self._maxshape = tuple(UNLIMITED if extent is None else int(extent) for extent in extents or ())
        self._selection = selection or Space((0,) if self.shape is None else self.shape)

    def copy(self) -> Self:
        """The same shape and selection."""
        return type(self)(self.shape, self._maxshape, self._selection.with_shape(self._selection.shape()))

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __getstate__(self) -> tuple[Any, ...]:
        kind = self.get_select_type()
        selected: Any = None
        if kind == SEL_POINTS:
            selected = self.get_select_elem_pointlist()
        elif kind == SEL_HYPERSLABS and (regular := self._selection.regular()):
            selected = [regular]
        elif kind == SEL_HYPERSLABS:
            boxes = (zip(*corners, strict=True) for corners in self._selection.blocks())
            selected = [[(first, 1, 1, last - first + 1) for first, last in box] for box in boxes]
        return self.shape, self._maxshape, kind, selected

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, maxshape, kind, selected = state
        SpaceID.__init__(self, shape, maxshape, _union(shape, selected) if kind == SEL_HYPERSLABS else None)
        if kind == SEL_POINTS:
            self.select_elements(selected)
        elif kind == SEL_NONE:
            self.select_none()

    def close(self) -> None:
        """There is nothing to release."""

    def is_simple(self) -> bool:
        """Whether it is not `NULL`."""
        return self.shape is not None

    def get_simple_extent_type(self) -> int:
        """`SCALAR`, `SIMPLE` or `NULL`."""
        return NULL if self.shape is None else SIMPLE if self.shape else SCALAR

    def get_simple_extent_dims(self, maxdims: bool = False) -> tuple[int, ...] | None:
        """The shape, or the maximum shape."""
        return self._maxshape if maxdims and self.shape else self.shape

    def get_simple_extent_ndims(self) -> int:
        """The number of axes."""
        return len(self.shape or ())

    def get_simple_extent_npoints(self) -> int:
        """The number of elements."""
        return 0 if self.shape is None else math.prod(self.shape)

    def set_extent_simple(self, dims_tpl: Sequence[int], max_dims_tpl: Sequence[int] | None = None) -> None:
        """Gives it another shape. The selection stays, if it has as many axes."""
        self._take_extent(create_simple(dims_tpl, max_dims_tpl))

    def set_extent_none(self) -> None:
        """Makes it `NULL`."""
        self._take_extent(SpaceID(None))

    def extent_copy(self, source: "SpaceID") -> None:
        """Gives it the shape of `source`."""
        self._take_extent(source.copy())

    def _take_extent(self, other: "SpaceID") -> None:
        if self.shape and other.shape and len(self.shape) == len(other.shape):
            self._selection = self._selection.with_shape(other.shape)
        else:
            self._selection = Space(other._selection.shape())
        self.shape = other.shape
        self._maxshape = other._maxshape

    def select_all(self) -> None:
        """Selects every element."""
        self._selection.select_all()

    def select_none(self) -> None:
        """Selects no element."""
        self._selection.select_none()

    def select_hyperslab(
        self,
        start: Sequence[int],
        count: Sequence[int],
        stride: Sequence[int] | None = None,
        block: Sequence[int] | None = None,
        op: int = SELECT_SET,
    ) -> None:
        """Selects `count` blocks on each axis, `stride` apart. `op` combines them with the selection so far."""
        ones = (1,) * self.get_simple_extent_ndims()
        parts = start, ones if stride is None else stride, count, ones if block is None else block
        if any(len(part) != len(ones) for part in parts):
            raise ValueError(f"start, count, stride and block must be tuples of size {len(ones)}.")
        self._selection.select_hyperslab(list(zip(*parts, strict=True)), op)

    def select_elements(self, coords: ArrayLike, op: int = SELECT_SET) -> None:
        """Selects points, each given by a row of coordinates. `op` can be `SELECT_APPEND` or `SELECT_PREPEND` too."""
        points = np.asarray(coords, np.uint64)
        if points.ndim != 2 or points.shape[1] != self.get_simple_extent_ndims():
            raise ValueError(f"Coordinate array must have shape (<npoints>, {self.get_simple_extent_ndims()})")
        if op not in (SELECT_SET, SELECT_APPEND, SELECT_PREPEND):
            raise ValueError(f"The operator {op} is not for points")
        points = points.ravel()
        if op != SELECT_SET and (earlier := self._selection.points()) is not None:
            points = np.concatenate([earlier, points] if op == SELECT_APPEND else [points, earlier])
        self._selection.select_points(points)

    def select_copy(self, src_id: "SpaceID") -> None:
        """Gives it the selection of another dataspace."""
        self.modify_select(src_id, SELECT_SET)

    def modify_select(self, space: "SpaceID", op: int = SELECT_OR) -> None:
        """Combines its hyperslabs with those of `space`."""
        self._selection.combine(space._selection, op)

    def combine_select(self, space: "SpaceID", op: int = SELECT_OR) -> Self:
        """Like `modify_select`, on a copy."""
        combined = self.copy()
        combined.modify_select(space, op)
        return combined

    def get_select_type(self) -> int:
        """`SEL_ALL`, `SEL_NONE`, `SEL_POINTS` or `SEL_HYPERSLABS`."""
        if self._selection.is_all():
            return SEL_ALL
        if self._selection.count() == 0:
            return SEL_NONE
        return SEL_HYPERSLABS if self._selection.points() is None else SEL_POINTS

    def get_select_npoints(self) -> int:
        """The number of selected elements, or `UNLIMITED`."""
        count = self._selection.count()
        return UNLIMITED if count is None else count

    def get_select_bounds(self) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
        """The first and the last position of the least box around the selection, unless that is empty."""
        bounds = self._selection.bounds()
        return bounds and (tuple(bounds[0]), tuple(bounds[1]))

    def select_valid(self) -> bool:
        """Whether the selection lies within the shape."""
        bounds = self._selection.bounds()
        return not bounds or all(last < extent for last, extent in zip(bounds[1], self.shape or (), strict=True))

    def get_select_elem_npoints(self) -> int:
        """The number of selected points."""
        return len(self.get_select_elem_pointlist())

    def get_select_elem_pointlist(self) -> NDArray[np.uint64]:
        """A row of coordinates for each selected point."""
        if (points := self._selection.points()) is None:
            raise ValueError("Not a point selection")
        return points.reshape(-1, self.get_simple_extent_ndims())

    def is_regular_hyperslab(self) -> bool:
        """Whether the selection is one hyperslab."""
        return self._selection.regular() is not None

    def get_regular_hyperslab(self) -> tuple[tuple[int, ...], ...]:
        """Its starts, strides, counts and blocks."""
        if (axes := self._selection.regular()) is None:
            raise ValueError("The selection is not a regular hyperslab")
        return tuple(zip(*axes, strict=True))

    def get_select_hyper_nblocks(self) -> int:
        """The number of blocks that make the selection up."""
        axes = self._selection.regular()
        return math.prod(count for _, _, count, _ in axes) if axes else len(self.get_select_hyper_blocklist())

    def get_select_hyper_blocklist(self) -> NDArray[np.uint64]:
        """For each block its first position and its last."""
        if self.get_select_type() != SEL_HYPERSLABS:
            raise ValueError("Not a hyperslab selection")
        axes = self._selection.regular()
        if not axes or self._selection.count() is None:
            return np.array(self._selection.blocks(), np.uint64)
        starts = (range(start, start + count * stride, stride) for start, stride, count, _ in axes)
        firsts = np.array(list(itertools.product(*starts)), np.uint64)
        return np.stack([firsts, firsts + np.array([block - 1 for *_, block in axes], np.uint64)], axis=1)


def _union(shape: Sequence[int], hyperslabs: list[Any]) -> Space:
    """Joins them by halves, since adding one after another would take quadratic time."""
    if half := len(hyperslabs) // 2:
        space = _union(shape, hyperslabs[:half])
        space.combine(_union(shape, hyperslabs[half:]), SELECT_OR)
    else:
        space = Space(shape)
        space.select_hyperslab(hyperslabs[0], SELECT_SET)
    return space


# For the file it stands for the whole dataset, and for memory for the same shape and selection as in the file.
ALL: Any = SpaceID(None)


def create(class_code: int) -> SpaceID:
    """A `SCALAR` or `NULL` dataspace, or a `SIMPLE` one that is yet to get its shape."""
    if class_code not in (SCALAR, SIMPLE, NULL):
        raise ValueError(f"There is no class of dataspaces with the number {class_code}")
    return SpaceID(None if class_code == NULL else ())


def create_simple(dims_tpl: Sequence[int], max_dims_tpl: Sequence[int] | None = None) -> SpaceID:
    """A dataspace with a shape, and a maximum shape that may have `UNLIMITED` axes."""
    space = SpaceID(dims_tpl, max_dims_tpl)
    if len(space._maxshape) != len(dims_tpl) or any(map(int.__lt__, space._maxshape, space.shape or ())):
        raise ValueError(f"The shape {dims_tpl} does not fit the maximum shape {max_dims_tpl}")
    return space


refuse_others(globals())
