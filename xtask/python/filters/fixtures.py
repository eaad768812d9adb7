"""Writes FOLDER/CODEC.jsonl: on each line a chunk as the reference stored it, and the CRC-32 of what it reads back."""

import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

from filters import frames, pytables
from filters.reference import (
    CHECKSUM,
    LZF,
    NBIT,
    SCALE_OFFSET,
    SHUFFLE,
    SZIP,
    VBZ,
    Array,
    Chunk,
    Filter,
    deflate,
    narrow,
    plugin,
)
from filters.samples import ZFP_MODES, ZFP_TYPES, noise, patchwork, steps, wave

Case = dict[str, Any]
Cases = Iterator[Case]


def record(name: str, chunk: Chunk, codecs: Sequence[Filter]) -> Case:
    return {"name": name, "codecs": codecs, "crc32": zlib.crc32(chunk.read()), **chunk.describe()}


def case(name: str, values: Array, *codecs: Filter, **options: Any) -> Case:
    return record(f"{name} {values.dtype.str}", Chunk.write(values, codecs, **options), codecs)


def frame(name: str, chunk: Chunk) -> Case:
    return {"name": name, "codecs": None, "crc32": zlib.crc32(frames.read(chunk)), **chunk.describe()}


def basic() -> Cases:
    for dtype in ["u1", ">i2", "<f4", "<f8"]:
        yield case("shuffle", wave([37], dtype), SHUFFLE)
        yield case("deflate", wave([5, 31], dtype), SHUFFLE, deflate(4))
    yield case("shuffle", noise([11], "V7"), SHUFFLE)
    yield case("checksum of odd length", noise([1031], "u1"), CHECKSUM)
    yield case("checksum of ones", np.full(600, 255, "u1"), CHECKSUM)
    yield case("checksum of zeros", np.zeros(6, "u1"), CHECKSUM)
    yield case("checksum first", wave([50], "<f8"), CHECKSUM, SHUFFLE, deflate(9))
    yield case("checksum last", wave([50], "<f8"), SHUFFLE, deflate(1), CHECKSUM)
    yield case("shuffle last", wave([50], "<f8"), deflate(6), SHUFFLE)
    yield case("deflate that expands, twice", noise([50], "u1"), deflate(0), deflate(6))


def lzf() -> Cases:
    yield case("patchwork", patchwork(400, "<i2"), (LZF, ()))
    yield case("long matches", steps([9000], "<i4"), SHUFFLE, (LZF, ()))
    yield case("skipped", noise([40], "<i4"), SHUFFLE, (LZF, ()))


def zstd() -> Cases:
    for level in [-5, 3, 19]:
        yield case(f"level {level}", patchwork(200, "<i2"), plugin("Zstd", clevel=level))


def lz4() -> Cases:
    for size in [0, 3, 100]:
        yield case(f"blocks of {size}", patchwork(200, "<i2"), plugin("LZ4", nbytes=size))


def bzip2() -> Cases:
    for level in [1, 9]:
        yield case(f"level {level}", patchwork(200, "<i2"), plugin("BZip2", blocksize=level))


def bitshuffle() -> Cases:
    for inner, (dtype, block) in product(["none", "lz4", "zstd"], [("u1", 0), ("<f4", 16), ("<i8", 0)]):
        yield case(f"{inner} {block}", wave([45], dtype), plugin("Bitshuffle", cname=inner, nelems=block))
    yield case("default blocks", steps([4203], "<i4"), plugin("Bitshuffle", cname="lz4"))
    yield case("no whole group", noise([5], "V3"), plugin("Bitshuffle", cname="lz4"))


