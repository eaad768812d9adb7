"""Every class and version of datatype but references."""

from typing import Any

import h5py
import numpy as np
from h5py import h5t

import libhdf5

from .build import ramp, typed
from .registry import fixture

REALS = [0.0, 1.0, -2.5, 0.125, 96.0]
SPECIAL_REALS = [*REALS, -0.0, np.inf, -np.inf, np.nan]
ORDERS = {"le": "<", "be": ">"}


def narrowed(base: Any, precision: int, offset: int, size: int | None = None) -> Any:
    """An integer or bitfield type whose unused bits are ones, so that a reader has to mask them."""
    result = base.copy()
    if size:
        result.set_size(size)
    libhdf5.call("H5Tset_precision", result, precision)
    libhdf5.call("H5Tset_offset", result, offset)
    libhdf5.call("H5Tset_pad", result, h5t.PAD_ONE, h5t.PAD_ONE)
    return result


@fixture()
def integers(file: Any) -> None:
    for code in "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8":
        limits = np.iinfo(code)
        for name, order in ORDERS.items():
            file[f"{code}_{name}"] = np.array([limits.min, 0, 1, 100, limits.max], order + code)


@fixture()
def integers_of_any_precision(file: Any) -> None:
    typed(file, "signed_12_at_3", narrowed(h5t.STD_I16LE, 12, 3), [-2048, -1, 0, 5, 2047])
    typed(file, "unsigned_17_at_9_be", narrowed(h5t.STD_U32BE, 17, 9), [0, 1, 70000, 131071])
    typed(file, "one_bit", narrowed(h5t.STD_U8LE, 1, 6), [0, 1, 1])
    typed(file, "three_bytes_be", narrowed(h5t.STD_I32BE, 24, 0, size=3), [-(2**23), -2, 2**23 - 1])
    typed(file, "sixteen_bytes", narrowed(h5t.STD_I64LE, 128, 0, size=16), [-(2**63), -1, 2**63 - 1])


def float_layout(size: int, exponent: int, mantissa: int, offset: int = 0) -> Any:
    """A little-endian float in IEEE's manner, with fields of the given numbers of bits."""
    result = h5t.IEEE_F64LE.copy()
    result.set_size(16)
    result.set_precision(128)
    result.set_fields(offset + exponent + mantissa, offset + mantissa, exponent, offset, mantissa)
    result.set_offset(offset)
    result.set_precision(1 + exponent + mantissa)
    result.set_size(size)
    result.set_ebias(2 ** (exponent - 1) - 1)
    return result


@fixture()
def floats(file: Any) -> None:
    for code in "f2", "f4", "f8":
        limits = np.finfo(code)
        for name, order in ORDERS.items():
            file[f"{code}_{name}"] = np.array([*SPECIAL_REALS, limits.smallest_subnormal, limits.max], order + code)


@fixture("1.8")
def floats_of_any_layout(file: Any) -> None:
    extended = float_layout(16, 15, 64)
    extended.set_norm(h5t.NORM_NONE)
    layouts = {"x87_extended": extended, "quadruple": float_layout(16, 15, 112), "at_5": float_layout(4, 7, 16, 5)}
    for name in "BFLOAT16LE", "BFLOAT16BE", "F8E4M3", "F8E5M2":
        layouts[name.lower()] = libhdf5.predefined_type(f"FLOAT_{name}")
    for name, layout in layouts.items():
        typed(file, name, layout, REALS if name == "x87_extended" else SPECIAL_REALS)
    # libhdf5 2.0 reads VAX floats but misorders their bytes when it converts to them. Their bits are those of
    # IEEE's 4x, in little-endian words with the most significant word first.
    for name, code in ("VAX_F32", ">f4"), ("VAX_F64", ">f8"):
        stored, words = libhdf5.predefined_type(name), (4 * np.array(REALS)).astype(code).view(">u2")
        typed(file, name.lower(), stored, words.astype("<u2").view(f"V{stored.get_size()}"), stored)


@fixture("2.0")
def complex_numbers(file: Any) -> None:
    values = np.array([1 + 2j, -0.5j, 1024 - 3j])
    file["compound_f4"] = values.astype("<c8")
    file["compound_f8_be"] = values.astype(">c16")
    for name in "F16LE", "F32LE", "F64BE":
        stored = libhdf5.predefined_type(f"COMPLEX_IEEE_{name}")
        typed(file, f"class_{name.lower()}", stored, values, h5t.COMPLEX_IEEE_F64LE)


