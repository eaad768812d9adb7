"""Everyday loops that can bloat a file, in h5py. All but `stacks` open the file anew in each round."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

WALKERS, PARAMETERS = 32, 5
ORBITALS = 200
GZIP: dict[str, Any] = {"compression": "gzip", "compression_opts": 4}


def noise(number: int, *shape: int) -> np.ndarray:
    """Numbers below one that hardly compress, and differ for each `number`. `benches/src/loops.rs` makes the same."""
    count = int(np.prod(shape))
    mixed = np.arange(number * count, (number + 1) * count, dtype="u8") * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed * (mixed >> 32 | 1) >> 11) / 2**53).reshape(shape)


def recreate(path: Path, scale: int) -> None:
    with h5py.File(path, "w") as file:
        file["data"] = np.zeros(10_000)
    for number in range(1000 * scale):
        with h5py.File(path, "r+") as file:
            del file["data"]
            file["data"] = np.full(10_000, float(number))


def append(path: Path, scale: int) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("data", (0, 10), "f8", maxshape=(None, 10), chunks=(1000, 10), **GZIP)
    for number in range(2000 * scale):
        with h5py.File(path, "r+") as file:
            data = file["data"]
            data.resize(number + 1, axis=0)
            data[number] = noise(number, 10)


def set_strings(path: Path, scale: int) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("data", (20_000,), h5py.string_dtype())
    for number in range(1000 * scale):
        with h5py.File(path, "r+") as file:
            file["data"][number % 20_000] = f"line {number}"


def sample_like_emcee(path: Path, scale: int) -> None:
    """Imitates the calls of emcee's HDF5 backend, with the chunks that h5py guesses for it."""
    steps = 1000 * scale
    with h5py.File(path, "w") as file:
        group = file.create_group("mcmc")
        group["accepted"] = np.zeros(WALKERS)
        for name, row, chunks in ("chain", (WALKERS, PARAMETERS), (128, 8, 2)), ("log_prob", (WALKERS,), (128, 8)):
            group.create_dataset(name, (steps, *row), "f8", maxshape=(None, *row), chunks=chunks, **GZIP)
    for number in range(steps):
        with h5py.File(path, "r+") as file:
            group = file["mcmc"]
            group["chain"][number] = noise(number, WALKERS, PARAMETERS)
            group["log_prob"][number] = noise(number, WALKERS)
            group["accepted"][:] += 1
            group.attrs["random_state_0"] = "MT19937"
            group.attrs["random_state_1"] = np.full(624, number, "u4")
            group.attrs["iteration"] = number + 1


def checkpoint_like_pyscf(path: Path, scale: int) -> None:
    """Imitates the calls of pyscf, which replaces a group of results in each cycle."""
    with h5py.File(path, "w") as file:
        file.create_group("scf")
    for number in range(100 * scale):
        with h5py.File(path, "r+") as file:
            del file["scf"]
            group = file.create_group("scf")
            group["e_tot"] = float(number)
            group["mo_energy"] = noise(number, ORBITALS)
            group["mo_occ"] = noise(number + 1, ORBITALS)
            group["mo_coeff"] = noise(number, ORBITALS, ORBITALS)


def stacks(path: Path, scale: int) -> None:
    """Each stack gets five frames, in a chunk for sixteen."""
    with h5py.File(path, "w") as file:
        for number in range(10 * scale):
            layout = {"maxshape": (None, 512, 512), "chunks": (16, 512, 512)}
            stack = file.create_dataset(f"stack{number}", (0, 512, 512), "u2", **layout, **GZIP)
            for frame in range(5):
                stack.resize(frame + 1, axis=0)
                stack[frame] = np.full((512, 512), frame, "u2")


LOOPS: dict[str, Callable[[Path, int], None]] = {
    "h5-loop-recreate": recreate,
    "h5-loop-append": append,
    "h5-loop-strings": set_strings,
    "h5-loop-emcee": sample_like_emcee,
    "h5-loop-pyscf": checkpoint_like_pyscf,
    "h5-loop-stacks": stacks,
}


def contents(path: Path) -> list[Any]:
    """The names, attributes and elements of all objects."""
    found: list[Any] = []

    def add(name: str, item: Any) -> None:
        found.extend([name, *(f"{key} {value}" for key, value in sorted(item.attrs.items()))])
        if isinstance(item, h5py.Dataset):
            found.extend([str(item.shape), (item.asstr() if item.dtype == object else item)[...]])

    with h5py.File(path) as file:
        file.visititems(add)
    return found
