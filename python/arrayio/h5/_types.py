"""The base of the identifiers of datatypes, and those that are made of other types."""

from typing import Any, ClassVar, Self

import numpy as np

from .. import _native
from .._native import Node
from . import _paths
from ._descriptions import ARRAY, COMPLEX, COMPOUND, ENUM, VLEN, Description
from ._ids import ObjectID


class TypeID(ObjectID):
    """A type, which may be a committed one. Two are equal if they describe the same elements."""

    _classes: ClassVar[dict[int, type["TypeID"]]] = {}

    def __init_subclass__(cls, kind: int | None = None) -> None:
        if kind is not None:
            cls._classes[kind] = cls

    def __init__(self, description: Description, node: Node | None = None) -> None:
        self._description = description
        self._is_committed = self._is_locked = node is not None
        super().__init__(node or Node.without_file())

    @staticmethod
    def _of(description: Description, node: Node | None = None) -> Any:
        """An identifier of the subclass for its kind."""
        return TypeID._classes[description.kind](description, node)

    def _for_writing(self) -> Description | Node:
        return self._node if self._is_committed else self._description

    def _change(self, **fields: Any) -> None:
        if self._is_locked:
            raise TypeError("The datatype is read-only: change a copy")
        self._description = self._description._replace(**fields)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The nearest type that NumPy has."""
        return _native.dtype_of(self._description)

    @property
    def valid(self) -> bool:
        """False for a committed type once its file is closed."""
        return not self._is_committed or self._node.is_open

    def committed(self) -> bool:
        """Whether it is an object of a file."""
        return self._is_committed

    def commit(self, group: ObjectID, name: bytes, lcpl: object = None) -> None:
        """Makes it an object of a file, at a path from `group`."""
        self._node = _paths.call_at(group._node, Node.create_datatype, name, self._description)
        self._is_committed = self._is_locked = True

    def copy(self) -> Self:
        """The same type, but neither committed nor locked."""
        return type(self)(self._description)

    def lock(self) -> None:
        """Forbids changes to it."""
        self._is_locked = True

    def close(self) -> None:
        """Lets go of the file of a committed type."""
        if self._is_committed:
            super().close()

    def get_class(self) -> int:
        """`INTEGER`, `STRING`, `COMPOUND` and so on."""
        return self._description.kind

    def detect_class(self, classtype: int) -> bool:
        """Whether it is of that class, or has a part that is."""
        own = self._description
        parts = [own.base] if own.base else [member for _, _, member in own.members]
        return own.kind == classtype or any(TypeID(part).detect_class(classtype) for part in parts)

    def get_size(self) -> int:
        """The bytes of one element in memory."""
        return self._description.size

    def set_size(self, size: int) -> None:
        """Sets the bytes of one element. A number keeps its precision, as far as that fits."""
        own = self._description
        if own.base or (own.fields and own.offset + own.precision > 8 * size):
            raise TypeError("The size of this type follows from its base or its fields")
        if size < max((offset + member.size for _, offset, member in own.members), default=1):
            raise ValueError("The size must be positive, and hold all members")
        precision = min(own.precision, 8 * size)
        self._change(size=size, precision=precision, offset=min(own.offset, 8 * size - precision))

    def get_super(self) -> Any:
        """The integer of an enum, the item of an array or a sequence, or the part of a complex number."""
        if self._description.base is None:
            raise TypeError("Not a datatype (not a derived data type)")
        return self._of(self._description.base)

    def equal(self, typeid: object) -> bool:
        """Whether the two describe the same elements, in whatever order their members were added."""
        return isinstance(typeid, TypeID) and _sorted(self._description) == _sorted(typeid._description)

    __eq__ = equal

    def __hash__(self) -> int:
        return hash(_sorted(self._description))

    def __reduce__(self) -> tuple[Any, ...]:
        return TypeID._of, (self._description,)


def _sorted(description: Description) -> Description:
    members = tuple(sorted((name, offset, _sorted(member)) for name, offset, member in description.members))
    base = description.base and _sorted(description.base)
    return description._replace(members=members, values=tuple(sorted(description.values)), base=base)


class TypeArrayID(TypeID, kind=ARRAY):
    """Blocks of a fixed shape."""

    def get_array_ndims(self) -> int:
        """The number of axes of a block."""
        return len(self._description.dims)

    def get_array_dims(self) -> tuple[int, ...]:
        """The shape of a block."""
        return self._description.dims


class TypeVlenID(TypeID, kind=VLEN):
    """Sequences of any length."""


class TypeComplexID(TypeID, kind=COMPLEX):
    """HDF5's own complex numbers. They are written as h5py's records of `r` and `i`."""

    def get_order(self) -> int:
        """The byte order of both parts."""
        return int(self.get_super().get_order())


class TypeCompositeID(TypeID):
    """A type with members, which are numbered from zero."""

    def _names(self) -> list[bytes]:
        return [member[0].encode() for member in self._description.members or self._description.values]

    def get_nmembers(self) -> int:
        """The number of members."""
        return len(self._names())

    def get_member_name(self, member: int) -> bytes:
        """The name of a member."""
        return self._names()[self._checked(member)]

    def get_member_index(self, name: bytes) -> int:
        """The number of the member with this name."""
        if name not in (names := self._names()):
            raise ValueError(f"There is no member {name!r}")
        return names.index(name)

    def _checked(self, member: int) -> int:
        if not 0 <= member < self.get_nmembers():
            raise ValueError(f"There is no member {member}")
        return member


class TypeCompoundID(TypeCompositeID, kind=COMPOUND):
    """Records."""

    def get_member_class(self, member: int) -> int:
        """The class of a member's type."""
        return int(self.get_member_type(member).get_class())

    def get_member_offset(self, member: int) -> int:
        """Where a member starts in a record in memory."""
        return self._description.members[self._checked(member)][1]

    def get_member_type(self, member: int) -> Any:
        """The type of a member."""
        return self._of(self._description.members[self._checked(member)][2])

    def insert(self, name: bytes, offset: int, field: TypeID) -> None:
        """Adds a member that starts `offset` bytes into the record."""
        own = self._description
        end = offset + field.get_size()
        overlaps = any(start < end and offset < start + member.size for _, start, member in own.members)
        if name in self._names() or overlaps or offset < 0 or end > own.size:
            raise ValueError(f"The member {name!r} exists already, overlaps another, or lies outside the record")
        self._change(members=(*own.members, (name.decode(), offset, field._description)))

    def pack(self) -> None:
        """Removes the gaps between members, at any depth."""
        packed = _packed(self._description)
        self._change(members=packed.members, size=packed.size)