def blosc() -> Cases:
    for inner, shuffle in product(["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"], range(3)):
        yield case(f"{inner} {shuffle}", steps([1024], "<i4", 90), plugin("Blosc", cname=inner, shuffle=shuffle))
    yield case("bits of a ragged block", steps([1003], "<i2"), plugin("Blosc", shuffle=2))
    yield case("too short to split", steps([100], "<f8", 30), plugin("Blosc", shuffle=1))
    yield case("several blocks", steps([40001], "<i4", 9000), plugin("Blosc", clevel=1, shuffle=1))
    far = np.concatenate([noise([100], "u1"), np.zeros(20000, "u1")] * 2)
    yield case("far matches", far, plugin("Blosc", cname="blosclz", clevel=9, shuffle=0))


def blosc2() -> Cases:
    for inner, transform in zip(["blosclz", "lz4", "lz4hc", "zlib", "zstd"], range(5), strict=True):
        for shape in [[1003], [27, 31]]:
            choice = plugin("Blosc2", cname=inner, filters=transform)
            found = case(f"{inner} {transform} {shape}", steps(shape, "<f4", 90), choice)
            yield found | {"codecs": None} if transform == hdf5plugin.Blosc2.TRUNC_PREC else found
    for shape, transform in [([2001], 3), ([9, 1, 13, 7], 1), ([33, 35], 3)]:
        choice = (plugin("Blosc2")[0], (0, 1024, 0, 0, 5, transform, 5))
        yield case(f"small blocks {transform} {shape}", steps(shape, "<i2", 50), choice)
    yield case("zeros", np.zeros((40, 40), "<f4"), plugin("Blosc2"))
    yield case("one value", np.full(2000, 0x01020300, "<i4"), plugin("Blosc2"))
    yield case("copied", noise([5, 7], "<i2"), plugin("Blosc2", clevel=0))
    yield case("after a checksum", steps([20, 20], "<i4"), CHECKSUM, plugin("Blosc2"))
    values = wave([13, 21], "<f4")
    for pipeline in frames.PIPELINES:
        yield frame(pipeline, frames.write(values, pipeline, [13, 21], [7, 10]))
    values = steps([5, 9, 11], "<i2", 40)
    values[:2] = 0
    yield frame("several chunks", frames.write(values, "shuffle", [2, 9, 8], [2, 4, 3]))


def vbz() -> Cases:
    for version, dtype, differences in product(range(2), ["i1", "<i2", "<u4"], range(2)):
        options = (version, np.dtype(dtype).itemsize, differences, 1)
        yield case(f"{options}", patchwork(101, dtype), (VBZ, options))
    yield case("without Zstandard", patchwork(101, "<i2"), (VBZ, (0, 2, 1, 0)))
    yield case("without a level", patchwork(101, "<i2"), (VBZ, (1, 2, 1)))


def lzo() -> Cases:
    """h5py cannot read these, so the checksum is that of what PyTables was given."""
    far = np.concatenate([noise([300], "u1"), *[np.zeros(17000, "u1"), noise([300], "u1")] * 2])
    for name, values, shuffle in [
        ("array", patchwork(400, "<i2"), False),
        ("table", np.rec.fromarrays([steps([200], "<i4", 7), wave([200], "<f4")]), True),
        ("far matches", far, False),
        ("skipped", noise([40], "<i4"), False),
    ]:
        stored = pytables.write(values, shuffle=shuffle).describe()
        yield {"name": name, "codecs": None, "crc32": zlib.crc32(values.tobytes()), **stored}


def szip() -> Cases:
    for coding, dtype in product(
        [h5py.h5z.SZIP_EC_OPTION_MASK, h5py.h5z.SZIP_NN_OPTION_MASK], ["u1", ">i2", "<f4", "<i8"]
    ):
        yield case(f"option {coding}", patchwork(300, dtype).reshape(6, 50), (SZIP, (coding, 8)))
    sparse = (np.arange(4000) % 1900 == 50).astype("<u2")
    yield case("zero runs", sparse, (SZIP, (h5py.h5z.SZIP_NN_OPTION_MASK, 10)))
    for size, bits in [(1, 3), (2, 12), (4, 20)]:
        values = patchwork(256, f"<u{size}") % 2**bits
        yield case(
            f"{bits} bits",
            values,
            (SZIP, (h5py.h5z.SZIP_NN_OPTION_MASK, 32)),
            datatype=narrow(values.dtype.str, bits, 0),
        )


