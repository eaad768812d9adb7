"""Structures that today's libhdf5 reads but does not write.

Each file is written by libhdf5 and then has messages replaced. It is kept only if libhdf5 reads the same values
before and after.
"""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from h5py import h5d, h5o

import listing

from .build import commit, ramp, storage
from .registry import create, script
from .timestamps import SOME_TIME

NIL, DATASPACE, DATATYPE, FILL_VALUE, LAYOUT, OLD_TIME, TIME, UNKNOWN = 0, 1, 3, 5, 8, 0x0E, 0x12, 0xC8
FAIL_IF_WRITING, MARK_IF_UNKNOWN = 0x08, 0x10
PREFIX = struct.Struct("<BxHII4x")
MESSAGE_PREFIX = struct.Struct("<HHB3x")
SHAPE = (5, 4)


@dataclass
class Message:
    kind: int
    body: bytes
    flags: int = 0

    def encode(self) -> bytes:
        padded = self.body + bytes(-len(self.body) % 8)
        return MESSAGE_PREFIX.pack(self.kind, len(padded), self.flags) + padded


Header = dict[int, Message]
Edit = Callable[[Header], None]


def edit_header(raw: bytearray, address: int, edit: Edit) -> None:
    """Rewrites a version 1 object header of one block, which must have room for the result."""
    version, count, links, size = PREFIX.unpack_from(raw, address)
    header, position = {}, address + PREFIX.size
    for _ in range(count):
        kind, length, flags = MESSAGE_PREFIX.unpack_from(raw, position)
        position += MESSAGE_PREFIX.size + length
        header[kind] = Message(kind, bytes(raw[position - length : position]), flags)
    del header[NIL]
    edit(header)
    messages = b"".join(message.encode() for message in header.values())
    messages += Message(NIL, bytes(size - len(messages) - MESSAGE_PREFIX.size)).encode()
    raw[address:position] = PREFIX.pack(version, len(header) + 1, links, size) + messages


def patch(file: Any, edits: Mapping[str, Edit]) -> None:
    """Closes `file` and edits the headers of the named objects."""
    path, addresses = Path(file.filename), {name: h5o.get_info(file[name].id).addr for name in edits}
    file.close()
    before, raw = listing.describe(path, None), bytearray(path.read_bytes())
    for name, edit in edits.items():
        edit_header(raw, addresses[name], edit)
    path.write_bytes(raw)
    if listing.describe(path, None) != before:
        raise RuntimeError(f"libhdf5 reads other values in {path} after the patch")


def old_layout(version: int) -> Edit:
    def edit(header: Header) -> None:
        new, extents = header[LAYOUT].body, struct.pack("<3I", *SHAPE, 4)
        match layout := new[1]:
            case h5d.COMPACT:
                rest = extents + new[2:4] + bytes(2) + new[4:]
            case h5d.CONTIGUOUS:
                rest = new[2:10] + extents
            case _:
                rest = new[3:]
        header[LAYOUT].body = struct.pack("<3B5x", version, len(SHAPE) + 1, layout) + rest

    return edit


@script
def old_layouts() -> None:
    for version in 1, 2:
        file = create(f"layout_message_{version}.h5")
        file.create_dataset("compact", data=ramp(SHAPE), dcpl=storage(layout=h5d.COMPACT))
        file.create_dataset("contiguous", data=ramp(SHAPE))
        file.create_dataset("chunked", data=ramp(SHAPE), chunks=(2, 3), compression="gzip")
        patch(file, dict.fromkeys(file, old_layout(version)))


@script
def old_fill_values() -> None:
    def only_old(header: Header) -> None:
        del header[FILL_VALUE]

    def version_1(header: Header) -> None:
        header[FILL_VALUE].body = b"\x01" + header[FILL_VALUE].body[1:]

    file, edits = create("fill_values_old.h5"), {"only_old_message": only_old, "version_1": version_1}
    for name in edits:
        file.create_dataset(name, (6,), ">i2", chunks=(2,), fillvalue=-300)[2] = 1
    patch(file, edits)


@script
def old_messages() -> None:
    def permutation(header: Header) -> None:
        old = header[DATASPACE].body
        header[DATASPACE].body = old[:2] + bytes([old[2] | 2]) + old[3:] + struct.pack("<2Q", 0, 1)

    def shared_version_1(header: Header) -> None:
        header[DATATYPE].body = struct.pack("<B15x", 1) + header[DATATYPE].body[2:10]

    def member_extents(header: Header) -> None:
        """Before there was an array class, a member of a compound had extents of its own."""
        member = struct.pack("<8sIB11x4I", b"m", 0, 2, 2, 3, 0, 0) + struct.pack("<4BI2H", 0x10, 8, 0, 0, 2, 0, 16)
        header[DATATYPE].body = struct.pack("<BHxI", 0x16, 1, 12) + member

    def times(header: Header) -> None:
        header[OLD_TIME] = Message(OLD_TIME, b"20010909014640\0\0")
        header[TIME] = Message(TIME, struct.pack("<B3xI", 1, SOME_TIME))

    file = create("old_messages.h5")
    file["permutation"] = ramp(SHAPE)
    file["times"] = ramp(SHAPE)
    file.create_dataset("shared_version_1", data=ramp(SHAPE), dtype=commit(file, "type", ">i2"))
    file["member_extents"] = ramp((2, 6), "<i2").view(np.dtype([("m", "<i2", (2, 3))]))
    patch(file, {edit.__name__: edit for edit in (permutation, shared_version_1, member_extents, times)})


def unknown_message(flags: int) -> Edit:
    return lambda header: header.update({UNKNOWN: Message(UNKNOWN, b"from the future", flags)})


@script
def unknown_messages() -> None:
    file = create("unknown_messages.h5")
    flags = {"no_flags": 0, "fail_if_writing": FAIL_IF_WRITING, "mark_if_unknown": MARK_IF_UNKNOWN}
    for name in flags:
        file[name] = ramp((3,))
    patch(file, {name: unknown_message(value) for name, value in flags.items()})
