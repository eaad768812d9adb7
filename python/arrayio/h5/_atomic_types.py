"""The identifiers of the datatypes that have no parts."""

from ._descriptions import (
    BITFIELD,
    FLOAT,
    INTEGER,
    NORM_IMPLIED,
    NORM_NONE,
    OPAQUE,
    PAD_ZERO,
    REFERENCE,
    SGN_2,
    SGN_NONE,
    STRING,
    TIME,
    VARIABLE,
)
from ._types import TypeID

_POINTER_SIZE = 8


class TypeAtomicID(TypeID):
    """A number."""

    def get_order(self) -> int:
        """`ORDER_LE`, `ORDER_BE` or `ORDER_VAX`."""
        return self._description.order

    def set_order(self, order: int) -> None:
        """Sets the byte order."""
        self._change(order=order)

    def get_precision(self) -> int:
        """The number of bits that count."""
        return self._description.precision

    def set_precision(self, precision: int) -> None:
        """Sets the number of bits that count. The size grows if they need that."""
        size = max(self.get_size(), -(-precision // 8))
        self._change(precision=precision, size=size, offset=min(self.get_offset(), 8 * size - precision))

    def get_offset(self) -> int:
        """The position of the first bit that counts."""
        return self._description.offset

    def set_offset(self, offset: int) -> None:
        """Sets the position of the first bit that counts. The size grows if the last needs that."""
        self._change(offset=offset, size=max(self.get_size(), -(-(offset + self.get_precision()) // 8)))

    def get_pad(self) -> tuple[int, int]:
        """What the bits below and above those that count are written as."""
        return PAD_ZERO, PAD_ZERO


class TypeIntegerID(TypeAtomicID, kind=INTEGER):
    """An integer."""

    def get_sign(self) -> int:
        """`SGN_2` if it is signed, and otherwise `SGN_NONE`."""
        return SGN_2 if self._description.is_signed else SGN_NONE

    def set_sign(self, sign: int) -> None:
        """Makes it signed with `SGN_2`, or unsigned with `SGN_NONE`."""
        self._change(is_signed=sign == SGN_2)


class TypeFloatID(TypeAtomicID, kind=FLOAT):
    """A floating-point number."""

    def get_fields(self) -> tuple[int, ...]:
        """The position of the sign bit, the position and size of the exponent, and those of the mantissa."""
        return self._description.fields

    def set_fields(self, spos: int, epos: int, esize: int, mpos: int, msize: int) -> None:
        """Sets what `get_fields` gives."""
        self._change(fields=(spos, epos, esize, mpos, msize))

    def get_ebias(self) -> int:
        """The bias of the exponent."""
        return self._description.bias

    def set_ebias(self, ebias: int) -> None:
        """Sets the bias of the exponent."""
        self._change(bias=ebias)

    def get_norm(self) -> int:
        """`NORM_IMPLIED` if the mantissa's leading one is not stored, and otherwise `NORM_NONE`."""
        return NORM_IMPLIED if self._description.has_implied_one else NORM_NONE

    def set_norm(self, norm: int) -> None:
        """Sets what `get_norm` gives."""
        self._change(has_implied_one=norm == NORM_IMPLIED)

    def get_inpad(self) -> int:
        """What the bits between its fields are written as."""
        return PAD_ZERO


class TypeBitfieldID(TypeAtomicID, kind=BITFIELD):
    """Bits without arithmetic meaning, which read as an unsigned integer."""


class TypeTimeID(TypeAtomicID, kind=TIME):
    """A time without a defined unit, which reads as an integer."""


class TypeStringID(TypeID, kind=STRING):
    """Text of a fixed or of any length."""

    def set_size(self, size: int) -> None:
        """Sets the length in bytes, or `VARIABLE` for any."""
        super().set_size(_POINTER_SIZE if size == VARIABLE else size)
        self._change(is_variable=size == VARIABLE)

    def is_variable_str(self) -> bool:
        """Whether it has any length."""
        return self._description.is_variable

    def get_cset(self) -> int:
        """`CSET_ASCII` or `CSET_UTF8`."""
        return self._description.cset

    def set_cset(self, cset: int) -> None:
        """Sets the encoding."""
        self._change(cset=cset)

    def get_strpad(self) -> int:
        """`STR_NULLTERM`, `STR_NULLPAD` or `STR_SPACEPAD`."""
        return self._description.padding

    def set_strpad(self, pad: int) -> None:
        """Sets what follows text that is shorter than the type."""
        self._change(padding=pad)


class TypeOpaqueID(TypeID, kind=OPAQUE):
    """Bytes that only their writer understands."""

    def get_tag(self) -> bytes:
        """What the writer calls them."""
        return self._description.tag.encode()

    def set_tag(self, tag: bytes) -> None:
        """Sets what they are called."""
        self._change(tag=tag.decode())


class TypeReferenceID(TypeID, kind=REFERENCE):
    """A reference to an object or to a region."""
