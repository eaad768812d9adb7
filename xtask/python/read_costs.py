"""Usage: read_costs FOLDER. Writes the files whose reads crates/h5-read/tests/reading/costs.rs counts."""

import sys
from pathlib import Path

import h5py
import numpy as np

COUNT = 100_000

folder = Path(sys.argv[1])
for version in "earliest", "latest":
    with h5py.File(folder / f"links_{version}.h5", "w", libver=version) as file:
        group = file.create_group("many")
        for name in (str(number).encode() for number in range(COUNT)):
            group.id.links.create_soft(name, name)
    with h5py.File(folder / f"chunks_{version}.h5", "w", libver=version) as file:
        rows = np.arange(COUNT, dtype="u4").reshape(-1, 1)
        for path, maxshape in {"fixed": (COUNT, 1), "growing": (None, 1), "growing_twice": (None, None)}.items():
            file.create_dataset(path, data=rows, chunks=(1, 1), maxshape=maxshape)
    with h5py.File(folder / f"planes_{version}.h5", "w", libver=version) as file:
        planes = np.arange(4, dtype="f4").repeat(2048 * 2048).reshape(4, 2048, 2048)
        file.create_dataset("planes", data=planes, chunks=(2, 256, 512), compression="gzip")
