"""Datasets, and direct access to their chunks."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _openings, h5p, h5s
from ._convert import convert
from ._ids import ObjectID
from ._missing import refuse_others
from ._storage import storage_for
from .h5t import TypeID

COMPACT, CONTIGUOUS, CHUNKED, VIRTUAL = range(4)


class StoreInfo(NamedTuple):
    """Where a chunk is stored. Both offsets are `None` if it is not."""

    chunk_offset: tuple[int, ...] | None
    filter_mask: int
    byte_offset: int | None
    size: int


def _info(chunk: tuple[list[int], int, int, int] | None) -> StoreInfo:
    return StoreInfo(tuple(chunk[0]), *chunk[1:]) if chunk else StoreInfo(None, 0, None, 0)


def _check_whole(*spaces: object) -> None:
    if any(space is not h5s.ALL for space in spaces):
        raise NotImplementedError("arrayio takes only h5s.ALL here: index the Dataset for a part")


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

    def get_type(self) -> TypeID:
        """The type of the elements."""
        return TypeID(self.dtype, self._node.string_padding, self._node.committed_type())

    def get_space(self) -> h5s.SpaceID:
        """The shape and the maximum shape."""
        return h5s.SpaceID(self.shape, self._node.max_shape())

    def get_create_plist(self) -> h5p.PropDCID:
        """The properties with which it was made."""
        return h5p.PropDCID(self._node)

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

    def write(self, mspace: None, fspace: None, arr_obj: NDArray[Any], mtype: TypeID | None = None) -> None:
        """Writes all elements. With `mtype`, the array's bytes are taken as that type."""
        _check_whole(mspace, fspace)
        values = mtype._elements_in(arr_obj, self.shape or ()) if mtype else arr_obj
        self._node.write((), convert(values, self.dtype).reshape((self.shape or ()) + self.dtype.shape))

    def get_num_chunks(self) -> int:
        """The number of chunks that are stored."""
        return len(self._node.chunks())

    def get_chunk_info(self, index: int) -> StoreInfo:
        """One of the stored chunks, in C order. For all of them, `chunk_iter` is much faster."""
        chunks = self._node.chunks()
        if not 0 <= index < len(chunks):
            raise ValueError("Chunk index is out of range")
        return _info(chunks[index])

    def get_chunk_info_by_coord(self, chunk_offset: Sequence[int]) -> StoreInfo:
        """The chunk that starts at this position."""
        return _info(self._node.chunk_at(chunk_offset))

    def chunk_iter(self, func: Callable[[StoreInfo], Any]) -> Any:
        """Calls `func` for each stored chunk, until it returns something."""
        results = (func(_info(chunk)) for chunk in self._node.chunks())
        return next((result for result in results if result is not None), None)

    def write_direct_chunk(self, offsets: Sequence[int], data: Any, filter_mask: int = 0) -> None:
        """Stores bytes that have been through the filters already, except those in the mask."""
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


def create(
    loc: ObjectID, name: bytes | None, tid: TypeID, space: h5s.SpaceID, dcpl: h5p.NewDataset | None = None
) -> DatasetID:
    """Makes a dataset."""
    maxshape = space.get_simple_extent_dims(maxdims=True)
    options = {"maxshape": None if maxshape == space.shape else maxshape, **(dcpl._options if dcpl else {})}
    storage = storage_for(space.shape, tid.dtype, **options)
    return DatasetID(loc._node.create_dataset(name, space.shape, tid._for_writing(), None, False, storage))


__getattr__ = refuse_others(__name__)
