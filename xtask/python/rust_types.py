"""Usage: rust_types FOLDER [--check]. NumPy's and h5py's forms of everyday Rust types.

It writes fixtures/rust_types, or compares the files that arrayio has written. The Rust values are in
crates/arrayio/tests/facade/rust_types/samples.rs.
"""

import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

MOMENTS = ["2024-02-29T12:30:00.000000001", "1969-12-31T23:59:59.5"]
POINTS = np.arange(12, dtype="f4").reshape(4, 3)
READING = [
    ("time", "M8[ns]"),
    ("exposure", "m8[ns]"),
    ("value", "f8"),
    ("channel", "i2"),
    ("note", "U4"),
    ("grade", "U1"),
    ("file", "U10"),
    ("range", [("f0", "f4"), ("f1", "f4")]),
    ("address", "u4"),
]

BOTH_WAYS: dict[str, NDArray[Any]] = {
    "optional_floats": np.array([1.5, np.nan, -np.inf]),
    "moments": np.array(MOMENTS, "M8[ns]"),
    "optional_moments": np.array([MOMENTS[0], "NaT"], "M8[ns]"),
    "durations": np.array([1_500_000_000, "NaT"], "m8[ns]"),
    "paths": np.array(["runs/ø.h5", ""]),
    "characters": np.array(["a", "温", ""]),
    "tuples": np.array([(1, 0.5, "one"), (2, 1.5, "two")], "i4,f8,U3"),
    "points": POINTS,
    "matrices": POINTS.reshape(2, 2, 3),
    "pairs_of_names": np.array([["a", "bc"], ["", "ø"]]),
    "readings": np.array(
        [
            (MOMENTS[0], 250_000_000, 2.5, 3, "calm", "A", "runs/1.raw", (-1, 1), 0xC0000201),
            (MOMENTS[1], 0, np.nan, -1, "", "ø", "", (0, 0), 0),
        ],
        READING,
    ),
}
ONLY_READ: dict[str, NDArray[Any]] = {
    "seconds": np.array(["2024-02-29T12:30:00", "NaT"], ">M8[s]"),
    "months": np.array(["2024-03", "1900-03"], "M8[M]"),
    "hours": np.array([36], "m8[h]"),
    "old_log": np.array([(7, MOMENTS[0])], [("id", "u1"), ("time", "M8[ns]")]),
    "fortran_points": np.asfortranarray(POINTS),
}
ONLY_WRITTEN: dict[str, NDArray[Any]] = {
    "borrowed": np.array([("Bodø", "a/b")], [("station", "U4"), ("file", "U3")]),
}


def in_hdf5(dtype: np.dtype[Any]) -> Any:
    """The type that h5py needs for these values."""
    if dtype.names:
        return np.dtype([(name, in_hdf5(dtype[name])) for name in dtype.names])
    if dtype.kind in "Mm":
        return h5py.opaque_dtype(dtype)
    return h5py.string_dtype() if dtype.kind == "U" else dtype


def write(folder: Path) -> None:
    arrays: dict[str, Any] = BOTH_WAYS | ONLY_READ
    np.savez(folder / "types.npz", **arrays)
    with h5py.File(folder / "types.h5", "w") as file:
        for name, array in arrays.items():
            file[name] = array.astype(in_hdf5(array.dtype))
        file.create_dataset("array_type", (4,), ("f4", (3,)))[...] = POINTS
        file["states"] = np.array([7, 0], h5py.enum_dtype({"idle": 0, "running": 7}, "u1"))


def compare(found: NDArray[Any], expected: NDArray[Any], name: str) -> None:
    assert found.dtype.names == expected.dtype.names, name
    if expected.dtype.names:
        for member in expected.dtype.names:
            compare(found[member], expected[member], f"{name}.{member}")
        return
    if h5py.check_string_dtype(found.dtype):
        found = np.strings.decode(found.astype("S"), "utf-8")
    np.testing.assert_array_equal(found, expected, name, strict=True)


def check(folder: Path) -> None:
    with h5py.File(folder / "types.h5", "r+") as file, np.load(folder / "types.npz") as archive:
        for name, expected in (BOTH_WAYS | ONLY_WRITTEN).items():
            compare(file[name][...], expected, f"h5py: {name}")
            compare(archive[name], expected, f"np.load: {name}.npz")
            compare(np.load(folder / f"{name}.npy"), expected, f"np.load: {name}.npy")
        for name in ["appended_to_axes", "appended_to_array_type"]:
            compare(file[name][...], POINTS, name)
        assert (file["appended_to_axes"].shape, file["appended_to_array_type"].shape) == ((4, 3), (4,))
        readings = file["readings"]
        readings[...] = readings[...][::-1]
        compare(readings[...], BOTH_WAYS["readings"][::-1], "h5py's own edit")


(check if "--check" in sys.argv else write)(Path(sys.argv[1]))
