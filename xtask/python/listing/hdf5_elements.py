"""Reads elements of any HDF5 type.

h5py's own conversions leave out some types (time, VAX and quadruple floats, new references) and get sequences of
big-endian numbers wrong. So libhdf5 converts each stored type to a wide native one, which is taken apart here.
"""

import ctypes
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from h5py import h5a, h5s, h5t

import libhdf5

from .values import real, text

Spell = Callable[[bytes], Any]
# The positions and widths of the sign, the exponent and the mantissa.
E4M3_FIELDS = (7, 3, 4, 0, 3)


@dataclass
class Form:
    """A type in memory, and the spelling of one element of it."""

    memory_type: Any
    spell: Spell

    def spell_all(self, raw: bytes) -> list[Any]:
        size = self.memory_type.get_size()
        return [self.spell(raw[start : start + size]) for start in range(0, len(raw), size)]


def read(handle: Any, memory_type: Any, selection: Any = None) -> bytes:
    """The elements of an attribute or a dataset, or those of a dataset that the dataspace `selection` selects."""
    count = (selection or handle.get_space()).get_select_npoints()
    buffer = ctypes.create_string_buffer(count * memory_type.get_size())
    if count and isinstance(handle, h5a.AttrID):
        libhdf5.call("H5Aread", handle, memory_type, buffer)
    elif count:
        spaces = (h5s.create_simple((count,)), selection) if selection else (libhdf5.DEFAULT, libhdf5.DEFAULT)
        libhdf5.call("H5Dread", handle, memory_type, *spaces, libhdf5.DEFAULT, buffer)
    return buffer.raw


def form_of(stored: Any, reference: Spell) -> Form:
    """The form in which to read the type `stored`; `reference` spells an H5R_ref_t."""
    match stored.get_class():
        case h5t.INTEGER:
            return integer(h5t.STD_I64LE if stored.get_sign() == h5t.SGN_2 else h5t.STD_U64LE)
        case h5t.BITFIELD:
            return Form(h5t.STD_B64LE, lambda raw: int.from_bytes(raw, "little"))
        case h5t.ENUM:
            return Form(stored, integer(stored.get_super()).spell)
        case h5t.TIME:
            return Form(stored, lambda raw: int.from_bytes(raw, byte_order(stored), signed=True))
        case h5t.FLOAT if stored.get_fields() == E4M3_FIELDS and stored.get_ebias() == 7:
            return Form(stored, e4m3)
        case h5t.FLOAT:
            return Form(h5t.IEEE_F64LE, lambda raw: real(*struct.unpack("<d", raw)))
        case h5t.COMPLEX:
            return Form(h5t.COMPLEX_IEEE_F64LE, lambda raw: [real(part) for part in struct.unpack("<2d", raw)])
        case h5t.STRING:
            return string(stored)
        case h5t.OPAQUE:
            return Form(stored, bytes.hex)
        case h5t.REFERENCE:
            return Form(libhdf5.predefined_type("STD_REF"), reference)
        case h5t.ARRAY:
            return array(form_of(stored.get_super(), reference), stored)
        case h5t.VLEN:
            return sequence(form_of(stored.get_super(), reference))
    members = range(stored.get_nmembers())
    return record({stored.get_member_name(i): form_of(stored.get_member_type(i), reference) for i in members})


def byte_order(stored: Any) -> Literal["big", "little"]:
    return "big" if libhdf5.call("H5Tget_order", stored) == h5t.ORDER_BE else "little"


def integer(whole: Any) -> Form:
    order, signed = byte_order(whole), whole.get_sign() == h5t.SGN_2
    return Form(whole, lambda raw: int.from_bytes(raw, order, signed=signed))


def e4m3(raw: bytes) -> float | str:
    """By the OCP's specification of 8-bit floats. libhdf5 takes the highest exponent for infinity, which E4M3 lacks."""
    sign, exponent, mantissa = raw[0] >> 7, raw[0] >> 3 & 15, raw[0] & 7
    if (exponent, mantissa) == (15, 7):
        return "NaN"
    magnitude = math.ldexp(1 + mantissa / 8, exponent - 7) if exponent else math.ldexp(mantissa / 8, -6)
    return -magnitude if sign else magnitude


def string(stored: Any) -> Form:
    if stored.is_variable_str():
        return Form(stored, lambda raw: text(ctypes.c_char_p.from_buffer_copy(raw).value or b""))
    if stored.get_strpad() == h5t.STR_NULLTERM:
        return Form(stored, lambda raw: text(raw.partition(b"\0")[0]))
    padding = b" " if stored.get_strpad() == h5t.STR_SPACEPAD else b"\0"
    return Form(stored, lambda raw: text(raw.rstrip(padding).rstrip(b"\0")))


def array(element: Form, stored: Any) -> Form:
    """Arrays of arrays are spelled as one flat list."""
    extents = stored.get_array_dims()
    memory_type = h5t.array_create(element.memory_type, extents)
    if stored.get_super().get_class() == h5t.ARRAY:
        return Form(memory_type, lambda raw: [value for row in element.spell_all(raw) for value in row])
    return Form(memory_type, element.spell_all)


def sequence(element: Form) -> Form:
    def spell(raw: bytes) -> list[Any]:
        length, address = struct.unpack("NP", raw)
        return element.spell_all(ctypes.string_at(address, length * element.memory_type.get_size()))

    return Form(h5t.vlen_create(element.memory_type), spell)


def record(members: dict[bytes, Form]) -> Form:
    memory_type = h5t.create(h5t.COMPOUND, sum(form.memory_type.get_size() for form in members.values()))
    places, offset = {}, 0
    for name, form in members.items():
        memory_type.insert(name, offset, form.memory_type)
        places[name] = slice(offset, offset := offset + form.memory_type.get_size())
    return Form(memory_type, lambda raw: {text(name): form.spell(raw[places[name]]) for name, form in members.items()})
