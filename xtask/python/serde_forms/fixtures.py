"""Writes fixtures/serde: trees as a Python user would save them. `crates/arrayio-serde/tests` has their values."""

import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np

SETTINGS: dict[str, Any] = {
    "title": "Tromsø",
    "seed": 42,
    "rate": 0.001,
    "is_done": True,
    "mode": "Train",
    "tags": ["a", "bc"],
}
ROW = [("step", "<i4"), ("unused", "<f8"), ("position", "<f4", 2), ("station", "S8")]
DAYS = np.array(["1970-01-01", "1971-01-01"], "M8[D]")
ARRAYS: dict[str, Any] = {
    "model/weights": np.asfortranarray(np.arange(6.0).reshape(2, 3)),
    "model/big_endian": np.array([[1], [200]], ">i4"),
    "model/halves": np.array([0.5, -1.5], "f2"),
    "model/points": np.arange(4).reshape(2, 2),
    "model/empty": np.array([]),
    "log": np.array([(1, 0.1, (0.5, 1.5), "north"), (2, 0.2, (2.5, 3.5), "south")], ROW),
    **{f"runs/{length}": np.arange(length) for length in range(11)},
    "by_year/2023": 0.5,
    "by_year/2024": 0.25,
    "phases": np.array([1 + 2j, -0.5j]),
    "large": str(2**100),
}


def add_extras(group: h5py.Group) -> None:
    """What only HDF5 can hold. A struct that does not name this group has to pass over all of it."""
    group.create_dataset("measured", data=[270, 280], compression="gzip").attrs.update(units=b"K", scale=[0.5])
    group.create_dataset("modes", data=[7, 3], dtype=h5py.enum_dtype({"Train": 3, "Test": 7}, "u1"))
    ragged = group.create_dataset("ragged", (3,), h5py.vlen_dtype("i2"))
    ragged[0], ragged[2] = [1], [2, 3]
    group["opaque"] = np.void(b"\x00\xff")
    group["long_half"] = np.longdouble(1) / 2
    group["long_third"] = np.longdouble(1) / 3
    group["reference"] = group.ref
    group["linked"] = h5py.SoftLink("/runs/2")
    group["dangling"] = h5py.SoftLink("/nowhere")
    group["cycle"] = group


def main(folder: Path) -> None:
    with h5py.File(folder / "experiment.h5", "w") as file:
        file.attrs.update(SETTINGS, note=h5py.Empty("f4"))
        file.update(ARRAYS, days=DAYS.astype(h5py.opaque_dtype(DAYS.dtype)))
        file["runs"].attrs["comment"] = "This describes the list, and is no item of it."
        add_extras(file.create_group("extras"))
    np.savez_compressed(folder / "experiment.npz", **ARRAYS | SETTINGS, days=DAYS)
    np.savez(folder / "positional.npz", [1, 2], 0.5)


main(Path(sys.argv[1]))
