"""Random HDF5 datatypes, and random elements of them as libhdf5 takes them in memory."""

import ctypes
import itertools
import struct
from random import Random
from typing import Any

import h5py
import numpy as np
from h5py import h5t

import libhdf5

# Variable-length elements point into these.
WORDS = [ctypes.create_string_buffer(word.encode()) for word in ["", "a", "größe", "温度", "two words", "x" * 40]]
SEQUENCE = ctypes.create_string_buffer(Random(0).randbytes(200))
BOOL = h5t.py_create(np.dtype(bool))


def random_type(random: Random, with_pointers: bool, depth: int = 0) -> Any:
    bits, order = random.choice([8, 16, 32, 64]), random.choice(["LE", "BE"])
    stored = libhdf5.predefined_type(f"STD_{random.choice('IU')}{bits}{order}")
    match random.randrange(18 if depth < 2 else 15):
        case 0 | 1 | 2:
            return libhdf5.predefined_type(
                random.choice(["IEEE_F16", "FLOAT_BFLOAT16", "IEEE_F32", "IEEE_F64"]) + order
            )
        case 3:
            stored.set_precision(bits - 3)
            stored.set_offset(2)
        case 4:
            return libhdf5.predefined_type(f"STD_B{bits}{order}")
        case 5:
            return h5t.py_create(np.dtype(random.choice(["?", "?", "<c8", ">c16", "g"])))
        case 6:
            stored = h5t.py_create(h5py.string_dtype(random.choice(["ascii", "utf-8"]), random.randint(1, 12)), True)
            stored.set_strpad(random.choice([h5t.STR_NULLPAD, h5t.STR_NULLTERM, h5t.STR_SPACEPAD]))
        case 7:
            stored = h5t.create(h5t.OPAQUE, random.randint(1, 12))
            stored.set_tag(random.choice([b"", b"a tag"]))
        case 8:
            return h5t.py_create(h5py.enum_dtype({"OFF": 0, "ON": 1, "BROKEN": 99}, stored.dtype), True)
        case 9 if with_pointers:
            return h5t.py_create(h5py.string_dtype(), True)
        case 10 if with_pointers:
            return h5t.vlen_create(random.choice([stored, libhdf5.predefined_type(f"IEEE_F32{order}")]))
        case 15:
            return h5t.array_create(
                random_type(random, with_pointers, 2), (random.randint(1, 3), 2)[: random.randint(1, 2)]
            )
        case 16 | 17:
            return record(random, [random_type(random, with_pointers, depth + 1) for _ in range(random.randint(1, 4))])
    return stored


def record(random: Random, members: list[Any]) -> Any:
    """Members with gaps between them, listed in any order."""
    # h5py takes a bfloat16 for four bytes, and refuses a record in which those do not fit.
    sizes = [max(member.get_size(), member.dtype.itemsize) + random.choice([0, 0, 0, 3, 70]) for member in members]
    offsets = [0, *itertools.accumulate(sizes)]
    stored = h5t.create(h5t.COMPOUND, offsets[-1])
    for index in random.sample(range(len(members)), len(members)):
        stored.insert(f"member {index}".encode(), offsets[index], members[index])
    return stored


def random_elements(random: Random, stored: Any, count: int) -> list[bytes]:
    size = stored.get_size()
    match stored.get_class():
        case h5t.COMPOUND:
            records = [bytearray(size) for _ in range(count)]
            for index in range(stored.get_nmembers()):
                start, members = (
                    stored.get_member_offset(index),
                    random_elements(random, stored.get_member_type(index), count),
                )
                for whole, member in zip(records, members, strict=True):
                    whole[start : start + len(member)] = member
            return list(map(bytes, records))
        case h5t.ARRAY:
            base = stored.get_super()
            return [b"".join(random_elements(random, base, size // base.get_size())) for _ in range(count)]
        case h5t.VLEN:
            return [struct.pack("NP", random.randrange(6), ctypes.addressof(SEQUENCE)) for _ in range(count)]
        case h5t.STRING if stored.is_variable_str():
            return [struct.pack("P", ctypes.addressof(word)) for word in random.choices(WORDS, k=count)]
        case h5t.STRING:
            padding = b" " if stored.get_strpad() == h5t.STR_SPACEPAD else b"\0"
            return [
                bytes(random.choices(b"abcxyz", k=random.randint(0, size))).ljust(size, padding) for _ in range(count)
            ]
    # These two types do not take every pattern of bits.
    if stored.equal(BOOL) or stored.equal(h5t.NATIVE_LDOUBLE):
        return [
            np.array(random.choice([0, 2.5, -77]), stored.dtype).tobytes()[:10].ljust(size, b"\0") for _ in range(count)
        ]
    # A few values that repeat can be compressed.
    choices = [random.randbytes(size) for _ in range(random.choice([5, count + 1]))]
    return random.choices(choices, k=count)
