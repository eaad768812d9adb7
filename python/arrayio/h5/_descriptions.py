"""A datatype as plain values. The extension turns these into the library's types and back."""

from typing import NamedTuple

INTEGER, FLOAT, TIME, STRING, BITFIELD, OPAQUE, COMPOUND, REFERENCE, ENUM, VLEN, ARRAY, COMPLEX = range(12)
ORDER_LE, ORDER_BE, ORDER_VAX = range(3)
STR_NULLTERM, STR_NULLPAD, STR_SPACEPAD = range(3)
CSET_ASCII, CSET_UTF8 = range(2)
NORM_IMPLIED, NORM_MSBSET, NORM_NONE = range(3)
SGN_NONE, SGN_2 = range(2)
PAD_ZERO, PAD_ONE, PAD_BACKGROUND = range(3)
VARIABLE = 2**64 - 1


class Description(NamedTuple):
    """Each class of types uses some of the fields. Sizes and offsets are those in memory."""

    kind: int
    size: int
    order: int = ORDER_LE
    is_signed: bool = False
    # The bits of a number that count, and the first of them.
    precision: int = 0
    offset: int = 0
    # The position of a float's sign, and the position and size of its exponent and of its mantissa.
    fields: tuple[int, ...] = ()
    bias: int = 0
    has_implied_one: bool = True
    cset: int = CSET_ASCII
    padding: int = STR_NULLTERM
    is_variable: bool = False
    tag: str = ""
    # The integer of an enum, the item of an array or a sequence, or the part of a complex number.
    base: "Description | None" = None
    dims: tuple[int, ...] = ()
    # The name, offset and type of each member of a compound.
    members: "tuple[tuple[str, int, Description], ...]" = ()
    values: tuple[tuple[str, int], ...] = ()
    # `h5r.OBJECT`, `h5r.DATASET_REGION`, or 2 for the references of HDF5 1.12.
    reference: int = 0
