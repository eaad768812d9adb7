"""Calls that reach each of the extension's `unsafe` modules: `extension_memory.calls FOLDER`.

Each result is compared with what was written, so valgrind also reports any byte of it that was never set.
"""

import contextlib
import io
import sys
from pathlib import Path
from typing import IO, Any

import numpy as np

import arrayio
from arrayio import h5

KIB = 1 << 10
MIB = 1 << 20


def check(found: Any, expected: Any) -> None:
    assert np.array_equal(found, expected), (found, expected)


def recycle_results(folder: Path) -> None:
    """The sizes are those of slots, of small spares, and of the one large spare."""
    values = np.resize(np.arange(251, dtype="u1"), 33 * MIB)
    with h5.File(folder / "bytes.h5", "w") as file:
        file["values"] = values
    with h5.File(folder / "bytes.h5") as file:
        dataset = file["values"]
        for size in [KIB, 200 * KIB, 190 * KIB, 300 * KIB, 5 * MIB, 33 * MIB, 32 * MIB, 200 * KIB]:
            check(dataset[:size], values[:size])
        for _ in range(2):
            collected = [dataset[start : start + 100 * KIB] for start in range(50)]
            # NumPy moves a result that changes its size, whether that is on the heap or in a slot.
            for start, size in [(0, MIB), (48, 10), (49, MIB)]:
                collected[start].resize(size, refcheck=False)
            for start, result in enumerate(collected):
                check(result[: 100 * KIB], values[start:][: min(result.size, 100 * KIB)])


def lend_arrays(folder: Path) -> None:
    grid = np.arange(6000.0).reshape(60, 100)
    records = np.zeros(500, np.dtype([("flag", "u1"), ("value", "f8")], align=True))
    records["value"] = np.arange(500)
    ragged = [np.arange(length) for length in range(4)]
    with h5.File(folder / "arrays.h5", "w") as file:
        file.create_dataset("grid", data=grid.T, chunks=(16, 16), compression="gzip")
        file["records"] = records
        file["empty"] = grid[:0]
        sequences = file.create_dataset("ragged", (4,), h5.vlen_dtype("i8"))
        for index, row in enumerate(ragged):
            sequences[index] = row
    with h5.File(folder / "arrays.h5") as file:
        into = np.empty((100, 60))
        file["grid"].read_direct(into)
        check(into, grid.T)
        check(list(file["grid"]), grid.T)
        check(file["grid"][3, 4], grid[4, 3])
        check(file["empty"][...], grid[:0])
        check(file["records"]["value"], records["value"])
        assert file["records"][...].tobytes() == records.tobytes()
        check(np.concatenate(file["ragged"][...]), np.concatenate(ragged))


def make_strings(folder: Path) -> None:
    """A `StringDType` stores short, medium and long strings in different ways."""
    texts = ["", "Tromsø", "x" * 16, "é" * 300] * 20
    with h5.File(folder / "strings.h5", "w") as file:
        file["texts"] = texts
        file["no_text"] = [b"fine" * 10, b"\xff"]
    with h5.File(folder / "strings.h5") as file:
        check(file["texts"][...], [text.encode() for text in texts])
        check(file["texts"].asstr()[...], texts)
        check(file["texts"].astype("T")[...], texts)
        check(file["no_text"].asstr("latin-1")[1], "ÿ")
        # These stop when a part of the result is made.
        for strings in [file["no_text"].asstr(), file["no_text"].astype("T")]:
            with contextlib.suppress(UnicodeDecodeError):
                raise AssertionError(strings[...])


class OwnBuffer(io.BytesIO):
    """Unlike Python's own classes, a subclass is not lent the library's memory."""


def use_file_objects(folder: Path) -> None:
    values = np.arange(5 * MIB // 8)
    with (folder / "object.h5").open("w+b") as on_disk:
        streams: list[IO[bytes]] = [io.BytesIO(), OwnBuffer(), on_disk]
        for stream in streams:
            with h5.File(stream, "w") as file:
                file["values"] = values
            with h5.File(stream) as file:
                check(file["values"][...], values)
            stream.seek(0)
            arrayio.save(stream, values[:1000])
            stream.seek(0)
            check(arrayio.load(stream), values[:1000])


for calls in [recycle_results, lend_arrays, make_strings, use_file_objects]:
    calls(Path(sys.argv[1]))
