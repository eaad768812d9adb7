"""Sets the Python jobs that wait for the kernel's copy beside a bare loop, which only makes the system calls."""

import contextlib
import importlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

RUNS = 15
SIDE, TILE = 512, 64
FRAMES = np.random.default_rng(1).random((64, SIDE, SIDE), np.float32)
DOUBLES = FRAMES.astype(np.float64)
CORNERS = np.random.default_rng(2).integers(0, [len(FRAMES), SIDE - TILE, SIDE - TILE], (3000, 3)).tolist()
INPUT, OUTPUT = Path("frames.h5"), Path("output.npy")


def read_tiles(h5: Any) -> list[NDArray[np.float32]]:
    with h5.File(INPUT) as file:
        frames = file["frames"]
        return [frames[frame, top : top + TILE, left : left + TILE] for frame, top, left in CORNERS]


def read_tiles_bare(start: int) -> list[NDArray[np.float32]]:
    """One read for each tile, with the gaps between its rows. A read for each row takes longer."""
    band = np.empty((TILE, SIDE), np.float32)
    buffers, tile, tiles = [band.data], band[:, :TILE], []
    with INPUT.open("rb") as file:
        for frame, top, left in CORNERS:
            os.preadv(file.fileno(), buffers, start + 4 * ((frame * SIDE + top) * SIDE + left))
            tiles.append(tile.copy())
    return tiles


def write_whole(h5: Any, values: NDArray[Any]) -> None:
    with h5.File(OUTPUT, "w") as file:
        file.create_dataset("frames", data=values, dtype=np.float32)


def append_frames(h5: Any) -> None:
    with h5.File(OUTPUT, "w") as file:
        stack = file.create_dataset("frames", (0, SIDE, SIDE), "f4", maxshape=FRAMES.shape, chunks=(1, SIDE, SIDE))
        for number, frame in enumerate(FRAMES):
            stack.resize(number + 1, axis=0)
            stack[number] = frame


def write_bare(parts: Iterable[NDArray[np.float32]]) -> None:
    with OUTPUT.open("wb", buffering=0) as file:
        os.posix_fallocate(file.fileno(), 0, FRAMES.nbytes)
        for part in parts:
            file.write(part.data)


def write_narrowed_bare() -> None:
    """Two threads each convert a frame within their cache, and write it."""

    def write_every_other(first: int) -> None:
        frame = np.empty_like(FRAMES[0])
        for number in range(first, len(FRAMES), 2):
            frame[...] = DOUBLES[number]
            os.pwrite(file.fileno(), frame.data, number * frame.nbytes)

    with OUTPUT.open("wb") as file, ThreadPoolExecutor(2) as threads:
        os.posix_fallocate(file.fileno(), 0, FRAMES.nbytes)
        list(threads.map(write_every_other, range(2)))


def row(label: str, *ways: Callable[[], object]) -> str:
    """The ways take turns. The first is the reference."""
    best = [float("inf")] * len(ways)
    for _ in range(RUNS):
        for number, way in enumerate(ways):
            start = time.perf_counter()
            way()
            best[number] = min(best[number], time.perf_counter() - start)
            OUTPUT.unlink(missing_ok=True)
    reference, *others = best
    return f"| {label} | {reference * 1000:.1f} | {' | '.join(f'{reference / taken:.2f}' for taken in others)} |"


def main() -> None:
    os.environ["ARRAYIO_SYNC"] = "0"
    arrayio, ours = importlib.import_module("arrayio"), importlib.import_module("arrayio.h5")
    with h5py.File(INPUT, "w") as file:
        start = file.create_dataset("frames", data=FRAMES).id.get_offset()
    np.testing.assert_array_equal(read_tiles_bare(start), read_tiles(h5py))

    def compare(label: str, job: Callable[[Any], object], bare: Callable[[], object]) -> None:
        print(row(label, lambda: job(h5py), lambda: job(ours), bare), flush=True)

    print("| job | reference, ms | arrayio's speed | bare loop's speed |\n| --- | ---: | ---: | ---: |")
    compare("3,000 tiles", read_tiles, lambda: read_tiles_bare(start))
    compare("64 MiB, written whole", lambda h5: write_whole(h5, FRAMES), lambda: write_bare([FRAMES]))
    compare("narrowed from doubles", lambda h5: write_whole(h5, DOUBLES), write_narrowed_bare)
    compare("frame by frame", append_frames, lambda: write_bare(FRAMES))
    compare("`save`", lambda h5: (np if h5 is h5py else arrayio).save(OUTPUT, FRAMES), lambda: write_bare([FRAMES]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
