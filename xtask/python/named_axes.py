"""Usage: named_axes FILE. Checks what netCDF4 and xarray see in the file of `cargo xtask check netcdf`."""

import sys

import netCDF4
import numpy as np
import xarray

AXES = {"time": [0, 6], "y": [10, 20, 30], "x": [1, 2, 3, 4]}
FIELD = np.arange(24).reshape(2, 3, 4)

with netCDF4.Dataset(sys.argv[1]) as file:
    assert file["field"].dimensions == tuple(AXES), file["field"].dimensions
    assert file.dimensions["time"].isunlimited()
    np.testing.assert_array_equal(file["field"][:], FIELD)

with xarray.open_dataset(sys.argv[1], engine="netcdf4") as dataset:
    field = dataset["field"]
    assert field.dims == tuple(AXES), field.dims
    assert {name: field.coords[name].values.tolist() for name in AXES} == AXES, field.coords
    assert field.sel(time=6, y=20, x=3).item() == FIELD[1, 1, 2]
    assert field.attrs["units"] == "K", field.attrs
