"""A checkpoint of 1,000 tensors in h5py: the weights and the biases of 500 layers."""

from pathlib import Path

import h5py
import numpy as np

LAYERS, WIDTH = 500, 256
TENSORS = ("weight", "bias")


def make(scale: int) -> list[np.ndarray]:
    """The step, and then the tensors of each layer. They are flat, so that a Rust `Vec` can hold them too."""
    random = np.random.default_rng(7)
    sizes = [WIDTH * WIDTH, WIDTH] * LAYERS * scale
    return [np.array(1000, "u8"), *(random.standard_normal(size, "f4") for size in sizes)]


def save(path: Path, values: list[np.ndarray]) -> None:
    step, *tensors = values
    with h5py.File(path, "w") as file:
        file.attrs["step"] = step
        for number, tensor in enumerate(tensors):
            layer, kind = divmod(number, len(TENSORS))
            file[f"layers/{layer}/{TENSORS[kind]}"] = tensor


def load(path: Path) -> list[np.ndarray]:
    with h5py.File(path) as file:
        layers = [file[f"layers/{index}"] for index in range(len(file["layers"]))]
        return [np.asarray(file.attrs["step"]), *(layer[name][...] for layer in layers for name in TENSORS)]
