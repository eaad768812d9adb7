"""Compares `--decode` with netCDF4 on every .nc file in some folders: `netcdf_decoding ARRAYIO FOLDER...`."""

import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np


def variables_in(group: Any) -> Iterator[tuple[str, Any]]:
    for name, variable in group.variables.items():
        yield f"{group.path}/{name}".lstrip("/"), variable
    for member in group.groups.values():
        yield from variables_in(member)


def expected(variable: Any) -> Any:
    if sum(dimension.isunlimited() for dimension in variable.get_dims()[1:]) == 0:
        return np.ma.asarray(variable[...])
    # netCDF-C misplaces the values of a variable that is short on a later axis, unless they are read one by one.
    values = [variable[position] for position in np.ndindex(variable.shape)]
    masks = [np.ma.is_masked(value) for value in values]
    items = [0 if is_masked else np.asarray(value).item() for value, is_masked in zip(values, masks, strict=True)]
    return np.ma.masked_array(np.array(items, object), masks).reshape(variable.shape)


def fault_of(arrayio: str, path: Path, name: str, variable: Any, scratch: Path) -> str | None:
    listed = subprocess.run([arrayio, "ls", "--decode", path, name], capture_output=True, text=True)
    axes = ", ".join(f"{axis}: {length}" for axis, length in zip(variable.dimensions, variable.shape, strict=True))
    if f"({axes})" not in listed.stdout:
        return f"has the axes ({axes}), but is listed as {listed.stdout}{listed.stderr}"
    if not isinstance(variable.datatype, np.dtype | netCDF4.EnumType) or variable.dtype.kind not in "iuf":
        return None
    want = expected(variable)
    command: list[Any] = [arrayio, "cat", "--decode", path, name, "-fo", scratch]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        is_too_long = re.search(r"no float is exactly (-?\d+)", done.stderr)
        return None if is_too_long and int(is_too_long[1]) in want.compressed().tolist() else done.stderr
    got, want = np.load(scratch), want.astype("f8").filled(np.nan)
    is_close = got.shape == want.shape and np.allclose(got, want, rtol=1e-6, atol=0, equal_nan=True)
    return None if is_close else f"is {want}, not {got}"


def main(arrayio: str, *folders: str) -> None:
    warnings.simplefilter("ignore")
    paths = [path for folder in folders for path in sorted(Path(folder).rglob("*.nc")) if h5py.is_hdf5(path)]
    count = failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for path in paths:
            with netCDF4.Dataset(path) as file:
                for name, variable in variables_in(file):
                    count += 1
                    if fault := fault_of(arrayio, path, name, variable, Path(scratch, "part.npy")):
                        failures += 1
                        print(f"{path}: {name} {fault}")
    print(f"netcdf: {count - failures} of {count} variables in {len(paths)} files decode as in netCDF4")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
