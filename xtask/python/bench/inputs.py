"""The files that the workloads read, written by NumPy and h5py: `python -m bench.inputs DIR [FILE...]`."""

import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

from . import checkpoint, editing, live
from .kinds import KINDS, LARGE_CHUNKS, Kind, frames

CHUNKED: dict[str, Any] = {"chunks": (16, 128, 128)}
UNSHUFFLED = CHUNKED | {"compression": "gzip", "compression_opts": 4}
DEFLATE = UNSHUFFLED | {"shuffle": True}
ZFP_TOLERANCE = 0.01
ZFP = CHUNKED | dict(hdf5plugin.Zfp(accuracy=ZFP_TOLERANCE))


@cache
def temperatures(scale: int) -> np.ndarray:
    """`scale` times 128 MiB of f32: two waves and sensor noise, in steps of 1/128."""
    if scale > 1:
        return np.concatenate([temperatures(1)] * scale)
    shape = (128, 512, 512)
    time, row, column = np.indices(shape, sparse=True)
    slow = 15 * np.sin(column / 40 + time / 9) * np.cos(row / 55)
    fast = 3 * np.sin((column + row) / 7 - time / 3)
    exact = 280 + slow + fast + np.random.default_rng(1).normal(0, 0.05, shape)
    return np.asarray(np.round(exact * 128) / 128, "<f4")


def save_dataset(path: Path, data: np.ndarray, layout: dict[str, Any] | None = None, h5: Any = h5py) -> None:
    with h5.File(path, "w") as file:
        file.create_dataset("data", data=data, **layout or {})


def save_kind(kind: Kind, scale: int, path: Path) -> None:
    save_dataset(path, kind.values(scale), kind.layout)


def save_archive(path: Path, data: np.ndarray) -> None:
    parts: dict[str, Any] = {f"part{number}": part for number, part in enumerate(np.split(data, 8))}
    np.savez_compressed(path, **parts)


def save_tree(path: Path, scale: int) -> None:
    values = np.arange(16, dtype="<f4")
    with h5py.File(path, "w") as file:
        for run in range(200 * scale):
            group = file.create_group(f"run{run:03}")
            for channel in range(100):
                attributes = group.create_dataset(f"channel{channel:03}", data=values).attrs
                attributes.update(units="kelvin", index=channel, scale=0.5)


def save_samples(folder: Path, scale: int) -> None:
    folder.mkdir()
    for number, sample in enumerate(temperatures(1).reshape(-1, 16, 16)[: 10_000 * scale]):
        np.save(folder / f"{number}.npy", sample)


def table(scale: int) -> np.ndarray:
    values = temperatures(scale).reshape(-1)[::8]
    rows = np.zeros(len(values), [("time", "<i8"), ("value", "<f4"), ("position", "<f4", 3), ("station", "S8")])
    rows["time"], rows["value"], rows["station"] = np.arange(len(rows)), values, b"north"
    return rows


def labels(scale: int) -> np.ndarray:
    return np.array([f"cell-{number * 7919}" for number in range(1_000_000 * scale)], h5py.string_dtype())


def writers(scale: int) -> dict[str, Callable[[Path], None]]:
    def field() -> np.ndarray:
        return temperatures(scale)

    return {
        **{f"{name}.h5": partial(save_kind, kind, scale) for name, kind in KINDS.items()},
        **{f"large-{name}.h5": partial(save_kind, kind, scale) for name, kind in LARGE_CHUNKS.items()},
        "field.npy": lambda path: np.save(path, field()),
        "big_endian.npy": lambda path: np.save(path, field().astype(">f4")),
        "fortran.npy": lambda path: np.save(path, np.asfortranarray(field())),
        "samples": lambda path: save_samples(path, scale),
        "field.npz": lambda path: save_archive(path, field()),
        "contiguous.h5": lambda path: save_dataset(path, field()),
        "big_endian.h5": lambda path: save_dataset(path, field().astype(">f4")),
        "deflate.h5": lambda path: save_dataset(path, field(), DEFLATE),
        "f64.h5": lambda path: save_dataset(path, field()[: 64 * scale].astype("<f8"), DEFLATE),
        "i16.h5": lambda path: save_dataset(path, ((field() - 280) * 128).astype("<i2"), DEFLATE),
        "u8.h5": lambda path: save_dataset(path, ((field() - 255) * 5).astype("u1"), DEFLATE),
        "unshuffled.h5": lambda path: save_dataset(path, field(), UNSHUFFLED),
        "zfp.h5": lambda path: save_dataset(path, field(), ZFP),
        "small_chunks.h5": lambda path: save_dataset(path, field(), {"chunks": (1, 16, 16)}),
        "rows.h5": lambda path: save_dataset(path, field().reshape(-1, 512), {"chunks": (1, 512)}),
        "matrix.h5": lambda path: save_dataset(path, field().reshape(-1, 512)),
        "table.h5": lambda path: save_dataset(path, table(scale)),
        "strings.h5": lambda path: save_dataset(path, labels(scale)),
        "tree.h5": lambda path: save_tree(path, scale),
        "checkpoint.h5": lambda path: checkpoint.save(path, checkpoint.make(scale)),
        "log.h5": lambda path: live.append(path, scale),
        "few_objects.h5": editing.save_input,
        "gibibyte.h5": lambda path: save_dataset(path, np.ones(editing.LARGE_LENGTH, "<f4")),
        "many_objects.h5": lambda path: editing.save_input(path, objects=1_000_000 * scale),
        "many_chunks.h5": lambda path: editing.save_input(path, chunks=1_000_000 * scale),
    }


def make(folder: Path, names: Iterable[str], scale: int = 1) -> None:
    """Writes those of the files that are not there yet."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        if not (folder / name).exists():
            unfinished = folder / f"unfinished-{name}"
            writers(scale)[name](unfinished)
            unfinished.rename(folder / name)
    temperatures.cache_clear()
    frames.cache_clear()


if __name__ == "__main__":
    make(Path(sys.argv[1]), sys.argv[2:] or writers(1))
