"""Datatypes."""

from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._native import Node
from ._dtypes import (
    check_dtype,
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
    enum_dtype,
    opaque_dtype,
    ref_dtype,
    regionref_dtype,
    special_dtype,
    string_dtype,
    string_info,
    vlen_dtype,
)
from ._ids import ObjectID
from ._missing import refuse_others

__all__ = [
    "TypeID", "check_dtype", "check_enum_dtype", "check_opaque_dtype", "check_ref_dtype", "check_string_dtype",
    "check_vlen_dtype", "enum_create", "enum_dtype", "opaque_dtype", "py_create", "ref_dtype", "regionref_dtype",
    "special_dtype", "string_dtype", "string_info", "vlen_dtype",
]  # fmt: skip

INTEGER, FLOAT, TIME, STRING, BITFIELD, OPAQUE, COMPOUND, REFERENCE, ENUM, VLEN, ARRAY = range(11)
STR_NULLTERM, STR_NULLPAD, STR_SPACEPAD = range(3)
CSET_ASCII, CSET_UTF8 = range(2)


class _Members(dict[str, int]):
    """The values of an enum, which the extension is not to sort."""

    keeps_order = True


class TypeID(ObjectID):
    """A type, which may be a committed one. Two are equal if they describe the same elements."""

    def __init__(self, dtype: np.dtype[Any], padding: int | None = None, node: Node | None = None) -> None:
        self.dtype = dtype
        self._padding = padding
        self._is_committed = node is not None
        if node is not None:
            super().__init__(node)

    @classmethod
    def _of(cls, node: Node) -> Self:
        return cls(node.dtype, node.string_padding, node)

    def _for_writing(self) -> np.dtype[Any] | Node:
        return self._node if self._is_committed else self._described()

    def _described(self) -> np.dtype[Any]:
        if self.dtype.kind != "S" or self._padding is None:
            return self.dtype
        return np.dtype(self.dtype.str, metadata={"h5py_encoding": self._text().encoding, "h5t_strpad": self._padding})

    def _elements_in(self, array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
        """The bytes of `array`, taken as elements of this type."""
        return array if self.dtype.hasobject else np.ndarray(shape, self.dtype, array.tobytes())

    def _change(self, dtype: np.dtype[Any]) -> None:
        if self._is_committed or self is C_S1:
            raise TypeError("The datatype is read-only: change a copy")
        self.dtype = dtype

    def _text(self) -> string_info:
        if text := check_string_dtype(self.dtype):
            return text
        raise TypeError("arrayio has this call only for string types")

    @property
    def valid(self) -> bool:
        """False for a committed type once its file is closed."""
        return not self._is_committed or self._node.is_open

    def committed(self) -> bool:
        """Whether it is an object of a file."""
        return self._is_committed

    def commit(self, group: ObjectID, name: bytes) -> None:
        """Makes it an object of a file."""
        self._node = group._node.create_datatype(name, self._described())
        self._is_committed = True

    def copy(self) -> "TypeID":
        """The same type, but not committed."""
        values = check_enum_dtype(self.dtype)
        return TypeID(self.dtype if values is None else enum_dtype(_Members(values), self.dtype), self._padding)

    def close(self) -> None:
        """There is nothing to release."""

    def get_class(self) -> int:
        """`INTEGER`, `STRING`, `COMPOUND` and so on."""
        dtype = self.dtype
        if check_opaque_dtype(dtype):
            return OPAQUE
        if check_string_dtype(dtype):
            return STRING
        if dtype.kind == "b" or check_enum_dtype(dtype) is not None:
            return ENUM
        if dtype.kind == "V":
            return COMPOUND if dtype.names else ARRAY if dtype.subdtype else OPAQUE
        if dtype.kind == "O":
            return REFERENCE if check_ref_dtype(dtype) else VLEN
        return {"f": FLOAT, "c": COMPOUND}.get(dtype.kind, INTEGER)

    def get_size(self) -> int:
        """The bytes of one element in memory."""
        return self.dtype.itemsize

    def set_size(self, size: int) -> None:
        """Sets the length of a string."""
        self._change(string_dtype(self._text().encoding, size))

    def is_variable_str(self) -> bool:
        """Whether strings have any length."""
        return self._text().length is None

    def get_cset(self) -> int:
        """`CSET_ASCII` or `CSET_UTF8`."""
        return CSET_UTF8 if self._text().encoding == "utf-8" else CSET_ASCII

    def set_cset(self, cset: int) -> None:
        """Sets the encoding of a string."""
        self._change(string_dtype(("ascii", "utf-8")[cset], self._text().length))

    def get_strpad(self) -> int:
        """`STR_NULLTERM`, `STR_NULLPAD` or `STR_SPACEPAD`."""
        usual = STR_NULLTERM if self.is_variable_str() else STR_NULLPAD
        return usual if self._padding is None else self._padding

    def set_strpad(self, pad: int) -> None:
        """Sets the padding of a string of fixed length."""
        if self.is_variable_str():
            raise TypeError("arrayio has this call only for strings of fixed length")
        self._change(self.dtype)
        self._padding = pad

    def enum_insert(self, name: bytes, value: int) -> None:
        """Adds a member to an enum."""
        self._change(enum_dtype(_Members({**check_enum_dtype(self.dtype), name.decode(): value}), self.dtype))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TypeID) and _native.same_type(self._comparable(), other._comparable())

    def _comparable(self) -> np.dtype[Any]:
        values = check_enum_dtype(self.dtype)
        return self._described() if values is None else enum_dtype(dict(values), self.dtype)

    equal = __eq__

    def __hash__(self) -> int:
        return hash(self.dtype.str)


C_S1 = TypeID(string_dtype("ascii", 1), STR_NULLTERM)


def py_create(dtype_in: DTypeLike, logical: bool = False) -> TypeID:
    """The type in which elements of a dtype are stored, which is h5py's with `logical=True`."""
    return TypeID(np.dtype(dtype_in))


def enum_create(base: TypeID) -> TypeID:
    """An enum without members."""
    return TypeID(enum_dtype(_Members(), base.dtype))


__getattr__ = refuse_others(__name__)
