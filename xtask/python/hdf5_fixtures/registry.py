"""The list of fixtures. Each is a function that writes the file of its own name into the working folder."""

from collections.abc import Callable
from typing import Any

import h5py
from h5py import h5f, h5p

Fill = Callable[[Any], None]
FORMATS = {
    "earliest": h5f.LIBVER_EARLIEST,
    "1.8": h5f.LIBVER_V18,
    "1.10": h5f.LIBVER_V110,
    "1.12": h5f.LIBVER_V112,
    "2.0": h5f.LIBVER_V200,
}
FIXTURES: list[Callable[[], None]] = []


def create(name: str, version: str = "earliest", **settings: tuple[Any, ...]) -> Any:
    """A new file without timestamps. Each of `settings` holds the arguments of a file creation property."""
    creation, access = h5p.create(h5p.FILE_CREATE), h5p.create(h5p.FILE_ACCESS)
    creation.set_obj_track_times(False)
    for setting, arguments in settings.items():
        getattr(creation, f"set_{setting}")(*arguments)
    access.set_libver_bounds(FORMATS[version], h5f.LIBVER_LATEST)
    return h5py.File(h5f.create(name.encode(), fcpl=creation, fapl=access))


def fixture(version: str = "earliest", **settings: tuple[Any, ...]) -> Callable[[Fill], Fill]:
    """Registers a function that fills the new file NAME.h5, where NAME is the function's name."""

    def register(fill: Fill) -> Fill:
        def write() -> None:
            with create(f"{fill.__name__}.h5", version, **settings) as file:
                fill(file)

        FIXTURES.append(write)
        return fill

    return register
