"""Single chunks on their way through libhdf5's filters, in files that exist only in memory."""

import ctypes
import io
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import h5py
import hdf5plugin
import numpy as np
import vbz_h5py_plugin
from numpy.typing import NDArray

import libhdf5

Array = NDArray[Any]
# A filter's id, with h5py's `compression_opts` or with the client values in a file.
Filter = tuple[int, Sequence[int]]

vbz_h5py_plugin.register_plugin()

FLETCHER32, SZIP, NBIT, SCALE_OFFSET, LZO, LZF, VBZ = 3, 4, 5, 6, 305, 32000, 32020
SHUFFLE: Filter = (2, ())
CHECKSUM: Filter = (FLETCHER32, ())


def deflate(level: int) -> Filter:
    return 1, (level,)


def plugin(name: str, **settings: Any) -> Filter:
    choice = getattr(hdf5plugin, name)(**settings)
    return choice.filter_id, [value % 2**32 for value in choice.filter_options]


def filters_of(dataset: Any) -> list[Filter]:
    plist = dataset.get_create_plist()
    return [client_values(plist, index) for index in range(plist.get_nfilters())]


def client_values(plist: Any, index: int) -> Filter:
    """h5py's own call stops at 16 values."""
    values, count, flags = (ctypes.c_uint * 256)(), ctypes.c_size_t(256), ctypes.c_uint()
    number = libhdf5.call("H5Pget_filter2", plist, index, ctypes.byref(flags), ctypes.byref(count), values, 0, 0, 0)
    return number, values[: count.value]


def spelling(datatype: Any) -> str:
    """NumPy's name for a number, and an opaque type for anything else."""
    size = datatype.get_size()
    if datatype.get_class() in (h5py.h5t.INTEGER, h5py.h5t.FLOAT) and size in (1, 2, 4, 8):
        order = ">" if datatype.get_order() == h5py.h5t.ORDER_BE else "<"
        kind = "f" if datatype.get_class() == h5py.h5t.FLOAT else "i" if datatype.get_sign() else "u"
        return f"{order}{kind}{size}"
    return f"|V{size}"


def type_details(datatype: Any, plist: Any) -> dict[str, Any]:
    """What some filters need beside NumPy's name: the significant bits of an integer, and the fill value."""
    details: dict[str, Any] = {}
    if datatype.get_class() == h5py.h5t.INTEGER and datatype.get_precision() < 8 * datatype.get_size():
        details["bits"] = [datatype.get_precision(), datatype.get_offset()]
    if plist.fill_value_defined() == h5py.h5d.FILL_VALUE_USER_DEFINED and "V" not in spelling(datatype):
        fill = ctypes.create_string_buffer(datatype.get_size())
        libhdf5.call("H5Pget_fill_value", plist, datatype, fill)
        details["fill"] = fill.raw.hex()
    return details


def read_unconverted(dataset: Any) -> Array:
    values = np.zeros(dataset.shape, f"V{dataset.get_type().get_size()}")
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values, mtype=dataset.get_type())
    return values


@dataclass
class Chunk:
    """A file whose one dataset has one chunk."""

    image: bytes
    shape: tuple[int, ...]

    @staticmethod
    def write(values: Array, codecs: Sequence[Filter], datatype: Any = None, fill: Any = None) -> "Chunk":
        """`values` are taken for `datatype` without conversion. The dataset can grow along its first axis."""
        datatype = datatype or h5py.h5t.py_create(values.dtype)
        plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        plist.set_chunk(values.shape)
        if fill is not None:
            plist.set_fill_value(np.array(fill, values.dtype))
        for number, options in codecs:
            if number == SZIP:
                plist.set_szip(*options)
            else:
                plist.set_filter(number, int(number != FLETCHER32), tuple(options))
        image = io.BytesIO()
        with h5py.File(image, "w", libver="earliest") as file:
            space = h5py.h5s.create_simple(values.shape, (h5py.h5s.UNLIMITED, *values.shape[1:]))
            dataset = h5py.h5d.create(file.id, b"data", datatype, space, plist)
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.ascontiguousarray(values), mtype=datatype)
        return Chunk(image.getvalue(), values.shape)

    @staticmethod
    def write_big_endian_zfp(values: Array, codec: Filter) -> "Chunk":
        """As H5Z-ZFP does on a big-endian machine: the stream is the same, and the header's words are swapped."""
        little = Chunk.write(values.astype(values.dtype.newbyteorder("<")), [codec]).describe()
        big = Chunk.write(values.astype(values.dtype.newbyteorder(">")), [codec])
        big = big.with_stored(bytes.fromhex(little["stored"]), 0)
        header = little["filters"][0][1][1:]
        before, after = (struct.pack(f"{order}{len(header)}I", *header) for order in "<>")
        assert big.image.count(before) == 1
        return Chunk(big.image.replace(before, after), big.shape)

    def with_stored(self, stored: bytes, mask: int) -> "Chunk":
        image = io.BytesIO(self.image)
        with h5py.File(image, "r+") as file:
            dataset, origin = file["data"].id, (0,) * len(self.shape)
            # libhdf5 keeps the old mask unless the chunk's size changes.
            dataset.write_direct_chunk(origin, stored + b"\0", mask)
            dataset.write_direct_chunk(origin, stored + b"\0\0", mask)
            dataset.write_direct_chunk(origin, stored, mask)
        return Chunk(image.getvalue(), self.shape)

    def appended_to(self) -> "Chunk":
        """After libhdf5 has rewritten the chunk with its last row as it was, and added a copy of the whole."""
        image = io.BytesIO(self.image)
        with h5py.File(image, "r+") as file:
            dataset, rows = file["data"].id, self.shape[0]
            values = read_unconverted(dataset)
            dataset.set_extent((2 * rows, *self.shape[1:]))
            added, space = np.concatenate([values[-1:], values]), dataset.get_space()
            space.select_hyperslab((rows - 1, *[0] * (values.ndim - 1)), added.shape)
            dataset.write(h5py.h5s.create_simple(added.shape), space, added, mtype=dataset.get_type())
        return Chunk(image.getvalue(), self.shape)

    def describe(self) -> dict[str, Any]:
        with h5py.File(io.BytesIO(self.image)) as file:
            return describe(file["data"].id, (0,) * len(self.shape))

    def read(self) -> bytes:
        with h5py.File(io.BytesIO(self.image)) as file:
            return read_unconverted(file["data"].id).tobytes()


def narrow(dtype: str, precision: int, offset: int) -> Any:
    datatype = h5py.h5t.py_create(dtype).copy()
    datatype.set_precision(precision)
    datatype.set_offset(offset)
    return datatype


def describe(dataset: Any, origin: tuple[int, ...]) -> dict[str, Any]:
    """All that h5-filters needs to decode one chunk."""
    mask, stored = dataset.read_direct_chunk(origin)
    return {
        "dtype": spelling(dataset.get_type()),
        "shape": dataset.get_create_plist().get_chunk(),
        **type_details(dataset.get_type(), dataset.get_create_plist()),
        "filters": filters_of(dataset),
        "mask": mask,
        "stored": stored.hex(),
    }
