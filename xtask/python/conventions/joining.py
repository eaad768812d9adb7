"""Usage: joining ARRAYIO FOLDER. Compares `concat` and `--sel` with xarray and netCDF4."""

import resource
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray
from numpy.testing import assert_array_equal

from command import run

RANDOM = np.random.default_rng(5)


def month(path: Path, number: int, length: int, **choices: Any) -> Path:
    """A file with its own epoch. `choices` are for the field, except those that are taken out here."""
    with netCDF4.Dataset(path, "w", format=choices.pop("format", "NETCDF4")) as file:
        file.title = f"month {number}"
        file.createDimension("time", length if choices.pop("is_fixed", False) else None)
        for name, size in [("lat", 40), ("lon", 60), ("ends", 2)]:
            file.createDimension(name, size)
        time_type, unit = choices.pop("time", ("f8", "days"))
        time = file.createVariable("time", time_type, ["time"])
        time.units = f"{unit} since {2000 + number // 12}-{number % 12 + 1:02}-01 {choices.pop('start', '00:00')}"
        time.setncatts({"calendar": choices.pop("calendar", "standard"), "bounds": "time_bounds"})
        time[:] = np.arange(length)
        file.createVariable("time_bounds", time_type, ["time", "ends"])[:] = np.add.outer(np.arange(length), [0, 1])
        file.createVariable("lat", "f4", ["lat"])[:] = np.linspace(78, -78, 40)
        file.createVariable("lon", "f8", ["lon"])[:] = np.arange(60) * 6
        attributes = choices.pop("attributes", {})
        field = file.createVariable("field", choices.pop("type", "f4"), ["time", "lat", "lon"], **choices)
        field.setncatts({"units": "K", **attributes})
        values = np.ma.masked_greater(RANDOM.uniform(0, 110, (length, 40, 60)), 100)
        field[:] = values if "fill_value" in choices else values.filled(3)
    return path


def load(path: Path, **options: Any) -> xarray.Dataset:
    return xarray.load_dataset(path, engine="netcdf4", **options)


def check_concat(paths: Sequence[Path], data_vars: Any = "minimal", group: str | None = None) -> Path:
    """The result is xarray's, whatever the order of the arguments, and netCDF-C can add to it."""
    out = paths[0].with_name("joined.nc")
    run("concat", *(paths[at] for at in RANDOM.permutation(len(paths))), "--along=time", "-o", out, "--force")
    parts = [load(path, group=group) for path in paths]
    expected = xarray.concat(parts, "time", data_vars=data_vars, coords="minimal", compat="equals", join="exact")
    xarray.testing.assert_identical(load(out, group=group), expected)
    with netCDF4.Dataset(out, "a") as file:
        length = len(file.dimensions["time"])
        file["field"][length] = 7
        file.createVariable("added", "i4", ["time", "lat"])[0] = 1
    with netCDF4.Dataset(out) as file:
        assert len(file.dimensions["time"]) == length + 1 and np.allclose(file["field"][length], 7, atol=0.1)
    return out


def check_storage_and_packing(folder: Path) -> None:
    def packed(number: int) -> dict[str, Any]:
        factors = {"scale_factor": 0.01 * (number + 1), "add_offset": float(number)}
        return {"type": "i2", "fill_value": -32767, "zlib": True, "attributes": factors}

    # Each gives the choices for a month, and the type that the joined field has.
    cases: list[tuple[Callable[[int], dict[str, Any]], str]] = [
        (lambda _: {"zlib": True, "chunksizes": (1, 20, 60), "fill_value": -1}, "f4"),
        (lambda _: {"zlib": True, "chunksizes": (4, 7, 11), "fletcher32": True}, "f4"),
        (lambda _: {"zlib": True, "chunksizes": (30, 40, 60)}, "f4"),
        (lambda _: {"is_fixed": True}, "f4"),
        (lambda _: {"format": "NETCDF4_CLASSIC", "time": ("i2", "minutes")}, "f4"),
        (lambda n: {"zlib": n % 2 == 0, "chunksizes": (1 + n % 3, 40, 60)}, "f4"),
        (lambda n: {"endian": ["big", "little"][n % 2], "type": [">f4", "<f4"][n % 2]}, "f4"),
        (lambda _: packed(1), "i2"),
        (packed, "f8"),
        (lambda n: {"fill_value": [np.nan, -1, 1e20][n % 3], "zlib": True}, "f4"),
        (lambda n: {"type": ["f4", "f8"][n % 2]}, "f8"),
        (lambda n: {"type": ["u1", "i2"][n % 2], "fill_value": 101 + n}, "i4"),
        (lambda n: {"time": [("i4", "days"), ("f4", "hours"), ("i8", "seconds")][n % 3]}, "f4"),
        (lambda n: {"time": ("i4", "days"), "start": f"{n}:30"}, "f4"),
        (lambda _: {"time": ("f4", "seconds"), "calendar": "360_day"}, "f4"),
        (lambda n: {"calendar": ["noleap", "365_day"][n > 0]}, "f4"),
    ]
    for choose, dtype in cases:
        lengths = [4, 8, 5, 0 if "is_fixed" not in choose(0) else 2, 1, 12, 4, 4, 7, 9, 3]
        paths = [month(folder / f"{n}.nc", n, length, **choose(n)) for n, length in enumerate(lengths) if length]
        with netCDF4.Dataset(check_concat(paths)) as file, netCDF4.Dataset(paths[0]) as first:
            assert file["field"].dtype.str[1:] == dtype, (choose(0), file["field"].dtype)
            assert file["field"].filters() == first["field"].filters()


