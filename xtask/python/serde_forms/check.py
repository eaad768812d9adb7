"""Reads what `xtask/src/check/serde_forms.rs` has saved, the way a user would, and compares it with these values."""

import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np

MARKS = "__serde__"

# The fields of structs, which HDF5 has as attributes.
FIELDS: dict[str, Any] = {
    "step": np.uint64(7),
    "rate": np.float32(0.5),
    "is_done": np.True_,
    "title": "Tromsø",
    "letter": "x",
    "nothing": None,
    "something": np.int8(-1),
    "small_128": np.int64(-5),
    "large_128": str(2**100),
    "unit_variant": "Off",
    "struct_variant/Window/width": np.uint32(3),
    "newtype_variant/Level": np.uint8(2),
    "tagged/type": "Dropout",
    "tagged/rate": np.float64(0.25),
    "flattened": np.int16(4),
    "layers/0/name": "dense",
}
POINT = [("x", "f4"), ("y", "f4")]
OPTION = [("is_some", "?"), ("value", "f8")]
ROW = [("step", "u4"), ("station", "O"), ("position", "f4", 2), ("at", POINT), ("loss", OPTION), ("tags", "O", 2)]
DATASETS: dict[str, Any] = {
    "numbers": np.array([1.5, 2.5], "f4"),
    "bulk": np.array([1, 2, 3], "i2"),
    "flags": np.array([True, False]),
    "halves": np.array([1.5, -2], "f2"),
    "names": np.array(["a", "", "ø"], "O"),
    "with_nul": np.frombuffer(b"a\0", "u1"),
    "bytes": np.frombuffer(b"abc", "u1"),
    "rectangular": np.arange(12, dtype="u2").reshape(2, 2, 3),
    "own_array": np.arange(6.0).reshape(2, 3),
    "ndarray": np.arange(6, dtype="i4").reshape(2, 3).T,
    "empty": np.array([]),
    "ragged/0": np.array([1], "u1"),
    "ragged/1": np.array([2, 3], "u1"),
    "gaps": np.array([(True, 0.5), (False, 0)], OPTION),
    "table": np.array(
        [(1, "north", (1, 2), (3, 4), (False, 0), ("a", "b")), (2, "sør", (5, 6), (7, 8), (True, 0.5), ("c", ""))], ROW
    ),
    "pairs": np.array([("a", 1), ("b", 2)], [("0", "O"), ("1", "u1")]),
    "tuple/0": "a",
    "tuple/1": np.float64(0.5),
    "layers/0/weights": np.array([1.0], "f4"),
    "by_name/a%2Fb": np.int32(1),
    "by_name/%_": np.int32(2),
    "by_name/50%": np.int32(3),
    "by_number/10": np.array([1, 2], "u1"),
    "by_pair/[1,true]": "yes",
}


def plain(value: Any) -> Any:
    """Python's own values, with `str` for the bytes that h5py gives for strings in datasets."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value


def spell(dtype: np.dtype[Any]) -> Any:
    if dtype.fields:
        return [(name, spell(field[0])) for name, field in dtype.fields.items()]
    if dtype.subdtype:
        return spell(dtype.base), dtype.shape
    return "text" if dtype.kind in "OSU" else dtype.str


def describe(value: Any) -> Any:
    if value is None or isinstance(value, h5py.Empty):
        return None
    return spell(np.asarray(value).dtype), np.shape(value), plain(value)


def compare(what: str, found: dict[str, Any], expected: dict[str, Any]) -> None:
    for name in found.keys() | expected.keys():
        ours, theirs = (describe(values[name]) if name in values else "missing" for values in (found, expected))
        if ours != theirs:
            sys.exit(f"{what}: {name} is {ours}, not {theirs}")


def check_hdf5(path: Path) -> None:
    with h5py.File(path) as file:
        objects = {"": file}
        file.visititems(objects.__setitem__)
        attributes = {
            f"{at}/{name}".lstrip("/"): item.attrs[name] for at, item in objects.items() for name in item.attrs
        }
        compare(path.name, {name: value for name, value in attributes.items() if MARKS not in name}, FIELDS)
        datasets = {name: item[()] for name, item in objects.items() if isinstance(item, h5py.Dataset)}
        compare(path.name, datasets, DATASETS)
        assert list(file["by_name"]) == ["%_", "50%", "a%2Fb"] and len(file["empty_map"]) == 0
        assert file["ragged"].attrs[MARKS] == "list"


def check_archive(path: Path) -> None:
    with np.load(path) as archive:
        placeholders = {"nothing": np.array([]), "empty_map": np.array([])}
        compare(path.name, {name: archive[name] for name in archive if name != MARKS}, FIELDS | DATASETS | placeholders)
        assert dict(archive[MARKS].tolist())["nothing"] == "none"


folder = Path(sys.argv[1])
for stem in "plain", "compressed":
    check_hdf5(folder / f"{stem}.h5")
    check_archive(folder / f"{stem}.npz")
print(f"h5py and NumPy read {len(FIELDS) + len(DATASETS)} values as expected, plain and compressed")
