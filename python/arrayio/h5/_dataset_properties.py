"""The properties with which a dataset is made."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import Node, Space
from . import h5z
from ._convert import convert
from ._listing import pick
from ._properties import PropOCID
from ._storage import FILL_TIMES, Filter, Storage, fill_element
from .h5s import UNLIMITED, SpaceID

COMPACT, CONTIGUOUS, CHUNKED, VIRTUAL = range(4)
ALLOC_TIME_DEFAULT, ALLOC_TIME_EARLY, ALLOC_TIME_LATE, ALLOC_TIME_INCR = range(4)
FILL_VALUE_UNDEFINED, FILL_VALUE_DEFAULT, FILL_VALUE_USER_DEFINED = range(3)
_USUAL_ALLOCATION = {COMPACT: ALLOC_TIME_EARLY, CONTIGUOUS: ALLOC_TIME_LATE}

# The id, flags, values and name of a filter.
_FilterFacts = tuple[int, int, tuple[int, ...], bytes]


class PropDCID(PropOCID):
    """The layout, chunks, filters, fill value and sources of a dataset. One dataset's list can make another."""

    _layout = CONTIGUOUS
    _chunks: tuple[int, ...] | None = None
    _filters: tuple[_FilterFacts, ...] = ()
    _fill_value: NDArray[Any] | None = None
    _fill_time = FILL_TIMES["ifset"]
    _alloc_time = ALLOC_TIME_DEFAULT

    def __init__(self) -> None:
        self._external: list[tuple[bytes, int, int]] = []
        self._mappings: list[tuple[Space, bytes, bytes, Space]] = []

    def __copy__(self) -> "PropDCID":
        copied = PropDCID()
        vars(copied).update(vars(self), _external=self._external[:], _mappings=self._mappings[:])
        return copied

    def _take_from(self, node: Node) -> None:
        super()._take_from(node)
        self._layout = node.layout()
        self._chunks = node.chunk_shape()
        self._filters = tuple(
            (code, flags, tuple(values), name.encode()) for code, flags, values, name in node.filters()
        )
        self._fill_time, self._alloc_time = node.fill_times()
        self._fill_value = node.fill_element()
        self._external = node.external_files()
        self._mappings = node.mappings()

    def _complete(self, storage: Storage, shape: tuple[int, ...] | None, dtype: np.dtype[Any]) -> Storage:
        """Adds these properties to what the keywords of `create_dataset` have said."""
        storage.chunks = storage.chunks or self._chunks
        storage.filters[:0] = (_as_given(code, values) for code, _, values, _ in self._filters)
        storage.external[:0] = self._external
        storage.is_compact = self._layout == COMPACT
        storage.track_times |= self._tracks_times
        if self._layout == VIRTUAL:
            storage.mappings = list(self._mappings)
            targets = (SpaceID(shape, None, target.with_shape(shape or ())) for target, *_ in self._mappings)
            if not all(target.get_select_npoints() == UNLIMITED or target.select_valid() for target in targets):
                raise ValueError("A mapping lies outside the virtual dataset")
        if storage.fillvalue is None:
            storage.fillvalue = fill_element(self._fill_value, dtype)
        if storage.fill_time == FILL_TIMES["ifset"]:
            storage.fill_time = self._fill_time
        if not storage.chunks and (storage.filters or self._layout == CHUNKED):
            raise ValueError("Filters and the chunked layout need chunks: call set_chunk")
        return storage

    def _allocate(self, dataset: Node) -> None:
        """Reserves the storage of a new dataset, if that is to be done early."""
        has_own_storage = self._layout in (CONTIGUOUS, CHUNKED) and not self._external and dataset.shape is not None
        if self._alloc_time == ALLOC_TIME_EARLY and has_own_storage and 0 not in (shape := dataset.shape or ()):
            unwritten = dataset.read(tuple(slice(1) for _ in shape) or ...)
            dataset.write(..., unwritten)

    def get_layout(self) -> int:
        """`h5d.COMPACT`, `h5d.CONTIGUOUS`, `h5d.CHUNKED` or `h5d.VIRTUAL`."""
        return self._layout

    def set_layout(self, layout_code: int) -> None:
        """Sets what `get_layout` gives."""
        if layout_code not in (COMPACT, CONTIGUOUS, CHUNKED, VIRTUAL):
            raise ValueError(f"There is no layout with the number {layout_code}")
        self._layout = layout_code
        self._chunks = self._chunks if layout_code == CHUNKED else None

    def get_chunk(self) -> tuple[int, ...]:
        """The shape of the chunks."""
        if self._chunks is None:
            raise ValueError("Not a chunked storage layout")
        return self._chunks

    def set_chunk(self, chunksize: Sequence[int]) -> None:
        """Stores it in chunks of this shape."""
        self._layout = CHUNKED
        self._chunks = tuple(chunksize)

    def get_fill_value(self, value: NDArray[Any]) -> None:
        """Puts the fill value into an array of one element."""
        blank = b"" if value.dtype.kind == "O" else np.zeros((), value.dtype)
        value[...] = blank if self._fill_value is None else convert(self._fill_value, value.dtype)

    def set_fill_value(self, value: NDArray[Any]) -> None:
        """Sets what unwritten elements read as, from an array of one element."""
        self._fill_value = np.array(value)

    def fill_value_defined(self) -> int:
        """`h5d.FILL_VALUE_USER_DEFINED` or `h5d.FILL_VALUE_DEFAULT`."""
        return FILL_VALUE_DEFAULT if self._fill_value is None else FILL_VALUE_USER_DEFINED

    def get_fill_time(self) -> int:
        """`h5d.FILL_TIME_ALLOC`, `h5d.FILL_TIME_NEVER` or `h5d.FILL_TIME_IFSET`."""
        return self._fill_time

    def set_fill_time(self, fill_time: int) -> None:
        """Sets when new storage gets the fill value."""
        if fill_time not in FILL_TIMES.values():
            raise ValueError(f"There is no fill time with the number {fill_time}")
        self._fill_time = fill_time

    def get_alloc_time(self) -> int:
        """`h5d.ALLOC_TIME_EARLY`, `h5d.ALLOC_TIME_LATE` or `h5d.ALLOC_TIME_INCR`."""
        return self._alloc_time or _USUAL_ALLOCATION.get(self._layout, ALLOC_TIME_INCR)

    def set_alloc_time(self, alloc_time: int) -> None:
        """With `h5d.ALLOC_TIME_EARLY`, the new dataset is filled at once, so that it has its offsets.

        The file does not record that setting.
        """
        self._alloc_time = alloc_time

    def get_nfilters(self) -> int:
        """The number of filters."""
        return len(self._filters)

    def get_filter(self, filter_idx: int) -> _FilterFacts:
        """The id, flags, values and name of a filter."""
        return pick(list(self._filters), filter_idx)

    def get_filter_by_id(self, filter_code: int) -> tuple[int, tuple[int, ...], bytes] | None:
        """The flags, values and name of a filter, if it is used."""
        return next((found[1:] for found in self._filters if found[0] == filter_code), None)

    def all_filters_avail(self) -> bool:
        """Whether each of its filters is built in."""
        return all(h5z.filter_avail(code) for code, *_ in self._filters)

    def set_filter(self, filter_code: int, flags: int = 0, values: Sequence[int] | None = None) -> None:
        """Adds a filter after those that it has. One that is not built in has to be `h5z.FLAG_OPTIONAL`."""
        if not (h5z.filter_avail(filter_code) or flags & h5z.FLAG_OPTIONAL):
            raise ValueError(f"Unknown compression filter number: {filter_code}")
        self._filters += ((filter_code, flags, tuple(values or ()), b""),)

    def remove_filter(self, filter_class: int) -> None:
        """Removes a filter, or with `h5z.FILTER_ALL` all."""
        self._filters = tuple(found for found in self._filters if filter_class not in (found[0], h5z.FILTER_ALL))

    def set_deflate(self, level: int = 5) -> None:
        """Adds deflate, at a level from 0 to 9."""
        self.set_filter(h5z.FILTER_DEFLATE, h5z.FLAG_OPTIONAL, (level,))

    def set_shuffle(self) -> None:
        """Adds the shuffling of bytes."""
        self.set_filter(h5z.FILTER_SHUFFLE, h5z.FLAG_OPTIONAL)

    def set_fletcher32(self) -> None:
        """Adds a checksum."""
        self.set_filter(h5z.FILTER_FLETCHER32)

    def set_szip(self, options: int, pixels_per_block: int) -> None:
        """Adds szip. `options` is `h5z.SZIP_EC_OPTION_MASK` or `h5z.SZIP_NN_OPTION_MASK`."""
        self.set_filter(h5z.FILTER_SZIP, h5z.FLAG_OPTIONAL, (options, pixels_per_block))

    def set_scaleoffset(self, scale_type: int, scale_factor: int) -> None:
        """Adds scale-offset, with the bits to keep for `h5z.SO_INT`, or the decimals for `h5z.SO_FLOAT_DSCALE`."""
        if scale_type not in (h5z.SO_INT, h5z.SO_FLOAT_DSCALE):
            raise ValueError("The type of scale-offset is SO_INT or SO_FLOAT_DSCALE")
        self.set_filter(h5z.FILTER_SCALEOFFSET, h5z.FLAG_OPTIONAL, (scale_type, scale_factor))

    def get_external_count(self) -> int:
        """The number of stretches in external files."""
        return len(self._external)

    def get_external(self, idx: int = 0) -> tuple[bytes, int, int]:
        """The name, offset and size of one of them."""
        return pick(self._external, idx)

    def set_external(self, name: bytes, offset: int, size: int) -> None:
        """Keeps the next `size` bytes of the elements in another file, from `offset` on."""
        self._external.append((name, offset, size))

    def set_virtual(self, vspace: SpaceID, src_file_name: bytes, src_dset_name: bytes, src_space: SpaceID) -> None:
        """Maps a selection of a source to one of the dataset. In the names, `%b` numbers a series of sources."""
        self._layout = VIRTUAL
        self._mappings.append((vspace.copy()._selection, src_file_name, src_dset_name, src_space.copy()._selection))

    def get_virtual_count(self) -> int:
        """The number of mappings."""
        return len(self._mappings)

    def get_virtual_vspace(self, index: int = 0) -> SpaceID:
        """What a mapping selects of the virtual dataset."""
        return _space_of(pick(self._mappings, index)[0])

    def get_virtual_filename(self, index: int = 0) -> str:
        """The file of a mapping's source. `.` is the dataset's own."""
        return pick(self._mappings, index)[1].decode(errors="surrogateescape")

    def get_virtual_dsetname(self, index: int = 0) -> str:
        """The path of a mapping's source."""
        return pick(self._mappings, index)[2].decode(errors="surrogateescape")

    def get_virtual_srcspace(self, index: int = 0) -> SpaceID:
        """What a mapping selects of its source."""
        return _space_of(pick(self._mappings, index)[3])


def _space_of(selection: Space) -> SpaceID:
    return SpaceID(selection.shape(), None, selection).copy()


def _as_given(code: int, values: tuple[int, ...]) -> Filter:
    """Leaves out the values that libhdf5's own filters work out for themselves."""
    if code in (h5z.FILTER_SHUFFLE, h5z.FILTER_NBIT, h5z.FILTER_LZF):
        return code, ()
    if code == h5z.FILTER_SZIP and len(values) > 1:
        return code, (values[0] & (h5z.SZIP_EC_OPTION_MASK | h5z.SZIP_NN_OPTION_MASK), values[1])
    return code, values[1:2] if code == h5z.FILTER_SCALEOFFSET else values
