"""Attributes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._convert import as_array, convert
from .._storage import as_shape
from ..h5a import AttrID
from .base import Empty, HLObject, MutableMappingHDF5, Name
from .datatype import chosen_type


class AttributeManager(MutableMappingHDF5):
    """The attributes of an object: values by name, which may exceed 64 KiB. Variable-length strings read as `str`."""

    def __init__(self, parent: HLObject) -> None:
        self._parent = parent
        self._node = parent._node

    @property
    def _id(self) -> Any:
        return self._parent.id

    def __getitem__(self, name: Name) -> Any:
        value = self._node.attr(name)
        return Empty(self.get_id(name).dtype) if value is None else value

    def get_id(self, name: Name) -> AttrID:
        """The attribute's shape and type, without its value."""
        return AttrID(self._node, name)

    def __setitem__(self, name: Name, value: Any) -> None:
        self.create(name, value)

    def __delitem__(self, name: Name) -> None:
        self._node.remove_attr(name)

    def create(self, name: Name, data: Any, shape: Any = None, dtype: Any = None) -> None:
        """Sets an attribute, in place of any with that name. `attrs[name] = data` is short for this.

        It has the `shape` and `dtype` of `data`, unless they are given. A shape must hold as many elements.
        """
        if shape is None and dtype is None and self._node.set_common_attr(name, data):
            return
        if dtype is None and not isinstance(data, Empty):
            data = as_array(data)
        dtype, file_type = chosen_type(data.dtype if dtype is None else dtype)
        if isinstance(data, Empty):
            self._node.set_attr(name, None, (), file_type)
            return
        values = as_array(data, dtype)
        if values.dtype != dtype.base:
            # Unlike a dataset, an attribute is converted by NumPy.
            is_numpys = values.dtype.kind in "biufU" and dtype.base.kind != "O"
            values = values.astype(dtype.base) if is_numpys else convert(_without_utf32(values), dtype)
        shape = values.shape if shape is None else as_shape(shape)
        if shape[len(shape) - dtype.ndim :] != dtype.shape:
            raise ValueError(f"Array dtype shape {dtype.shape} is incompatible with data shape {shape}")
        if math.prod(shape) != values.size:
            raise ValueError("Shape of new attribute conflicts with shape of data")
        self._node.set_attr(name, values, shape[: len(shape) - dtype.ndim], file_type)

    def modify(self, name: Name, value: Any) -> None:
        """Changes the value of an attribute, but not its shape or type. One that does not exist is made."""
        # Reading another file must not wait while this one is held.
        value = np.asarray(value) if isinstance(value, HLObject) else value
        with self._node:
            if name not in self:
                self.create(name, value)
                return
            attribute = self.get_id(name)
            values = as_array(value, attribute.dtype)
            if attribute.shape is not None:
                shape = attribute.shape + attribute.dtype.shape
                if values.shape != shape and not values.size == math.prod(shape) == 1:
                    raise TypeError("Shape of data is incompatible with existing attribute")
            attribute.write(values)

    def __len__(self) -> int:
        count = self._node.pending_attr_count()
        return self._node.attr_count() if count is None else count

    def __iter__(self) -> Iterator[Any]:
        return iter(self._node.attr_names())

    def __contains__(self, name: Any) -> bool:
        return self._node.has_attr(name)

    def __repr__(self) -> str:
        if not self._node.is_open:
            return "<Attributes of closed HDF5 object>"
        return f"<Attributes of HDF5 object at {id(self._id)}>"


def _without_utf32(values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return values.astype(object) if values.dtype.kind == "U" else values
