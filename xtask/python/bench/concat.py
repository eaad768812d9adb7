"""Joins 100 netCDF files into one, with `arrayio concat` and with xarray's `open_mfdataset` and `to_netcdf`."""

import subprocess
import sys
import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
import xarray

from .many_files import FASTEST

FILES = 100
STEPS = 8
GRID = {"lat": 91, "lon": 180}
RUNS = 3


@dataclass
class Storage:
    label: str
    is_deflated: bool = True
    steps_in_chunk: int = STEPS
    is_packed: bool = False


STORAGES = [
    Storage("deflated, with chunks that move as they are stored"),
    Storage("not compressed", is_deflated=False),
    Storage("deflated, with chunks that end within the next file", steps_in_chunk=3),
    Storage("packed, each with its own scale", is_packed=True),
]


def write_file(path: Path, number: int, storage: Storage) -> None:
    random = np.random.default_rng(number)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time")
        hours = file.createVariable("time", "i4", ["time"])
        hours.units = "hours since 2000-01-01"
        hours[:] = STEPS * number + np.arange(STEPS)
        for name, length in GRID.items():
            file.createDimension(name, length)
            file.createVariable(name, "f4", [name])[:] = 2 * np.arange(length)
        for name in "t2m", "d2m":
            field = file.createVariable(
                name,
                "i2" if storage.is_packed else "f4",
                ["time", *GRID],
                zlib=storage.is_deflated,
                chunksizes=(storage.steps_in_chunk, *GRID.values()),
                fill_value=-32767,
            )
            if storage.is_packed:
                field.setncatts({"scale_factor": 0.01 + 1e-6 * number, "add_offset": 280.0})
            field[:] = random.normal(280, 10, (STEPS, *GRID.values()))


def row(folder: Path, storage: Storage) -> str:
    paths = [folder / f"{number:03}.nc" for number in range(FILES)]
    for number, path in enumerate(paths):
        write_file(path, number, storage)
    joined = folder / "joined.nc"

    def open_all() -> xarray.Dataset:
        return xarray.open_mfdataset(paths, engine="netcdf4", **FASTEST)  # type: ignore[arg-type]

    def join_with_xarray() -> None:
        with open_all() as dataset:
            dataset.to_netcdf(joined, engine="netcdf4")

    def join_with_arrayio() -> None:
        arguments: list[str | Path] = ["concat", *paths, "--along=time", "--force", "-o", joined]
        subprocess.run([sys.executable, "-m", "arrayio", *arguments], check=True, stdout=subprocess.DEVNULL)

    theirs, ours = (min(timeit.repeat(join, number=1, repeat=RUNS)) for join in (join_with_xarray, join_with_arrayio))
    with open_all() as expected, xarray.open_dataset(joined, engine="netcdf4") as found:
        xarray.testing.assert_equal(found, expected)
    return f"| {storage.label} | {theirs:.2f} | {ours:.2f} | **{theirs / ours:.1f}** |"


def main() -> None:
    print(f"| joining {FILES} files | xarray, s | arrayio, s | speed |\n| --- | ---: | ---: | ---: |")
    for storage in STORAGES:
        with tempfile.TemporaryDirectory() as folder:
            print(row(Path(folder), storage), flush=True)


if __name__ == "__main__":
    main()
