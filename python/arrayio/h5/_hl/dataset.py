"""Datasets."""

import itertools
import math
import os
import posixpath
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..._native import Rows
from .. import _elements, _openings, h5d
from .._convert import as_array, as_rows, broadcast, convert, converts_in_place, has_all_members, item_dtype, plain
from .._dtypes import check_string_dtype
from . import dims, filters, vds
from .base import Empty, HLObject
from .views import AbstractView, AsStrView, AsTypeView, FieldsView, check_copy

__all__ = ["AbstractView", "AsStrView", "AsTypeView", "Dataset", "FieldsView"]


class Dataset(HLObject):
    """An array in a file. Indexing it reads or writes only that part.

    An index holds numbers, slices, `...`, one list or mask, `MultiBlockSlice`s and names of members; or it is a mask
    of the whole shape, or a region reference. `dset[...]` reads all of it, and `dset[()]` a scalar's value. What is
    assigned is converted and broadcast. `Group.create_dataset` makes one, and `group[name]` opens it.

    Unlike in h5py, a list can be in any order and can repeat, and a value is broadcast to a list or a mask too.
    """

    _may_be_virtual = True

    def __init__(self, bind: h5d.DatasetID, *, readonly: bool = False) -> None:
        if not isinstance(bind, h5d.DatasetID):
            raise ValueError(f"{bind} is not a DatasetID")
        super().__init__(bind)

    @property
    def id(self) -> h5d.DatasetID:
        """Its low-level identifier."""
        identifier: h5d.DatasetID = self._id
        return identifier

    @property
    def shape(self) -> tuple[int, ...] | Any:
        """A tuple, or `None` for an empty dataset. Setting it resizes."""
        return self._node.shape

    @shape.setter
    def shape(self, shape: Sequence[int]) -> None:
        self.resize(shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return self._node.dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._node.shape or ())

    @property
    def size(self) -> int | Any:
        """The number of elements, or `None` for an empty dataset."""
        shape = self._node.shape
        return None if shape is None else math.prod(shape)

    @property
    def nbytes(self) -> int:
        """The bytes that all elements would take in memory."""
        return (self.size or 0) * self.dtype.itemsize

    @property
    def maxshape(self) -> tuple[int | None, ...] | None:
        """How far it can grow, with `None` for an axis without bound."""
        return None if self._node.shape is None else tuple(self._node.max_shape())

    @property
    def chunks(self) -> tuple[int, ...] | None:
        """The shape of its chunks, if it has any."""
        return self._node.chunk_shape()

    @property
    def _filters(self) -> dict[str, Any]:
        return filters.settings_of(self._node)

    @property
    def compression(self) -> str | None:
        """`gzip`, `lzf`, `szip`, `unknown` for any other, or `None`."""
        names = self._filters
        known = (name for name in ("gzip", "lzf", "szip") if name in names)
        return next(known, "unknown" if any(name.isdigit() for name in names) else None)

    @property
    def compression_opts(self) -> Any:
        """The level of gzip, or the options of szip."""
        return self._filters.get(self.compression or "")

    @property
    def filter_ids(self) -> tuple[int, ...]:
        """The numbers of its filters, in the order in which they are applied."""
        return tuple(code for code, *_ in self._node.filters())

    @property
    def filter_names(self) -> tuple[str, ...]:
        """The names of its filters."""
        return tuple(name for *_, name in self._node.filters())

    @property
    def shuffle(self) -> bool:
        """Whether bytes are shuffled."""
        return "shuffle" in self._filters

    @property
    def fletcher32(self) -> bool:
        """Whether chunks have a checksum."""
        return "fletcher32" in self._filters

    @property
    def scaleoffset(self) -> int | None:
        """The bits or decimal places that the scale-offset filter keeps, if it is used."""
        values = self._filters.get("scaleoffset")
        return values[1] if values else None

    @property
    def external(self) -> list[tuple[str, int, int]] | None:
        """The name, offset and size of each raw file that holds its elements."""
        return [(os.fsdecode(name), offset, size) for name, offset, size in self._node.external_files()] or None

    @property
    def fillvalue(self) -> Any:
        """What elements that were never written read as."""
        value = self._node.fill_element()
        dtype = self.dtype
        if value is None and dtype.kind == "O":
            return b"" if check_string_dtype(dtype) else None
        return np.zeros(1, dtype)[0] if value is None else value[()]

    @property
    def dims(self) -> "dims.DimensionManager":
        """Its axes, with their labels and scales."""
        return dims.DimensionManager(self)

    @property
    def is_scale(self) -> bool:
        """Whether it is a dimension scale."""
        return self._node.scale_name() is not None

    def make_scale(self, name: str | bytes = "") -> None:
        """Makes it a dimension scale, which the axes of other datasets can attach."""
        self._node.make_scale(name.decode() if isinstance(name, bytes) else name)

    @property
    def is_virtual(self) -> bool:
        """Whether its elements are those of other datasets."""
        return self._node.is_virtual()

    def virtual_sources(self) -> list["vds.VDSmap"]:
        """Where the elements of a virtual dataset come from."""
        if not self.is_virtual:
            raise RuntimeError("Not a virtual dataset")
        return vds.mappings_of(self._node)

    def astype(self, dtype: DTypeLike) -> "Dataset | AsTypeView":
        """A view whose reads give `dtype`, as in `dset.astype("f4")[:10]`. Numbers that do not fit saturate."""
        dtype = np.dtype(dtype)
        if dtype.kind == "T" and not check_string_dtype(self.dtype):
            raise TypeError("dset.astype(StringDType()) can only be used on datasets with an HDF5 string datatype")
        return self if dtype == self.dtype else AsTypeView(self, dtype)

    def asstr(self, encoding: str | None = None, errors: str = "strict") -> AsStrView:
        """A view whose reads give `str` instead of `bytes`, by default in the dataset's own encoding."""
        text = check_string_dtype(self.dtype)
        if text is None:
            raise TypeError("dset.asstr() can only be used on datasets with an HDF5 string datatype")
        return AsStrView(self, encoding or text.encoding, errors)

    def fields(self, names: str | Sequence[str]) -> FieldsView:
        """A view whose reads give one member of the records, or records with some."""
        return FieldsView(self, self.dtype, names)

    def resize(self, size: int | Sequence[int] | np.integer[Any] | NDArray[Any], axis: int | None = None) -> None:
        """Gives it the shape `size`, or with `axis` gives that axis the length `size`.

        It has to be chunked, and to stay within `maxshape`. Elements keep their positions, and new ones read as the
        fill value.
        """
        if not self._node.resize_if_plain(size, axis):
            with self._node:
                self._resize(size, axis)

    def _resize(self, size: Any, axis: int | None) -> None:
        if not self._node.is_open and not self._node.is_gone:
            raise ValueError("Invalid dataset identifier (invalid identifier: the file is closed)")
        shape = list(self._node.shape or ())
        if axis is None:
            size = tuple(size)
        elif 0 <= axis < len(shape):
            size = [*shape[:axis], int(size), *shape[axis + 1 :]]
        else:
            raise ValueError(f"Invalid axis (0 to {len(shape) - 1} allowed)")
        try:
            self._node.resize([int(extent) for extent in size])
        except RuntimeError:
            if self.chunks is None:
                raise TypeError("Only chunked datasets can be resized") from None
            if len(size) != len(shape):
                raise TypeError(f"New shape length ({len(size)}) must match dataset rank ({len(shape)})") from None
            raise

    def len(self) -> int:
        """The length of the first axis."""
        shape = self._node.shape
        if not shape:
            raise TypeError("Attempt to take len() of scalar dataset")
        return shape[0]

    __len__ = len

    def __iter__(self) -> Iterator[Any]:
        if not self._node.shape:
            raise TypeError("Can't iterate over a scalar dataset")
        indices = range(self.len())
        # A subclass may read in a way of its own.
        if type(self).__getitem__ is not Dataset.__getitem__:
            return map(self.__getitem__, indices)
        ahead = Rows(self._node).get
        return (self[index] if (row := ahead(index)) is None else row for index in indices)

    def iter_chunks(self, sel: Any = None) -> Iterator[tuple[slice, ...]]:
        """The part of each chunk that lies within a box, by default the whole dataset, as slices."""
        chunks = self.chunks
        shape = self.shape
        if chunks is None:
            raise TypeError("Chunked dataset required")
        box = [slice(None)] * len(shape) if sel is None else sel if isinstance(sel, tuple | list) else [sel]
        if len(box) != len(shape):
            raise ValueError("Invalid selection - selection region must have same rank as dataset")
        return itertools.product(*map(_cut_at_chunks, box, shape, chunks))

    def __getitem__(self, args: Any, new_dtype: np.dtype[Any] | None = None) -> Any:
        if self._may_be_virtual:
            self._catch_up_with_sources()
        if new_dtype is None:
            # The extension refuses names, which is quicker than a search for them in every index.
            try:
                values = self._node.read(args)
            except ValueError:
                if not _has_names(args):
                    raise
            else:
                return Empty(self.dtype) if values is None else values
        if new_dtype is None or _has_names(args):
            names, args = _split_names(args)
            records = self.dtype if new_dtype is None else new_dtype
            return FieldsView(self, records, names[0] if len(names) == 1 else names)[args]
        if converts_in_place(self.dtype, new_dtype):
            values = self._node.read(args, new_dtype if new_dtype.names else plain(new_dtype))
        elif new_dtype.kind == "T" and check_string_dtype(self.dtype):
            values = self._node.read_text(args, new_dtype)
        elif isinstance(values := self._node.read(args), np.ndarray):
            values = convert(values, new_dtype)
        elif values is not None:
            values = convert(np.asarray(values, self.dtype), new_dtype)[()]
        return Empty(self.dtype) if values is None else values

    def _read_text(self, key: Any, encoding: str, errors: str) -> Any:
        if self._may_be_virtual:
            self._catch_up_with_sources()
        values = self._node.read_text(key, (encoding, errors))
        return Empty(self.dtype) if values is None else values

    def __setitem__(self, args: Any, val: Any) -> None:
        dtype = self._node.dtype
        if _has_names(args):
            self._set_members(*_split_names(args), val)
            return
        if dtype.kind in "biuf" and type(val) in (int, float):
            values = np.asarray(val, dtype)
        elif dtype.metadata and item_dtype(dtype) is not None:
            values = as_rows(val, dtype)
        else:
            values = val if type(val) is np.ndarray and val.dtype is dtype else as_array(val, dtype)
        if values.dtype == dtype.base:
            _elements.write(self._node, args, values)
        elif values.dtype.names and dtype.names and not has_all_members(values.dtype, dtype):
            self._set_members([], args, values)
        else:
            is_text = values.dtype.kind == "U" and dtype.base.kind == "O"
            _elements.write(self._node, args, convert(values.astype(object) if is_text else values, dtype))

    def _set_members(self, names: list[str], key: Any, given: Any) -> None:
        dtype = self.dtype
        if dtype.names is None:
            raise TypeError("Illegal slicing argument (not a compound dataset)")
        if missing := [name for name in names if name not in dtype.names]:
            raise ValueError(f"No such field for indexing: {missing[0]}")
        if len(names) == 1 and names[0] not in (getattr(getattr(given, "dtype", None), "names", None) or ()):
            member = dtype[names[0]]
            column = convert(as_array(given, member), member)
            values = np.empty(column.shape[: max(column.ndim - member.ndim, 0)], [(names[0], member)])
            values[names[0]] = column
        elif names:
            wanted = np.dtype([(name, dtype[name]) for name in names])
            values = as_array(given, dtype if isinstance(given, tuple) and len(given) != len(names) else wanted)
            values = (
                values[[name for name in names if name in values.dtype.names]]
                if values.dtype.names
                else values.astype(wanted)
            )
        else:
            values = given
        _elements.write_members(self._node, key, values)

    def read_direct(self, dest: NDArray[Any], source_sel: Any = None, dest_sel: Any = None) -> None:
        """Does `dest[dest_sel] = self[source_sel]`. Both default to everything, and `np.s_[...]` makes one.

        `dest` is in C order. Where its part is contiguous too, nothing is copied.
        """
        needs_writers = self._may_be_virtual and self._catch_up_with_sources()
        if self._node.shape is None:
            raise TypeError("Empty datasets have no numpy representation")
        if not (flags := dest.flags).c_contiguous or not flags.writeable:
            raise TypeError("Array must be C-contiguous and writable")
        source_sel = ... if source_sel is None else source_sel
        dest_sel = ... if dest_sel is None else dest_sel
        part = dest if dest_sel is ... else dest[dest_sel]
        is_view = part is dest or (
            isinstance(part, np.ndarray) and part.flags.c_contiguous and np.may_share_memory(part, dest)
        )
        dtype = dest.dtype
        if is_view and not needs_writers and converts_in_place(self.dtype, dtype):
            out = part.view(plain(dtype)) if dtype.metadata and not dtype.names else part
            if self._node.read_into(source_sel, out, True):
                return
        values = self.__getitem__(source_sel, dest.dtype)
        dest[dest_sel] = broadcast(np.asarray(values, dest.dtype), np.shape(part))

    def write_direct(self, source: NDArray[Any], source_sel: Any = None, dest_sel: Any = None) -> None:
        """Does `self[dest_sel] = source[source_sel]`. Both default to everything, and `source` is in C order."""
        if self._node.shape is None:
            raise TypeError("Empty datasets cannot be written to")
        if not source.flags.c_contiguous:
            raise TypeError("Array must be C-contiguous")
        self[... if dest_sel is None else dest_sel] = source if source_sel is None else source[source_sel]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        check_copy(self, copy)
        if self._node.shape is None:
            raise TypeError("Empty datasets have no numpy representation")
        values: NDArray[Any] = self.__getitem__(..., None if dtype is None else np.dtype(dtype))
        return values

    def _catch_up_with_sources(self) -> bool:
        """Tells a virtual dataset which other files are being written, and returns whether there are any."""
        self._may_be_virtual = self._node.is_open and self._node.is_virtual()
        return self._may_be_virtual and _elements.catch_up_with_sources(self._node)

    def refresh(self) -> None:
        """Catches up with a SWMR writer."""
        self._node.refresh()

    def flush(self) -> None:
        """Flushes its file."""
        _openings.flush(self._node)

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 dataset>"
        name = "(anonymous)" if self.name is None else f'"{posixpath.basename(self.name)}"'
        return f'<HDF5 dataset {name}: shape {self.shape}, type "{self.dtype.str}">'


def _has_names(key: Any) -> bool:
    if type(key) is tuple:
        for item in key:
            if isinstance(item, str):
                return True
    return isinstance(key, str)


def _split_names(key: Any) -> tuple[list[str], tuple[Any, ...]]:
    items = key if isinstance(key, tuple) else (key,)
    return [item for item in items if isinstance(item, str)], tuple(item for item in items if not isinstance(item, str))


def _cut_at_chunks(part: slice | int, extent: int, chunk: int) -> list[slice]:
    part = part if isinstance(part, slice) else slice(part, part + 1)
    start = part.start or 0
    stop = extent if part.stop is None else part.stop
    if not 0 <= start < stop <= extent:
        raise ValueError("Invalid selection - selection region must be within dataset space")
    return [slice(max(at, start), min(at + chunk, stop), 1) for at in range(start - start % chunk, stop, chunk)]
