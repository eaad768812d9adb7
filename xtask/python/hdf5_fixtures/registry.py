"""The list of fixtures. Each is a function that writes the file of its own name into the working folder."""

from collections.abc import Callable
from typing import Any

import h5py
from h5py import h5f, h5p

import libhdf5

Fill = Callable[[Any], None]
Write = Callable[[], None]
FORMATS = {
    "earliest": h5f.LIBVER_EARLIEST,
    "1.8": h5f.LIBVER_V18,
    "1.10": h5f.LIBVER_V110,
    "1.12": h5f.LIBVER_V112,
    "2.0": h5f.LIBVER_V200,
}
FIXTURES: list[Write] = []


def create(name: str, version: str = "earliest", **settings: Any) -> Any:
    """A new file without timestamps, with the file creation properties `settings`."""
    creation, access = libhdf5.properties(h5p.FILE_CREATE, **settings), h5p.create(h5p.FILE_ACCESS)
    access.set_libver_bounds(FORMATS[version], h5f.LIBVER_LATEST)
    return h5py.File(h5f.create(name.encode(), fcpl=creation, fapl=access))


def script(write: Write) -> Write:
    """Registers a function that makes its files by itself."""
    FIXTURES.append(write)
    return write


def fixture(*versions: str, **settings: Any) -> Callable[[Fill], Fill]:
    """Registers a function NAME that fills NAME.h5, or NAME_VERSION.h5 for each of several format versions."""

    def register(fill: Fill) -> Fill:
        @script
        def write() -> None:
            for version in versions or ["earliest"]:
                suffix = f"_{version.replace('.', '_')}" if len(versions) > 1 else ""
                with create(f"{fill.__name__}{suffix}.h5", version, **settings) as file:
                    fill(file)

        return fill

    return register
