"""Data of the kinds that users have, each in the layouts that are usual for it."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import hdf5plugin
import numpy as np


@cache
def frames() -> np.ndarray:
    """Photon counts: scattering that fades away from the beam, a few bright spots, and gaps between the modules."""
    random, side = np.random.default_rng(2), 1024
    row, column = np.indices((side, side), sparse=True)
    background = 0.15 + 6 * np.exp(-np.hypot(row - 540, column - 490) / 110)
    counts = random.poisson(background, (32, side, side)).astype("<u2")
    counts.flat[random.integers(counts.size, size=10_000)] = random.integers(50, 4000, 10_000)
    counts[:, 500:516] = 0
    return counts


def pressures() -> np.ndarray:
    """Drifting highs and lows on a global grid, packed into 16 bits."""
    hour, latitude, longitude = np.indices((160, 321, 640), sparse=True)
    systems = np.sin(latitude / 17) * np.cos((longitude - 3 * hour) / 29) * np.sin(np.pi * latitude / 320)
    return np.asarray(12_000 * systems + np.random.default_rng(3).normal(0, 20, systems.shape), "<i2")


def sparse_indices() -> np.ndarray:
    """The column indices of a sparse matrix in which some columns are far more often filled than others."""
    random = np.random.default_rng(4)
    chances = random.beta(0.3, 3, 25_000)
    return np.concatenate([np.flatnonzero(random.random(len(chances)) < chances) for _ in range(5000)]).astype("<i4")


def embeddings() -> np.ndarray:
    vectors = np.random.default_rng(5).standard_normal((32_000, 512), "f4")
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def events() -> np.ndarray:
    random = np.random.default_rng(6)
    rows = np.zeros(2_000_000, [("time", "<i8"), ("energy", "<f4"), ("channel", "<u2"), ("source", "S10")])
    rows["time"] = random.geometric(0.001, len(rows)).cumsum()
    rows["energy"] = random.gamma(2, 40, len(rows)).round(1)
    rows["channel"] = random.integers(96, size=len(rows))
    rows["source"] = random.choice([b"beam", b"cosmic", b"pulser"], len(rows), p=[0.9, 0.08, 0.02])
    return rows


def measurements() -> np.ndarray:
    return np.random.default_rng(7).normal(size=(64, 512, 512)).astype("<f4").round(1)


class Kind(NamedTuple):
    make: Callable[[], np.ndarray]
    layout: dict[str, Any]

    def values(self, scale: int) -> np.ndarray:
        return np.concatenate([self.make()] * scale)


FRAME = {"chunks": (1, 1024, 1024)}
BAND = {"chunks": (1, 256, 1024)}
KINDS = {
    "frames-bitshuffle": Kind(frames, {**FRAME, **hdf5plugin.Bitshuffle()}),
    "frames-blosc": Kind(frames, {**FRAME, **hdf5plugin.Blosc("zstd", 3, hdf5plugin.Blosc.BITSHUFFLE)}),
    "frames-blosc2": Kind(frames, {**FRAME, **hdf5plugin.Blosc2("lz4", 5, hdf5plugin.Blosc2.SHUFFLE)}),
    "frames-zstd": Kind(frames, {**FRAME, **hdf5plugin.Zstd()}),
    "frames-lz4": Kind(frames, {**FRAME, **hdf5plugin.LZ4()}),
    "frames-bzip2": Kind(lambda: frames()[:8], {**FRAME, **hdf5plugin.BZip2()}),
    "frames-lzf": Kind(frames, {**BAND, "compression": "lzf", "shuffle": True}),
    "frames-szip": Kind(frames, {**BAND, "compression": "szip"}),
    "frames-scaleoffset": Kind(lambda: frames()[:16].astype("<i4"), {**BAND, "scaleoffset": 0}),
    "weather": Kind(pressures, {"chunks": (20, 81, 160), "compression": 1, "shuffle": True, "fletcher32": True}),
    "sparse-indices": Kind(sparse_indices, {"chunks": (11_000,), "compression": 4}),
    "embeddings": Kind(embeddings, {"chunks": (500, 8), "compression": 4}),
    "events": Kind(events, {"chunks": (2048,), "compression": 5, "shuffle": True}),
}

# Chunks of 8 MiB, in the filters whose blocks can be decoded one by one.
LARGE = {"chunks": (32, 256, 256)}
LARGE_CHUNKS = {
    "blosc2": Kind(measurements, {**LARGE, **hdf5plugin.Blosc2("zstd", 3, hdf5plugin.Blosc2.SHUFFLE)}),
    "blosc": Kind(measurements, {**LARGE, **hdf5plugin.Blosc("zstd", 3, hdf5plugin.Blosc.SHUFFLE)}),
    "bitshuffle": Kind(measurements, {**LARGE, **hdf5plugin.Bitshuffle()}),
}
