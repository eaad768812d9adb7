"""The archives of `cargo xtask check large-npz`.

"stored" and "deflated" hold `big`, of more than 4 GiB, whose every row is filled with its own number, and after it
`last`. "many" holds 70,000 scalars, each of the value in its name.
"""

from pathlib import Path
from typing import Any

import numpy as np

SHAPE = (4100, 1 << 17)
MEMBERS = 70_000
ROW_NUMBERS = np.arange(SHAPE[0], dtype="<u8")


def write(folder: Path, kind: str) -> None:
    arrays: dict[str, Any] = {"big": np.broadcast_to(ROW_NUMBERS[:, None], SHAPE), "last": np.uint64(7)}
    if kind == "many":
        arrays = {f"n{index}": np.uint64(index) for index in range(MEMBERS)}
    (np.savez_compressed if kind == "deflated" else np.savez)(folder / "numpy.npz", **arrays)


def check(folder: Path, kind: str) -> None:
    with np.load(folder / "ours.npz") as archive:
        if kind == "many":
            assert archive.files == [f"n{index}" for index in range(MEMBERS)]
            assert [archive[name] for name in archive.files] == list(range(MEMBERS))
        else:
            big = archive["big"]
            assert (big.shape, big.dtype, archive["last"]) == (SHAPE, "<u8", 7)
            assert np.array_equal(big.min(axis=1), ROW_NUMBERS) and np.array_equal(big.max(axis=1), ROW_NUMBERS)
