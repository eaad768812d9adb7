"""Edits a file in place. `xtask/src/diff/hdf5_write/edits.rs` describes the steps."""

import ctypes
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5s, h5t

import libhdf5


def apply(path: Path, steps: list[tuple[str, str, Any]]) -> None:
    with h5py.File(path, "r+") as file:
        for action, where, argument in steps:
            try:
                step(file, action, file[where], argument)
            except Exception as error:
                raise RuntimeError(f"{action} on {where}") from error


def step(file: Any, action: str, target: Any, argument: Any) -> None:
    match action, argument:
        case "add_group", name:
            target.create_group(name)
        case "remove_link", name:
            del target[name]
        case "remove_attribute", name:
            h5a.delete(target.id, name.encode())
        case "add_link", [name, existing]:
            target[name] = file[existing]
        case "add_attribute", [name, values]:
            space = h5s.create_simple((len(values),))
            h5a.create(target.id, name.encode(), h5t.NATIVE_INT32, space).write(np.array(values, "i4"))
        case "resize", shape:
            target.id.set_extent(tuple(shape))
        case "copy_element", [source, destination]:
            copy_element(target.id, source, destination)
        case _:
            raise ValueError("there is no such step")


def copy_element(dataset: Any, source: list[int], destination: list[int]) -> None:
    stored, space, one = dataset.get_type(), dataset.get_space(), h5s.create_simple((1,))
    element = ctypes.create_string_buffer(stored.get_size())
    for function, point in ("H5Dread", source), ("H5Dwrite", destination):
        space.select_elements([point])
        libhdf5.call(function, dataset, stored, one, space, libhdf5.DEFAULT, element)
