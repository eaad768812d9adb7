"""The files that are edited, and the edits in h5py."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5s, h5t


def save_input(path: Path, objects: int = 0, chunks: int = 1) -> None:
    """A group `settings` with one attribute and a dataset `data`, beside further `objects` in the root."""
    with h5py.File(path, "w") as file:
        file.create_group("settings").attrs["revision"] = 1
        file.create_dataset("data", data=np.arange(4 * chunks, dtype="<f4"), chunks=(4,))
        scalar = h5s.create(h5s.SCALAR)
        for number in range(objects):
            h5d.create(file.id, f"object{number}".encode(), h5t.IEEE_F32LE, scalar)


def set_attribute(file: Any, _: int) -> None:
    file["settings"].attrs["revision"] = 2


def add_and_remove(file: Any, scale: int) -> None:
    names, values = [f"added{number}" for number in range(10_000 * scale)], np.arange(16, dtype="<f4")
    for name in names:
        file[name] = values
    file.flush()
    for name in names[1:]:
        del file[name]


def replace(file: Any, scale: int) -> None:
    for number in range(2000 * scale):
        del file["data"]
        file["data"] = np.full(4096, number, "<f4")
        file.flush()


EDITS: dict[str, Callable[[Any, int], None]] = {
    "h5-edit-attribute": set_attribute,
    "h5-edit-add-remove": add_and_remove,
    "h5-edit-replace": replace,
}


def edit(operation: str, path: Path, scale: int) -> None:
    with h5py.File(path, "r+") as file:
        EDITS[operation](file, scale)


# The elements that each overwrite replaces, in a contiguous dataset of 1 GiB.
LARGE_LENGTH = 1 << 28
OVERWRITES = {
    "h5-edit-overwrite-small": range(100_000_000, 100_001_000),
    "h5-edit-overwrite-whole": range(LARGE_LENGTH),
}


def prepare_overwrite(operation: str, path: Path) -> Callable[[], None]:
    part = OVERWRITES[operation]
    values = np.full(len(part), 2, "<f4")

    def overwrite() -> None:
        with h5py.File(path, "r+") as file:
            file["data"][part.start : part.stop] = values

    return overwrite


def summary(path: Path) -> list[Any]:
    """What any of the edits can have changed."""
    with h5py.File(path) as file:
        arrays = [file[name][:4096] for name in ("data", "added0") if name in file]
        return [str(len(file)), str(file["settings"].attrs["revision"]), *arrays]
