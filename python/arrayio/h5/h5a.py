"""Attributes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import Node
from ._convert import convert
from ._ids import ObjectID
from ._missing import LowLevel, refuse_others
from .h5s import SpaceID
from .h5t import STRING, TypeID


class AttrID(LowLevel):
    """An attribute, with its `name`, `shape` and `dtype`."""

    def __init__(self, owner: Node, name: str | bytes) -> None:
        shape, self.dtype, self._padding = owner.attr_facts(name)
        self.shape = None if shape is None else tuple(shape)
        self.name = name.encode() if isinstance(name, str) else name
        self._owner = owner

    def get_type(self) -> TypeID:
        """The type of the elements."""
        return TypeID(self.dtype, self._padding)

    def get_space(self) -> SpaceID:
        """The shape."""
        return SpaceID(self.shape)

    def write(self, arr: NDArray[Any], mtype: TypeID | None = None) -> None:
        """Replaces the elements. With `mtype`, the array's bytes are taken as that type."""
        if self.shape is None:
            raise OSError("Empty attributes can't be modified")
        values = mtype._elements_in(arr, self.shape) if mtype else arr
        self._owner.set_attr(self.name, convert(values, self.dtype), self.shape, None)


def open(loc: ObjectID, name: bytes) -> AttrID:
    """An attribute of an object."""
    return AttrID(loc._node, name)


def exists(loc: ObjectID, name: bytes) -> bool:
    """Whether the object has the attribute."""
    return loc._node.has_attr(name)


def delete(loc: ObjectID, name: bytes) -> None:
    """Removes an attribute."""
    loc._node.remove_attr(name)


def create(loc: ObjectID, name: bytes, tid: TypeID, space: SpaceID) -> AttrID:
    """Makes an attribute of zeros."""
    if exists(loc, name):
        raise OSError("Unable to create attribute (attribute already exists)")
    zeros = None if space.shape is None else np.zeros(space.shape, tid.dtype)
    if zeros is not None and tid.dtype.kind == "O":
        zeros[...] = b"" if tid.get_class() == STRING else None
    loc._node.set_attr(name, zeros, space.shape or (), tid._for_writing())
    return AttrID(loc._node, name)


__getattr__ = refuse_others(__name__)
