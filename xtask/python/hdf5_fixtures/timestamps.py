"""Makes files reproducible in which libhdf5 stores the time whatever it is asked, as in a superblock extension."""

import ctypes
import re
import struct
from pathlib import Path

import libhdf5

SOME_TIME = 1_000_000_000
HAS_ATTRIBUTE_LIMITS, HAS_TIMES = 0x10, 0x20


def freeze(path: Path) -> None:
    """Sets the four timestamps of each version 2 object header that has them, and mends its checksum."""
    raw = bytearray(path.read_bytes())
    for start in [match.start() for match in re.finditer(b"OHDR\x02", raw)]:
        flags = raw[start + 5]
        if flags & HAS_TIMES:
            struct.pack_into("<4I", raw, start + 6, *[SOME_TIME] * 4)
            size_field = start + 22 + (4 if flags & HAS_ATTRIBUTE_LIMITS else 0)
            messages = size_field + (1 << (flags & 3))
            block = bytes(raw[start : messages + int.from_bytes(raw[size_field:messages], "little")])
            checksum = libhdf5.call("H5_checksum_metadata", block, len(block), 0, returns=ctypes.c_uint32)
            struct.pack_into("<I", raw, start + len(block), checksum)
    path.write_bytes(raw)
