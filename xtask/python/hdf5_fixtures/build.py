"""Objects and values that many fixtures are made of."""

import math
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5g, h5p, h5s

import libhdf5

CREATION_ORDER = h5p.CRT_ORDER_TRACKED | h5p.CRT_ORDER_INDEXED
ALWAYS_DENSE = (0, 0)


def ramp(shape: tuple[int, ...], dtype: Any = "<i4") -> Any:
    """1, 2, 3, ... in C order, so that each value tells its place."""
    return np.arange(1, math.prod(shape) + 1).reshape(shape).astype(dtype)


def group(parent: Any, name: str, **settings: Any) -> Any:
    """A group with the group creation properties `settings`."""
    return h5py.Group(h5g.create(parent.id, name.encode(), gcpl=libhdf5.properties(h5p.GROUP_CREATE, **settings)))


def storage(**settings: Any) -> Any:
    """Dataset creation properties."""
    return libhdf5.properties(h5p.DATASET_CREATE, **settings)


def typed(parent: Any, name: str, stored_type: Any, values: Any, memory_type: Any = None) -> Any:
    """A one-dimensional dataset of a type that NumPy does not have. libhdf5 converts the values."""
    values = np.asarray(values)
    dataset = h5d.create(parent.id, name.encode(), stored_type, h5s.create_simple((len(values),)), storage())
    dataset.write(h5s.ALL, h5s.ALL, values, memory_type)
    return h5py.Dataset(dataset)


def commit(parent: Any, name: str, dtype: Any) -> Any:
    parent[name] = np.dtype(dtype)
    return parent[name]


def sample(file: Any) -> None:
    """A little of everything that holds an address or a length."""
    file.attrs["title"] = "variable-length text"
    values = file.create_dataset("group/contiguous", data=ramp((2, 3)))
    values.attrs["scale"] = 0.5
    file.create_dataset("chunked", data=ramp((5, 4)), chunks=(2, 3), compression="gzip")
    file.create_dataset("growing", data=ramp((9,)), chunks=(1,), maxshape=(None,))
    file.create_dataset("growing_twice", data=ramp((3, 3)), chunks=(2, 2), maxshape=(None, None))
    file["strings"] = ["one", "", "three"]
    file["soft"] = h5py.SoftLink("/group/contiguous")
    for index in range(9):
        file[f"group/link_{index}"] = values
        values.attrs[f"attribute_{index}"] = np.int8(index)
