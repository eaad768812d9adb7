"""The operations on a file that readers follow while it grows, in h5py."""

from pathlib import Path

import h5py
import numpy as np

STEPS = 10_000


def append(path: Path, scale: int) -> None:
    batch = np.arange(16, dtype="<f4")
    with h5py.File(path, "w", libver=("v110", "v110")) as file:
        data = file.create_dataset("data", (0,), batch.dtype, maxshape=(None,), chunks=(1024,))
        file.swmr_mode = True
        for start in range(0, STEPS * scale * len(batch), len(batch)):
            data.resize((start + len(batch),))
            data[start:] = batch
            data.flush()


def refresh(path: Path, scale: int) -> str:
    with h5py.File(path, swmr=True) as file:
        data = file["data"]
        for _ in range(STEPS * scale):
            data.refresh()
        return str(len(data))
