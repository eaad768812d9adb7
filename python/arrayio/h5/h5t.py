"""Datatypes.

Unlike h5py, this has no `encode`, `decode`, `convert` or `find`, no padding but zeros, and no predefined complex or
128-bit types.
"""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _native
from . import _paths
from ._atomic_types import (
    TypeAtomicID,
    TypeBitfieldID,
    TypeFloatID,
    TypeIntegerID,
    TypeOpaqueID,
    TypeReferenceID,
    TypeStringID,
    TypeTimeID,
)
from ._descriptions import (
    ARRAY,
    BITFIELD,
    COMPLEX,
    COMPOUND,
    CSET_ASCII,
    CSET_UTF8,
    ENUM,
    FLOAT,
    INTEGER,
    NORM_IMPLIED,
    NORM_MSBSET,
    NORM_NONE,
    OPAQUE,
    ORDER_BE,
    ORDER_LE,
    ORDER_VAX,
    PAD_BACKGROUND,
    PAD_ONE,
    PAD_ZERO,
    REFERENCE,
    SGN_2,
    SGN_NONE,
    STR_NULLPAD,
    STR_NULLTERM,
    STR_SPACEPAD,
    STRING,
    TIME,
    VARIABLE,
    VLEN,
    Description,
)
from ._dtypes import (
    check_complex_dtype,
    check_dtype,
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
    complex_compat_dtype,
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
from ._openings import DATATYPE
from ._types import TypeArrayID, TypeComplexID, TypeCompositeID, TypeCompoundID, TypeEnumID, TypeID, TypeVlenID

__all__ = [
    "ARRAY", "BITFIELD", "COMPLEX", "COMPOUND", "CSET_ASCII", "CSET_UTF8", "ENUM", "FLOAT", "INTEGER", "NORM_IMPLIED",
    "NORM_MSBSET", "NORM_NONE", "OPAQUE", "ORDER_BE", "ORDER_LE", "ORDER_VAX", "PAD_BACKGROUND", "PAD_ONE", "PAD_ZERO",
    "REFERENCE", "SGN_2", "SGN_NONE", "STRING", "STR_NULLPAD", "STR_NULLTERM", "STR_SPACEPAD", "TIME", "VARIABLE",
    "VLEN", "TypeArrayID", "TypeAtomicID", "TypeBitfieldID", "TypeComplexID", "TypeCompositeID", "TypeCompoundID",
    "TypeEnumID", "TypeFloatID", "TypeID", "TypeIntegerID", "TypeOpaqueID", "TypeReferenceID", "TypeStringID",
    "TypeTimeID", "TypeVlenID", "check_complex_dtype", "check_dtype", "check_enum_dtype", "check_opaque_dtype",
    "check_ref_dtype", "check_string_dtype", "check_vlen_dtype", "complex_compat_dtype", "enum_dtype", "opaque_dtype",
    "ref_dtype", "regionref_dtype", "special_dtype", "string_dtype", "string_info", "vlen_dtype",
]  # fmt: skip

NO_CLASS = -1
ORDER_NONE = 4
ORDER_NATIVE = ORDER_LE if sys.byteorder == "little" else ORDER_BE
_SEQUENCE_SIZE = 16


def _predefined(description: Description) -> Any:
    made = TypeID._of(description)
    made.lock()
    return made


def _like(dtype: DTypeLike) -> Any:
    return _predefined(_native.describe(np.dtype(dtype)))


def _integers(kind: int, order: int, is_signed: bool = False) -> list[TypeIntegerID]:
    return [_predefined(Description(kind, size, order, is_signed, 8 * size)) for size in (1, 2, 4, 8)]


STD_I8LE, STD_I16LE, STD_I32LE, STD_I64LE = _integers(INTEGER, ORDER_LE, is_signed=True)
STD_U8LE, STD_U16LE, STD_U32LE, STD_U64LE = _integers(INTEGER, ORDER_LE)
STD_B8LE, STD_B16LE, STD_B32LE, STD_B64LE = _integers(BITFIELD, ORDER_LE)
UNIX_D32LE, UNIX_D64LE = _integers(TIME, ORDER_LE, is_signed=True)[2:]
IEEE_F16LE, IEEE_F32LE, IEEE_F64LE = (_like(f"<f{size}") for size in (2, 4, 8))
STD_I8BE, STD_I16BE, STD_I32BE, STD_I64BE = _integers(INTEGER, ORDER_BE, is_signed=True)
STD_U8BE, STD_U16BE, STD_U32BE, STD_U64BE = _integers(INTEGER, ORDER_BE)
STD_B8BE, STD_B16BE, STD_B32BE, STD_B64BE = _integers(BITFIELD, ORDER_BE)
UNIX_D32BE, UNIX_D64BE = _integers(TIME, ORDER_BE, is_signed=True)[2:]
IEEE_F16BE, IEEE_F32BE, IEEE_F64BE = (_like(f">f{size}") for size in (2, 4, 8))
NATIVE_INT8, NATIVE_INT16, NATIVE_INT32, NATIVE_INT64 = _integers(INTEGER, ORDER_NATIVE, is_signed=True)
NATIVE_UINT8, NATIVE_UINT16, NATIVE_UINT32, NATIVE_UINT64 = _integers(INTEGER, ORDER_NATIVE)
NATIVE_B8, NATIVE_B16, NATIVE_B32, NATIVE_B64 = _integers(BITFIELD, ORDER_NATIVE)
NATIVE_FLOAT16, NATIVE_FLOAT, NATIVE_DOUBLE, NATIVE_LDOUBLE = map(_like, "efdg")
STD_REF_OBJ, STD_REF_DSETREG = map(_like, (ref_dtype, regionref_dtype))
C_S1: TypeStringID = _predefined(Description(STRING, 1, padding=STR_NULLTERM))
FORTRAN_S1: TypeStringID = _predefined(Description(STRING, 1, padding=STR_SPACEPAD))
PYTHON_OBJECT: TypeOpaqueID = _predefined(Description(OPAQUE, np.dtype(object).itemsize, tag="PYTHON:OBJECT"))


def py_create(dtype_in: DTypeLike, logical: bool = False, aligned: bool = False) -> Any:
    """The type of an array's elements in memory, or with `logical` the one in which they are stored.

    The two differ for an enum, which is an integer in memory, and for objects. `aligned` pads records as C does.
    """
    dtype = np.dtype(dtype_in)
    if not logical and dtype.kind == "O":
        return PYTHON_OBJECT
    if not logical and check_enum_dtype(dtype) is not None:
        dtype = np.dtype(dtype.str)
    if aligned and dtype.names:
        dtype = np.dtype([(name, dtype[name]) for name in dtype.names], align=True)
    if not logical and dtype.hasobject and dtype.subdtype:
        return array_create(py_create(dtype.base), dtype.shape)
    if not logical and dtype.hasobject and dtype.fields:
        record = create(COMPOUND, dtype.itemsize)
        for name in dtype.names or ():
            record.insert(name.encode(), dtype.fields[name][1], py_create(dtype[name]))
        return record
    return TypeID._of(_native.describe(dtype))


def create(classtype: int, size: int) -> Any:
    """A `COMPOUND` type without members, or an `OPAQUE` one, of `size` bytes."""
    if classtype not in (COMPOUND, OPAQUE):
        raise ValueError("Class must be COMPOUND or OPAQUE.")
    return TypeID._of(Description(classtype, size))


def open(group: ObjectID, name: bytes, tapl: None = None) -> Any:
    """The committed type at a path from `group`."""
    node = _paths.open_kind(group._node, name, DATATYPE)
    return TypeID._of(node.description(), node)


def array_create(base: TypeID, dims_tpl: Sequence[int]) -> TypeArrayID:
    """Blocks of `base` with this shape."""
    size = base.get_size() * math.prod(dims_tpl)
    return TypeArrayID(Description(ARRAY, size, base=base._description, dims=tuple(dims_tpl)))


def enum_create(base: TypeID) -> TypeEnumID:
    """An enum of these integers, without members."""
    return TypeEnumID(Description(ENUM, base.get_size(), base=base._description))


def vlen_create(base: TypeID) -> TypeVlenID:
    """Sequences of `base` with any length."""
    return TypeVlenID(Description(VLEN, _SEQUENCE_SIZE, base=base._description))


refuse_others(globals())