@fixture()
def strings(file: Any) -> None:
    paddings = {
        "null_terminated": (h5t.STR_NULLTERM, [b"", b"ab\0junk", b"exactly8", b" a "]),
        "null_padded": (h5t.STR_NULLPAD, [b"", b"in\0side", b"exactly8", b" a "]),
        "space_padded": (h5t.STR_SPACEPAD, [b" " * 8, b" lead   ", b"exactly8"]),
    }
    for name, (padding, values) in paddings.items():
        stored = h5t.C_S1.copy()
        stored.set_size(8)
        stored.set_strpad(padding)
        typed(file, name, stored, np.array(values, "S8"), stored)
    file["fixed_utf8"] = np.array(["größe".encode(), "温度".encode()], h5py.string_dtype(length=7))
    file["variable_utf8"] = ["größe", "", "温度 🌡"]
    file["variable_ascii"] = np.array([b"plain", b"not UTF-8: \xe9"], h5py.string_dtype("ascii"))
    file.create_dataset("variable_unwritten", (3,), h5py.string_dtype())[1] = "only this"


@fixture()
def global_heaps(file: Any) -> None:
    """Several collections, one larger than the usual 4 KiB, and objects that were replaced."""
    texts = file.create_dataset("texts", data=[f"{index} ".ljust(150, "x") for index in range(40)])
    texts[3], texts[30] = "replaced", "y" * 5000


@fixture()
def bitfields_opaque_and_time(file: Any) -> None:
    for name, stored in ("bits_8", h5t.STD_B8LE), ("bits_32_be", h5t.STD_B32BE):
        typed(file, name, stored, np.array([0, 0x81, 0xFF], "<u8"), h5t.STD_B64LE)
    typed(file, "bits_10_at_2", narrowed(h5t.STD_B16LE, 10, 2), np.array([0, 0x201], "<u8"), h5t.STD_B64LE)
    tagged = h5t.create(h5t.OPAQUE, 3)
    tagged.set_tag(b"three raw bytes")
    typed(file, "opaque_tagged", tagged, np.array([b"\x00\x01\x02", b"\xff\xfe\xfd"], "V3"), tagged)
    file["opaque"] = np.void(b"\xde\xad\xbe\xef\x00")
    for name, stored, code in ("time_32", h5t.UNIX_D32LE, "<i4"), ("time_64_be", h5t.UNIX_D64BE, ">i8"):
        typed(file, name, stored, np.array([0, 1_700_000_000, -86400], code), stored)


@fixture("earliest", "1.8")
def enums(file: Any) -> None:
    file["bool"] = [True, False, True]
    file["colour"] = np.array([2, 0, 1, 9], h5py.enum_dtype({"RED": 0, "GREEN": 1, "BLUE": 2}, "u1"))
    file["signed_be"] = np.array([-300, 70000], h5py.enum_dtype({"LOW": -300, "A_LONGER_NAME": 70000}, ">i4"))


def sequences_of(dtype: Any, rows: list[Any]) -> Any:
    result = np.empty(len(rows), h5py.vlen_dtype(np.dtype(dtype)))
    result[:] = [np.array(row, dtype) for row in rows]
    return result


@fixture("earliest", "1.8")
def arrays_and_sequences(file: Any) -> None:
    matrix = h5t.array_create(h5t.STD_I16BE, (2, 3))
    typed(file, "array", matrix, ramp((4, 2, 3), ">i2"), matrix)
    nested = h5t.array_create(h5t.array_create(h5t.IEEE_F32LE, (3,)), (2,))
    typed(file, "array_of_arrays", nested, ramp((2, 2, 3), "<f4"), nested)
    file.create_dataset("array_of_strings", (1,), (h5py.string_dtype(), (2,)))[0] = np.array(["a", "bc"], object)
    rows = sequences_of("<i4", [[1, 2, 3], [], [-4]])
    file["sequences"] = rows
    typed(file, "sequences_be", h5t.vlen_create(h5t.STD_I16BE), rows)
    file["sequences_of_records"] = sequences_of([("a", "u1"), ("b", "<f4")], [[(1, 0.5), (2, 1.5)], [(3, 2.5)]])


@fixture("earliest", "1.8", "2.0")
def compounds(file: Any) -> None:
    file["flat"] = np.array([(1, 0.5, b"ab"), (-2, 1e10, b"cde")], [("id", ">i2"), ("value", "<f8"), ("tag", "S3")])
    scattered = np.zeros(
        2, {"names": ["last", "first"], "formats": ["<u2", ">f4"], "offsets": [290, 2], "itemsize": 300}
    )
    scattered["last"], scattered["first"] = [1, 2], [0.25, -8]
    file["out_of_order_with_gaps"] = scattered
    inner = [("position", "<f4", (2,)), ("state", [("on", "?"), ("level", "u1")])]
    file["nested"] = np.array([(7, ([1, 2], (True, 3))), (8, ([4, 5], (False, 6)))], [("id", "<i8"), ("inner", inner)])
    variable = [("before", "u1"), ("name", h5py.string_dtype()), ("samples", h5py.vlen_dtype("<i2")), ("after", "<f4")]
    file["variable"] = np.array([(1, "größe", ramp((3,), "<i2"), 0.5), (2, "b", ramp((1,), "<i2"), 1.5)], variable)
