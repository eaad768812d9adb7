"""The cases of `cargo xtask diff numpy`.

For each seed S: S.npy and S.npz hold an array, S.part.npy a selection of it, and S.json the selection and the first
values. arrayio adds S.ours.npz.
"""

import json
import zipfile
from pathlib import Path
from random import Random

import numpy as np

import listing
from random_selections import random_selection

from . import random_arrays


def write(folder: Path, first: str, end: str) -> None:
    for seed in range(int(first), int(end)):
        random = Random(seed)
        dtype = random_arrays.dtype(random)
        array = random_arrays.array(random, dtype, random_arrays.shape(random, dtype))
        # NumPy's copies keep a record's padding only if they are made of plain bytes.
        raw = array.view(f"V{dtype.itemsize}")
        stored = raw.copy(random.choice(["C", "F"])).view(dtype)
        np.save(folder / f"{seed}.npy", stored)
        random.choice([np.savez, np.savez_compressed])(folder / f"{seed}.npz", data=stored)
        selection, part = random_selection(random, raw)
        np.save(folder / f"{seed}.part.npy", part.copy("C").view(dtype))
        values = listing.numpy_file.elements(array.ravel()[: 1 + 2000 // dtype.itemsize])
        (folder / f"{seed}.json").write_text(json.dumps(selection | {"shape": array.shape, "values": values}))


def check(folder: Path, first: str, end: str) -> None:
    for seed in range(int(first), int(end)):
        path, ours = folder / f"{seed}.npy", folder / f"{seed}.ours.npz"
        expected = np.load(path, max_header_size=1 << 24)
        with zipfile.ZipFile(ours) as archive, np.load(ours, max_header_size=1 << 24) as arrays:
            assert arrays.files == ["stored", "deflated"], f"seed {seed}: the members are {arrays.files}"
            for name in arrays.files:
                assert archive.read(f"{name}.npy") == path.read_bytes(), f"seed {seed}: {name} has other bytes"
                found = arrays[name]
                assert (found.dtype, found.shape) == (expected.dtype, expected.shape), f"seed {seed}: {name} differs"
