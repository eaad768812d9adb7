"""What the reference libraries read in a file, in the JSON Lines of `arrayio dump --json`."""

import json
from pathlib import Path

from . import hdf5_file, numpy_file
from .values import Entry

MAX_VALUES = 100


def describe(path: Path, max_values: int | None = MAX_VALUES) -> list[Entry]:
    """One entry for each name in an .npy, .npz or HDF5 file."""
    reader = numpy_file.describe if path.suffix in (".npy", ".npz") else hdf5_file.describe
    return reader(path, max_values)


def write_beside(path: Path) -> None:
    """Writes the expected values of the fixture FILE to FILE.jsonl."""
    lines = (json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + "\n" for entry in describe(path))
    path.with_name(f"{path.name}.jsonl").write_text("".join(lines), encoding="utf-8")