def nbit() -> Cases:
    for dtype, precision, offset in [("u1", 3, 2), ("<i2", 16, 0), (">i4", 17, 4), ("<u4", 8, 8), ("<i8", 61, 1)]:
        yield case(
            f"{precision} at {offset}", noise([13], dtype), (NBIT, ()), datatype=narrow(dtype, precision, offset)
        )
    inner = h5py.h5t.create(h5py.h5t.COMPOUND, 4)
    inner.insert(b"a", 1, narrow(">u2", 9, 3))
    outer = h5py.h5t.create(h5py.h5t.COMPOUND, 24)
    outer.insert(b"numbers", 0, h5py.h5t.array_create(narrow("<i2", 5, 7), (3,)))
    outer.insert(b"text", 7, h5py.h5t.py_create("S3"))
    outer.insert(b"record", 10, inner)
    outer.insert(b"records", 16, h5py.h5t.array_create(inner, (2,)))
    yield case("nested", noise([5], "V24"), (NBIT, ()), datatype=outer) | {"codecs": None}


def scale_offset() -> Cases:
    least, decimals = (SCALE_OFFSET, (2, 0)), (SCALE_OFFSET, (0, 2))
    for dtype in ["i1", "u1", ">i2", "<u4", "<i8", ">u8"]:
        values = wave([21], dtype) - np.array(70 * ("i" in dtype), dtype)
        yield case("with a fill value", values.astype(dtype), least, fill=values[3])
    for dtype in ["<f4", ">f4", "<f8", ">f8"]:
        values = (wave([21], "f8") / 7 - 9).astype(dtype)
        yield case("two decimals", values, decimals, fill=values[3])
    yield case("hundreds", wave([21], "<f8", 1e5), (SCALE_OFFSET, (0, 2**32 - 2)))
    yield case("constant", np.full(9, -7, "<i4"), least)
    yield case("full range", np.array([-(2**15), 1, 2**15 - 1], ">i2"), least)
    yield case("sixty bits", noise([9], "<u8") >> 4, least)
    yield case("all bits by choice", wave([9], ">i2"), (SCALE_OFFSET, (2, 16)))


def zfp() -> Cases:
    """These also hold the numbers that were written, since the loss must be the same as H5Z-ZFP's."""
    shapes = [[23], [1, 6, 1, 7], [3, 4, 5], [2, 3, 2, 5]]
    for (index, (mode, codec)), (shift, kind) in product(enumerate(ZFP_MODES.items()), enumerate(ZFP_TYPES)):
        for order, turn in [("<", 0), ("<", 1), (">", 2)]:
            values = wave(shapes[(index + shift + turn) % 4], order + kind, 1e3 if "f" in kind else 1e8)
            chunk = Chunk.write(values, [codec]) if order == "<" else Chunk.write_big_endian_zfp(values, codec)
            yield record(f"{mode} {values.dtype.str} {values.shape}", chunk, [codec]) | {
                "source": values.tobytes().hex()
            }
    yield case("unsigned", wave([9], "<u4"), ZFP_MODES["reversible"]) | {"codecs": None}
    misread = case("big-endian numbers from a little-endian machine", wave([9], ">f8"), ZFP_MODES["reversible"])
    yield misread | {"codecs": None}
    yield case("expanding before deflate", wave([5, 5, 5], "<f4"), plugin("Zfp", rate=64), deflate(4))


if __name__ == "__main__":
    for cases in [basic, lzf, zstd, lz4, bzip2, bitshuffle, blosc, blosc2, vbz, lzo, szip, nbit, scale_offset, zfp]:
        lines = (json.dumps(line, separators=(",", ":")) + "\n" for line in cases())
        Path(sys.argv[1], f"{cases.__name__}.jsonl").write_text("".join(lines))
