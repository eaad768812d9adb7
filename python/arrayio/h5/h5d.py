"""Datasets, and direct access to their chunks.

Unlike in h5py, an array that is too small for a read or a write is a `ValueError`.
"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._native import Node
from . import _elements, _openings, _paths, h5s
from ._buffers import Buffer
from ._convert import convert, converts_in_place, has_all_members, plain
from ._dataset_properties import (
    ALLOC_TIME_DEFAULT,
    ALLOC_TIME_EARLY,
    ALLOC_TIME_INCR,
    ALLOC_TIME_LATE,
    CHUNKED,
    COMPACT,
    CONTIGUOUS,
    FILL_VALUE_DEFAULT,
    FILL_VALUE_UNDEFINED,
    FILL_VALUE_USER_DEFINED,
    VIRTUAL,
    PropDCID,
)
from ._ids import ObjectID
from ._missing import refuse_others
from ._properties import PropDAID
from ._storage import Storage
from ._types import TypeID
from .h5s import SpaceID

__all__ = [
    "ALLOC_TIME_DEFAULT", "ALLOC_TIME_EARLY", "ALLOC_TIME_INCR", "ALLOC_TIME_LATE", "CHUNKED", "COMPACT", "CONTIGUOUS",
    "FILL_VALUE_DEFAULT", "FILL_VALUE_UNDEFINED", "FILL_VALUE_USER_DEFINED", "VIRTUAL",
]  # fmt: skip

FILL_TIME_ALLOC, FILL_TIME_NEVER, FILL_TIME_IFSET = range(3)
SPACE_STATUS_NOT_ALLOCATED, SPACE_STATUS_PART_ALLOCATED, SPACE_STATUS_ALLOCATED = range(3)


class StoreInfo(NamedTuple):
    """Where a chunk is stored. Both offsets are `None` if it is not."""

    chunk_offset: tuple[int, ...] | None
    filter_mask: int
    byte_offset: int | None
    size: int


def _info(chunk: tuple[list[int], int, int, int] | None) -> StoreInfo:
    return StoreInfo(tuple(chunk[0]), *chunk[1:]) if chunk else StoreInfo(None, 0, None, 0)


class DatasetID(ObjectID):
    """The `id` of a dataset."""

    @property
    def shape(self) -> tuple[int, ...] | None:
        """`None` for a null dataspace."""
        return self._node.shape

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self.shape or ())

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return self._node.dtype

    def get_type(self) -> Any:
        """The type of the elements, as a `TypeID`."""
        return TypeID._of(self._node.description(), self._node.committed_type())

    def get_space(self) -> SpaceID:
        """The shape and the maximum shape, with everything selected."""
        return SpaceID(self.shape, self._node.max_shape())

    def get_create_plist(self) -> PropDCID:
        """The properties with which it was made."""
        return PropDCID._of(self._node)

    def get_access_plist(self) -> PropDAID:
        """The default properties, since those with which it was opened are only hints."""
        return PropDAID()

    def get_space_status(self) -> int:
        """Whether none, a part or all of its storage is allocated, as a `SPACE_STATUS` constant."""
        if (chunk := self._node.chunk_shape()) is None:
            is_stored = self.get_storage_size() or self._node.external_files() or self._node.is_virtual()
            return SPACE_STATUS_ALLOCATED if is_stored else SPACE_STATUS_NOT_ALLOCATED
        needed = math.prod(-(-extent // length) for extent, length in zip(self.shape or (), chunk, strict=True))
        if not (stored := self.get_num_chunks()):
            return SPACE_STATUS_NOT_ALLOCATED
        return SPACE_STATUS_ALLOCATED if stored == needed else SPACE_STATUS_PART_ALLOCATED

    def get_storage_size(self) -> int:
        """The bytes that its elements take in the file."""
        return self._node.storage_size()

    def get_offset(self) -> int | None:
        """Where contiguous elements start in the file, once they are written."""
        return self._node.offset()

    def set_extent(self, shape: Sequence[int]) -> None:
        """Resizes it."""
        self._node.resize(shape)

    def extend(self, shape: Sequence[int]) -> None:
        """Makes it at least this large."""
        self._node.resize([max(extents) for extents in zip(self.shape or (), shape, strict=True)])

    def flush(self) -> None:
        """Flushes its file."""
        _openings.flush(self._node)

    def refresh(self) -> None:
        """Catches up with a SWMR writer."""
        self._node.refresh()

    def read(
        self, mspace: SpaceID, fspace: SpaceID, arr_obj: NDArray[Any], mtype: TypeID | None = None, dxpl: object = None
    ) -> None:
        """Reads what `fspace` selects of the dataset into what `mspace` selects of the array, which is in C order.

        Either can be `h5s.ALL`. With `mtype`, the array's bytes are taken as that type.
        """
        node = self._node
        needs_writers = node.is_virtual() and _elements.catch_up_with_sources(node)
        buffer = Buffer(arr_obj, mtype, node.dtype, is_filled=True)
        selection, index = self._pair(mspace, fspace, buffer)
        if index is None:
            return
        dtype = buffer.elements.dtype
        is_direct = isinstance(index, slice) and not needs_writers and buffer.foreign_type is None
        if is_direct and not dtype.names and converts_in_place(node.dtype, dtype):
            node.read_into(selection, buffer.elements[index].view(plain(dtype)))
        else:
            buffer.put(index, node.read(selection))

    def write(
        self, mspace: SpaceID, fspace: SpaceID, arr_obj: NDArray[Any], mtype: TypeID | None = None, dxpl: object = None
    ) -> None:
        """Writes what `mspace` selects of the array to what `fspace` selects of the dataset. See `read`."""
        node = self._node
        buffer = Buffer(arr_obj, mtype, node.dtype, is_filled=False)
        selection, index = self._pair(mspace, fspace, buffer)
        if index is None:
            return
        values = buffer.take(index)
        if values.dtype.names and not has_all_members(values.dtype, node.dtype):
            _elements.write_members(node, selection, values)
        else:
            _elements.write(node, selection, convert(values, node.dtype))

    def _pair(self, mspace: SpaceID, fspace: SpaceID, buffer: Buffer) -> tuple[Any, Any]:
        """The selection in the dataset, and the index of the same elements in the buffer, if there are any."""
        fspace = SpaceID(self.shape) if fspace is h5s.ALL else fspace
        mspace = fspace if mspace is h5s.ALL else mspace
        if mspace.get_select_npoints() != fspace.get_select_npoints():
            raise OSError("The dataspaces of memory and file have different numbers of elements selected")
        if not len(runs := mspace._selection.runs()):
            return None, None
        buffer.check_holds(int(runs.max()))
        return fspace._selection, _elements.index_of(runs)

    def get_num_chunks(self) -> int:
        """The number of chunks that are stored."""
        return self._node.chunk_count()

    def get_chunk_info(self, index: int) -> StoreInfo:
        """One of the stored chunks, in C order."""
        if not 0 <= index <= sys.maxsize or (chunk := self._node.nth_chunk(index)) is None:
            raise ValueError("Chunk index is out of range")
        return _info(chunk)

    def get_chunk_info_by_coord(self, chunk_offset: Sequence[int]) -> StoreInfo:
        """The chunk that starts at this position."""
        return _info(self._node.chunk_at(chunk_offset))

    def chunk_iter(self, func: Callable[[StoreInfo], Any]) -> Any:
        """Calls `func` for each stored chunk, until it returns something."""
        return _paths.first_result(func(_info(chunk)) for chunk in self._node.chunks())

    def write_direct_chunk(self, offsets: Sequence[int], data: Any, filter_mask: int = 0) -> None:
        """Stores bytes that have been through the filters already, except those in the mask.

        A chunk that skips all filters cannot be too short. One that is too long can only be read with
        `read_direct_chunk`.
        """
        self._node.write_chunk(offsets, np.frombuffer(data, np.uint8), filter_mask)

    def read_direct_chunk(self, offsets: Sequence[int], *, out: Any = None) -> tuple[int, Any]:
        """The filter mask and the stored bytes of a chunk. With `out`, they are a view of the start of that buffer."""
        mask, stored = self._node.read_chunk(offsets)
        if out is None:
            return mask, stored
        view = memoryview(out)
        if view.readonly:
            raise BufferError("out is not writable")
        if not view.c_contiguous or view.nbytes < len(stored):
            raise ValueError(f"out must be a contiguous buffer of at least {len(stored)} bytes")
        view = view.cast("B")[: len(stored)]
        view[:] = stored
        return mask, view


def open(loc: ObjectID, name: bytes, dapl: PropDAID | None = None) -> DatasetID:
    """The dataset at a path from `loc`."""
    return DatasetID(_paths.open_kind(loc._node, name, _openings.DATASET))


def create(
    loc: ObjectID,
    name: bytes | None,
    tid: TypeID,
    space: SpaceID,
    dcpl: PropDCID | None = None,
    lcpl: object = None,
    dapl: PropDAID | None = None,
) -> DatasetID:
    """Makes a dataset, and any missing parents. Without a name, it lasts only if a link is made to it."""
    dcpl = dcpl or PropDCID()
    maxshape = space.get_simple_extent_dims(maxdims=True)
    storage = dcpl._complete(Storage(None if maxshape == space.shape else maxshape), space.shape, tid.dtype)
    arguments = space.shape, tid._for_writing(), None, bool(dcpl.get_attr_creation_order()), storage
    node = _paths.call_at(loc._node, Node.create_dataset, name, *arguments)
    dcpl._allocate(node)
    return DatasetID(node)


refuse_others(globals())