def check_types_and_groups(folder: Path) -> None:
    paths = [month(folder / f"{number}.nc", number, 3) for number in range(3)]
    for number, path in enumerate(paths):
        with netCDF4.Dataset(path, "a") as file:
            file.createDimension("letter", 2)
            file.createVariable("label", str, ["time"])[:] = np.array([f"å{number}" * n for n in range(3)], object)
            file.createVariable("code", "S1", ["time", "letter"])[:] = [["a", str(number)]] * 3
            file.createVariable("sky", file.createEnumType("u1", "sky_t", {"fair": 0, "dull": 1}), ["time"])[:] = 1
            file.createVariable("short", "f4", ["time"], fill_value=-1)[0] = number
            file.createVariable("last", "i4", ["lat", "time"])[:] = RANDOM.integers(0, 99, (40, 3))
            file.createVariable("seed", "i4")[...] = number
            file.createVariable("height", "f8")[...] = 2
            inner = file.createGroup("inner")
            inner.note = "below"
            inner.createVariable("rain", "f4", ["time", "lon"])[:] = RANDOM.random((3, 60))
    check_concat(paths, data_vars=["seed"])
    check_concat(paths, group="inner")


def check_many_files(folder: Path) -> None:
    """There are more files than the command may have open."""
    paths = [month(folder / f"{number}.nc", number, 2, zlib=True) for number in range(100)]
    out = folder / "many.nc"
    subprocess.run(
        [sys.argv[1], "concat", *paths, "--along=time", "--threads=4", "--force", "-o", out],
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)),
    )
    expected = xarray.concat([load(path) for path in paths], "time", data_vars="minimal")
    xarray.testing.assert_identical(load(out), expected)


def check_selections(folder: Path) -> None:
    for calendar in ["standard", "360_day", "noleap"]:
        path = month(folder / "sel.nc", 1, 100, time=("f8", "hours"), calendar=calendar)
        whole = load(path)
        cuts: dict[str, dict[str, Any]] = {
            "lat=10.0:30.0": {"lat": slice(30, 10)},
            "lat=30.:10.:2": {"lat": slice(30, 10, 2)},
            "lat=:-70.0": {"lat": slice(-70, None)},
            "lat=11.0": {"lat": [10]},
            "lon=348.0:6.0": {"lon": [348, 354, 0, 6]},
            "lon=[13.0,1e2]": {"lon": [12, 102]},
            "time=2000-02-03": {"time": slice("2000-02-03T00:00", "2000-02-03T00:00")},
            "time=2000-02-02T05:30:2000-02-03 07:00:00": {"time": slice("2000-02-02T06:00", "2000-02-03T07:00")},
            "time=2000-02-02T06:00:2000-02-03T07:00:3": {"time": slice("2000-02-02T06:00", "2000-02-03T07:00", 3)},
            "lon=[-5.0,359.0]": {"lon": [354, 0]},
            "time=2000-02-04T12:00-06:00:": {"time": slice("2000-02-04T18:00", None)},
        }
        for cut, labels in cuts.items():
            run("convert", path, folder / "part.nc", "--sel", cut, "--force")
            xarray.testing.assert_identical(load(folder / "part.nc"), whole.sel(labels))
            run("convert", path, folder / "part.npy", "field", "--sel", cut, "--force")
            assert_array_equal(np.load(folder / "part.npy"), whole.field.sel(labels))


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    folder.mkdir(parents=True, exist_ok=True)
    for check in [check_storage_and_packing, check_types_and_groups, check_many_files, check_selections]:
        check(folder)
    print("concat and --sel give what xarray gives")


if __name__ == "__main__":
    main(Path(sys.argv[2]))
