"""Files that a driver has spread over several, in the folder `parts`. Most hold what `superblock_0.h5` does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
from h5py import h5f, h5p

import libhdf5

from .build import ramp, sample
from .registry import FORMATS, script
from .timestamps import freeze

DRIVERS: dict[str, Callable[[Any], None]] = {
    "family_{}_%02d.part": lambda access: access.set_fapl_family(6000),
    "split_{}": lambda access: access.set_fapl_split(meta_ext=b".meta", raw_ext=b".raw"),
    "multi_{}": lambda access: libhdf5.call("H5Pset_fapl_multi", access, None, None, None, None, 1),
}


@script
def parts() -> None:
    folder = Path("parts")
    folder.mkdir()
    for pattern, set_driver in DRIVERS.items():
        for version in "earliest", "1.10":
            access = h5p.create(h5p.FILE_ACCESS)
            access.set_libver_bounds(FORMATS[version], h5f.LIBVER_LATEST)
            set_driver(access)
            name = bytes(folder / pattern.format(version.replace(".", "_")))
            with h5py.File(h5f.create(name, fcpl=libhdf5.properties(h5p.FILE_CREATE), fapl=access)) as file:
                sample(file)
    with h5py.File(folder / "long_%d.part", "w", driver="family", memb_size=2500) as file:
        file.create_dataset("ramp", data=ramp((1500,)), fillvalue=-1)
    for path in folder.iterdir():
        if path.stat().st_size > 0:
            freeze(path)
        else:
            path.unlink()
