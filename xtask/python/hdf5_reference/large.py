"""Files that are too large to describe in full."""

from pathlib import Path

import h5py


def probe(path: Path, name: str) -> dict[str, int]:
    """The length and last element of a dataset, or of a group whose members are named by their numbers."""
    with h5py.File(path) as file:
        data = file[name]
        last = data[-1] if isinstance(data, h5py.Dataset) else data[str(len(data) - 1)][()]
        return {"length": len(data), "last": int(last)}
