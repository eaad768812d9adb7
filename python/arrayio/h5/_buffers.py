"""The arrays of the low-level `read` and `write`, whose bytes are elements of a memory type."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ._convert import assign_members, convert
from ._descriptions import Description
from ._types import TypeID


class Buffer:
    """`elements` is a view of the array with one element in each row."""

    def __init__(self, array: NDArray[Any], mtype: TypeID | None, stored: np.dtype[Any], is_filled: bool) -> None:
        """Without `mtype`, the array's own dtype holds. `is_filled` says that it is to be read into."""
        if not array.flags.c_contiguous or (is_filled and not array.flags.writeable):
            raise TypeError("Array must be C-contiguous" + " and writable" * is_filled)
        # The memory type, if NumPy lacks it. The elements are then raw bytes.
        self.foreign_type: Description | None = None
        if mtype is None or array.dtype.hasobject or array.dtype.kind == "T":
            self.elements = array.reshape(array.size // math.prod(stored.shape), *stored.shape)
            return
        dtype = mtype.dtype
        if dtype.hasobject:
            raise TypeError(f"An array of {array.dtype} cannot hold references or values of variable length")
        if dtype.kind != "S" and _native.describe(dtype) != mtype._description:
            self.foreign_type = mtype._description
            dtype = np.dtype(f"V{mtype.get_size()}")
        self.elements = np.ndarray(array.nbytes // dtype.itemsize, dtype, array.reshape(-1).view(np.uint8))

    def check_holds(self, count: int) -> None:
        """libhdf5 would run over the end of an array that is too small."""
        if len(self.elements) < count:
            raise ValueError(f"The array has room for {len(self.elements)} elements, but {count} are needed")

    def take(self, index: Any) -> NDArray[Any]:
        """The values of some elements."""
        taken = self.elements[index]
        return taken if self.foreign_type is None else _native.decode(taken, self.foreign_type)

    def put(self, index: Any, values: NDArray[Any]) -> None:
        """Sets some elements. Members that `values` lacks stay as they are."""
        dtype = self.elements.dtype if self.foreign_type is None else _native.dtype_of(self.foreign_type)
        if dtype.names and values.dtype.names:
            converted = self.take(index)
            assign_members(converted, values)
        else:
            converted = convert(values, dtype)
        if self.foreign_type is not None:
            converted = np.frombuffer(_native.encode(converted, self.foreign_type), self.elements.dtype)
        self.elements[index] = converted
