"""Attributes.

Unlike in h5py, an array that is too small for a read or a write is a `ValueError`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._native import Node
from . import _paths
from ._buffers import Buffer
from ._convert import convert
from ._descriptions import CSET_ASCII, CSET_UTF8, STRING
from ._ids import ObjectID
from ._listing import as_bytes, in_order, pick
from ._missing import LowLevel, refuse_others
from ._types import TypeID
from .h5 import INDEX_NAME, ITER_INC
from .h5s import SpaceID

# What a file holds in the place of a string of any length.
_STORED_STRING_SIZE = 16


class AttrInfo(NamedTuple):
    """Its place in the order of creation, if that is tracked, the encoding of its name, and its bytes."""

    corder_valid: bool
    corder: int
    cset: int
    data_size: int


class AttrID(LowLevel):
    """An attribute, with its `name`, `shape` and `dtype`."""

    def __init__(self, owner: Node, name: str | bytes) -> None:
        shape, self._description, self._creation_order = owner.attr_facts(name)
        self.shape = None if shape is None else tuple(shape)
        self._name = as_bytes(name)
        self._node = owner
        self._renames = _renames_in_file_of(owner)
        self._renames_seen = len(self._renames)

    @property
    def name(self) -> bytes:
        """The name that it has now."""
        for address, old, new in self._renames[self._renames_seen :]:
            self._renames_seen += 1
            if old == self._name and self.valid and address == self._node.address:
                self._name = new
        return self._name

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return TypeID(self._description).dtype

    @property
    def valid(self) -> bool:
        """Whether its file is open."""
        return self._node.is_open

    def __bool__(self) -> bool:
        return self.valid

    def close(self) -> None:
        """Lets go of its file."""
        self._node = Node.without_file()

    def get_name(self) -> bytes:
        """Its name."""
        return self.name

    def get_type(self) -> Any:
        """The type of the elements, as a `TypeID`."""
        return TypeID._of(self._description, self._node.committed_type(self.name))

    def get_space(self) -> SpaceID:
        """The shape."""
        return SpaceID(self.shape)

    def get_storage_size(self) -> int:
        """The bytes of its elements, without the values of variable length that they point to."""
        size = _STORED_STRING_SIZE if self._description.is_variable else self._description.size
        return size * self.get_space().get_simple_extent_npoints()

    def read(self, arr: NDArray[Any], mtype: TypeID | None = None) -> None:
        """Fills `arr` with the elements. With `mtype`, its bytes are taken as that type."""
        if self.shape is None:
            return
        dtype = self.dtype
        buffer = Buffer(arr, mtype, dtype, is_filled=True)
        buffer.check_holds(count := math.prod(self.shape))
        values = self._node.attr_elements(self.name).reshape(count, *dtype.shape)
        buffer.put(slice(count), values)

    def write(self, arr: NDArray[Any], mtype: TypeID | None = None) -> None:
        """Replaces the elements with those of `arr`. With `mtype`, its bytes are taken as that type."""
        if self.shape is None:
            raise OSError("Empty attributes can't be modified")
        dtype = self.dtype
        buffer = Buffer(np.asarray(arr, order="C"), mtype, dtype, is_filled=False)
        buffer.check_holds(count := math.prod(self.shape))
        self._node.set_attr(self.name, convert(buffer.take(slice(count)), dtype), self.shape, None)


def _renames_in_file_of(owner: Node) -> list[tuple[int, bytes, bytes]]:
    writing = owner.state.writing
    return writing.attribute_renames if writing else []


def _owner(loc: ObjectID, obj_name: bytes) -> Node:
    return loc._node if obj_name == b"." else _paths.open_at(loc._node, obj_name)


def _names(owner: Node, index_type: int, order: int) -> list[bytes]:
    """An object that does not track the order of creation has that of the names."""
    names = list(map(as_bytes, owner.attr_names()))
    return in_order(sorted(names) if index_type == INDEX_NAME else names, order)


def open(
    loc: ObjectID,
    name: bytes | None = None,
    index: int = -1,
    *,
    obj_name: bytes = b".",
    index_type: int = INDEX_NAME,
    order: int = ITER_INC,
    lapl: None = None,
) -> AttrID:
    """An attribute of `loc`, or of the object at the path `obj_name`, by its name or else by its number."""
    if (name is None) == (index < 0):
        raise TypeError("Exactly one of name or idx must be specified")
    owner = _owner(loc, obj_name)
    return AttrID(owner, pick(_names(owner, index_type, order), index) if name is None else name)


def create(
    loc: ObjectID, name: bytes, tid: TypeID, space: SpaceID, *, obj_name: bytes = b".", lapl: None = None
) -> AttrID:
    """Makes an attribute of zeros, which `write` then fills."""
    owner = _owner(loc, obj_name)
    if owner.has_attr(name):
        raise OSError("Unable to synchronously create attribute (attribute already exists)")
    owner.set_attr(
        name, None if space.shape is None else _blank(space.shape, tid), space.shape or (), tid._for_writing()
    )
    return AttrID(owner, name)


def _blank(shape: tuple[int, ...], tid: TypeID) -> NDArray[Any]:
    """Zeros, empty strings and sequences, and null references."""
    blank = np.zeros(shape, tid.dtype)
    own = tid._description
    if blank.dtype.hasobject and own.members:
        for name, _, member in own.members:
            blank[name] = _blank(shape, TypeID(member))
    elif blank.dtype.hasobject and own.dims and own.base:
        return _blank(shape + own.dims, TypeID(own.base))
    elif blank.dtype.hasobject:
        blank[...] = b"" if own.kind == STRING else None
    return blank


def exists(loc: ObjectID, name: bytes, *, obj_name: bytes = b".", lapl: None = None) -> bool:
    """Whether the object has the attribute."""
    return _owner(loc, obj_name).has_attr(name)


def rename(loc: ObjectID, name: bytes, new_name: bytes, *, obj_name: bytes = b".", lapl: None = None) -> None:
    """Gives an attribute another name."""
    owner = _owner(loc, obj_name)
    owner.rename_attr(name, new_name)
    _renames_in_file_of(owner).append((owner.address, as_bytes(name), as_bytes(new_name)))


def delete(loc: ObjectID, name: bytes | None = None, index: int = -1, **options: Any) -> None:
    """Removes the attribute that `open` finds with these arguments."""
    attribute = open(loc, name, index, **options)
    attribute._node.remove_attr(attribute.name)


def get_num_attrs(loc: ObjectID) -> int:
    """The number of the object's attributes."""
    return loc._node.attr_count()


def get_info(loc: ObjectID | AttrID, name: bytes | None = None, index: int = -1, **options: Any) -> AttrInfo:
    """Describes an attribute, or the one that `open` finds with these arguments."""
    attribute = loc if isinstance(loc, AttrID) else open(loc, name, index, **options)
    order = attribute._creation_order
    cset = CSET_ASCII if attribute.name.isascii() else CSET_UTF8
    return AttrInfo(order is not None, order or 0, cset, attribute.get_storage_size())


def iterate(
    loc: ObjectID,
    func: Callable[..., Any],
    index: int = 0,
    *,
    index_type: int = INDEX_NAME,
    order: int = ITER_INC,
    info: bool = False,
) -> Any:
    """Calls `func(name)`, or `func(name, info)`, for each attribute from `index` on, until it returns something."""
    names = _names(loc._node, index_type, order)[index:]
    return _paths.first_result(func(name, get_info(loc, name)) if info else func(name) for name in names)


refuse_others(globals())