def _packed(description: Description) -> Description:
    if description.base:
        base = _packed(description.base)
        size = description.size // description.base.size * base.size if description.dims else description.size
        return description._replace(base=base, size=size)
    members = []
    end = 0
    for name, _, member in sorted(description.members, key=lambda member: member[1]):
        members.append((name, end, _packed(member)))
        end += members[-1][2].size
    return description._replace(members=tuple(members), size=end) if members else description


class TypeEnumID(TypeCompositeID, kind=ENUM):
    """Integers whose values have names."""

    def enum_insert(self, name: bytes, value: int) -> None:
        """Adds a member."""
        values = self._description.values
        if name in self._names() or any(value == own for _, own in values):
            raise ValueError(f"The enum has a member {name!r}, or one with the value {value}, already")
        self._change(values=(*values, (name.decode(), int(value))))

    def enum_nameof(self, value: int) -> bytes:
        """The name of the member with this value."""
        for name, own in self._description.values:
            if own == value:
                return name.encode()
        raise TypeError(f"No member has the value {value}")

    def enum_valueof(self, name: bytes) -> int:
        """The value of the member with this name."""
        return self.get_member_value(self.get_member_index(name))

    def get_member_value(self, idx: int) -> int:
        """The value of a member."""
        return self._description.values[self._checked(idx)][1]
