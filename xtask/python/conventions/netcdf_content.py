"""What netCDF4 reads in a file, and whether it can add to one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np


def variables(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    yield from ((prefix + name, variable) for name, variable in group.variables.items())
    for name, below in group.groups.items():
        yield from variables(below, f"{prefix}{name}/")


def plain(value: Any) -> Any:
    """The value in a form that `==` compares, NaN and ragged arrays too."""
    array = np.asarray(value)
    if array.dtype.names:
        return [plain(array[name]) for name in array.dtype.names]
    return [plain(item) for item in array.flat] if array.dtype == object else (array.shape, array.tobytes())


def content(variable: Any) -> Any:
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    axes = [(axis.name, len(axis), axis.isunlimited()) for axis in variable.get_dims()]
    return axes, plain(variable[...]), {name: plain(variable.getncattr(name)) for name in variable.ncattrs()}


def add_to(path: Path, name: str | None) -> None:
    """Adds a dimension and variables, and one more record to the variable `name`, and reads them back."""
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension("added_axis", 3)
        file.createVariable("added_alone", "i4", ["added_axis"])[:] = [1, 2, 3]
        if name is not None:
            old = file[name]
            shape = list(old.shape)
            beside = old.group().createVariable("added_beside", "f4", old.dimensions)
            if 0 not in shape:
                beside[tuple(slice(0, length) for length in shape)] = np.full(shape, 7)
                if shape and old.get_dims()[0].isunlimited():
                    old.set_auto_maskandscale(False)
                    old.set_auto_chartostring(False)
                    old[shape[0]] = old[0]
                    shape[0] += 1
    with netCDF4.Dataset(path) as file:
        assert file["added_alone"].dimensions == ("added_axis",) and list(file["added_alone"][:]) == [1, 2, 3]
        if name is not None:
            old = file[name]
            beside = old.group()["added_beside"]
            assert (beside.dimensions, list(old.shape)) == (old.dimensions, shape), "the additions read back wrong"
            assert 0 in shape or beside[(0,) * len(shape)] == 7
