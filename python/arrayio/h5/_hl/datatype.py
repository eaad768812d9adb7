"""Committed datatypes."""

import posixpath
from typing import Any

import numpy as np

from ..._native import Node
from .._descriptions import Description
from .._dtypes import string_dtype
from .._types import TypeID
from .base import HLObject


class Datatype(HLObject):
    """A type that is an object of a file, which datasets and attributes can share. `group[name] = dtype` makes one."""

    def __init__(self, bind: TypeID) -> None:
        if not isinstance(bind, TypeID):
            raise ValueError(f"{bind} is not a TypeID")
        super().__init__(bind)

    @property
    def dtype(self) -> np.dtype[Any]:
        """Its equivalent in NumPy."""
        return self._node.dtype if self._node.is_open or self.id.committed() else np.dtype(self.id.dtype)

    def __bool__(self) -> bool:
        return self._node.is_open or ("_id" in vars(self) and self.id.valid)

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 named type>"
        name = "(anonymous)" if self.name is None else f'"{posixpath.basename(self.name)}"'
        return f"<HDF5 named type {name} (dtype {self.dtype.str})>"


def chosen_type(dtype: Any) -> tuple[np.dtype[Any], np.dtype[Any] | Description | Node]:
    """The option `dtype` for NumPy, and for the extension."""
    if isinstance(dtype, Datatype):
        return (dtype.dtype, dtype._node) if dtype._node.is_open else chosen_type(dtype.id)
    if isinstance(dtype, TypeID):
        return dtype.dtype, dtype._for_writing()
    dtype = np.dtype(dtype)
    if dtype.kind == "T":
        dtype = string_dtype()
    return dtype, dtype
