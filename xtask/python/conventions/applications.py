"""Usage: applications ARRAYIO create|continue FOLDER. In between, `applications.rs` writes and edits the files."""

import sys
from pathlib import Path
from typing import Literal

import h5py
import netCDF4
import numpy as np
import pandas as pd
import xarray
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from command import run

from .netcdf_content import add_to

FORMATS: list[Literal["NETCDF4", "NETCDF4_CLASSIC"]] = ["NETCDF4", "NETCDF4_CLASSIC"]
FRAME = pd.DataFrame({"count": [1, 2, 3], "level": [0.5, 1.5, 2.5], "station": ["a", "bb", "ccc"]})
NUMBERS = pd.DataFrame({"left": [1.0, 2.0], "right": [3.0, 4.0]})


def create(folder: Path) -> None:
    for kind in FORMATS:
        with netCDF4.Dataset(folder / f"{kind}.nc", "w", format=kind) as file:
            file.createDimension("time", None)
            file.createDimension("x", 3)
            file.draft = "yes"
            file.createVariable("time", "f8", ["time"])[:] = [0, 1]
            field = file.createVariable("field", "f4", ["time", "x"], compression="zlib")
            field[:], field.unit = np.arange(6).reshape(2, 3), "K"
            for name in "x", "obsolete", "old_name":
                file.createVariable(name, "i4", ["x"])[:] = [10, 20, 30]
    with netCDF4.Dataset(folder / "by_command.nc", "w") as file:
        file.createDimension("time", None)
        file.createVariable("heat", "f4", ["time"], zlib=True)[:2] = [1, 2]
        file["heat"].units = "K"
    for name in "frames.h5", "other.h5":
        with pd.HDFStore(folder / name, "w", complevel=1) as store:
            store.put("fixed", NUMBERS, track_times=True)
            for key in "obsolete", "old_name":
                store.append(key, FRAME)
            # PyTables' own index of a column is stale after another program has appended rows.
            store.append("log", FRAME, index=False)


def continue_netcdf(path: Path) -> None:
    with netCDF4.Dataset(path, "a") as file:
        assert list(file.ncattrs()) == [f"added_{number}" for number in range(20)], file.ncattrs()
        assert set(file.variables) == {"time", "x", "field", "new_name", "added"}, file.variables
        assert (file["field"].units, file["field"].offset, file.added_19) == ("K", 1.5, 19)
        file["time"][3], file["field"][3] = 3, [9, 10, 11]
        file.history = "continued"
        file.createVariable("later", "i4", ["time", "x"])[:] = np.ones((4, 3))
    with netCDF4.Dataset(path) as file:
        assert_array_equal(file["time"][:], range(4))
        assert_array_equal(file["field"][:].ravel(), [0, -1, *range(2, 12)])
        assert_array_equal([file["added"][:], file["new_name"][:]], [[7, 8, 9], [10, 20, 30]])
        assert (file["added"].dimensions, file["field"].dimensions) == (("x",), ("time", "x"))
        assert (file.history, file["later"][:].sum()) == ("continued", 12)


def continue_pandas(path: Path) -> None:
    with pd.HDFStore(path, "a") as store:
        assert sorted(store.keys()) == ["/backup", "/fixed", "/log", "/new_name"], store.keys()
        for key in "log", "new_name", "backup":
            store.append(key, FRAME)
    with pd.HDFStore(path, "r") as store:
        assert_frame_equal(store["log"], pd.concat([FRAME, FRAME[:2], FRAME]))
        for key in "new_name", "backup":
            assert_frame_equal(store.select(key, "index > 1"), pd.concat([FRAME[2:]] * 2))
        assert_frame_equal(store["fixed"], NUMBERS.replace(1.0, -1.0))
        assert store.get_storer("log").attrs.note == 5


def check_scales(path: Path) -> None:
    axes, values = {"time": [0, 6], "y": [10, 20, 30], "x": [1, 2, 3, 4]}, np.arange(24).reshape(2, 3, 4)
    with netCDF4.Dataset(path) as file:
        assert file["field"].dimensions == tuple(axes) and file.dimensions["time"].isunlimited(), path
    expected = xarray.DataArray(values, axes, name="field", attrs={"units": "K"})
    xarray.testing.assert_identical(xarray.load_dataset(path, engine="netcdf4")["field"], expected)


def edit_netcdf_by_command(path: Path) -> None:
    with h5py.File(plain := path.with_name("plain.h5"), "w") as file:
        file["tree/branch/leaf"] = [[1, 2, 3]]
    np.save(rows := path.with_name("rows.npy"), np.array([3, 4], "f4"))
    run("set", path, "heat@units", "°C")
    run("set", path, "heat[0]", "9")
    run("append", path, "heat", rows)
    run("cp", plain, "tree", path, "new/tree")
    run("mv", path, "heat", "moved/heat")
    add_to(path, "moved/heat")
    with netCDF4.Dataset(path) as file:
        assert (file["moved/heat"].units, list(file["moved/heat"][:])) == ("°C", [9, 2, 3, 4, 9])
        assert file["new/tree/branch/leaf"][...].tolist() == [[1, 2, 3]]


def edit_pandas_by_command(path: Path) -> None:
    rows, frame = path.with_name("rows.npy"), pd.DataFrame({"x": np.arange(5000.0)})
    for key in "plain", "indexed", "gone":
        frame.to_hdf(path, key=key, format="table", data_columns=True, index=key != "plain")
    with h5py.File(path) as file:
        np.save(rows, file["plain/table"][-2:])
    run("append", path, "plain/table", rows)
    run("set", path, "plain/table[0, 'x']", "9999")
    run("set", path, "indexed@TITLE", "renamed")
    run("mv", path, "indexed", "moved")
    run("cp", path, "moved", path, "second")
    run("rm", path, "gone")
    for key, count in ("plain", 7), ("moved", 4), ("second", 4):
        frame.to_hdf(path, key=key, append=True)
        assert len(pd.read_hdf(path, key, where="x > 4997")) == count, key


task, folder = sys.argv[2], Path(sys.argv[3])
if task == "create":
    create(folder)
else:
    for kind in FORMATS:
        continue_netcdf(folder / f"{kind}.nc")
    continue_pandas(folder / "frames.h5")
    for path in folder.glob("scales-*.nc"):
        check_scales(path)
    edit_netcdf_by_command(folder / "by_command.nc")
    edit_pandas_by_command(folder / "by_command.h5")
    print("applications: netCDF4, xarray and pandas read our scales and edits, and append to the files")
