"""Opens 500 daily netCDF files as one dataset, with xarray's engine netcdf4 and with arrayio."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import netCDF4
import numpy as np
import xarray

FILES = 500
HOURS = 4
GRID = {"lat": 19, "lon": 36}
FIELDS = ("t2m", "u10", "v10")
# xarray is fastest with these options, with which it compares nothing. arrayio runs with its defaults.
FASTEST = {"combine": "nested", "concat_dim": "time", "data_vars": "minimal", "coords": "minimal", "compat": "override"}


def write_day(path: Path, day: int, has_own_coding: bool) -> None:
    """With its own coding, a file has its own epoch and packing, as downloads of reanalyses have."""
    random = np.random.default_rng(day)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time")
        epoch = np.datetime64("2000-01-01") + day * has_own_coding
        hours = file.createVariable("time", "i4", ["time"])
        hours.units = f"hours since {epoch}"
        hours[:] = 6 * np.arange(HOURS) + 24 * day * (not has_own_coding)
        for name, length in GRID.items():
            file.createDimension(name, length)
            file.createVariable(name, "f4", [name])[:] = 10 * np.arange(length)
        for name in FIELDS:
            field = file.createVariable(name, "i2", ["time", *GRID], zlib=True, fill_value=-32767)
            field.setncatts({"scale_factor": 0.01 + 1e-6 * day * has_own_coding, "add_offset": 280.0, "units": "K"})
            field[:] = random.normal(280, 10, (HOURS, *GRID.values()))


def timed(open_all: Callable[[], xarray.Dataset], runs: int) -> tuple[float, xarray.Dataset]:
    """The best time, and a sample of the values."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        with open_all() as dataset:
            seconds.append(time.perf_counter() - start)
            sample = dataset.isel(time=slice(None, None, 97)).compute()
    return min(seconds), sample


def row(folder: Path, has_own_coding: bool, runs: int) -> str:
    import arrayio

    paths = [folder / f"{day:03}.nc" for day in range(FILES)]
    for day, path in enumerate(paths):
        write_day(path, day, has_own_coding)
    theirs, expected = timed(lambda: xarray.open_mfdataset(paths, engine="netcdf4", **FASTEST), runs)  # type: ignore[arg-type]
    ours, found = timed(lambda: arrayio.open_mfdataset(paths, concat_dim="time"), runs)
    xarray.testing.assert_identical(found, expected)
    label = "each with its own epoch and packing" if has_own_coding else "stored alike"
    return f"| {label} | {theirs * 1000:.0f} | {ours * 1000:.0f} | **{theirs / ours:.1f}** |"


def main(runs: int) -> None:
    print(f"| opening {FILES} files | xarray, ms | arrayio, ms | speed |\n| --- | ---: | ---: | ---: |")
    for has_own_coding in False, True:
        with tempfile.TemporaryDirectory() as folder:
            print(row(Path(folder), has_own_coding, runs), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
