"""The engine for xarray gives what the engine netcdf4 gives."""

import io
import pickle
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray

CORPUS = Path(__file__).parents[3] / "shared"


@pytest.fixture
def weather():
    with netCDF4.Dataset("weather.nc", "w") as file:
        file.title, file.levels, file.empty = "Größe", [1.5, 2.5], ""
        for name, length in {"time": None, "x": 4, "letters": 3}.items():
            file.createDimension(name, length)
        time = file.createVariable("time", "f8", ["time"])
        time.units, time[:] = "hours since 2000-01-01", [0, 6, 12]
        packed = file.createVariable("t", ">i2", ["time", "x"], fill_value=-1, chunksizes=(2, 2), endian="big")
        packed.scale_factor, packed.add_offset = 0.5, 270.0
        packed[:2] = np.arange(8).reshape(2, 4) + 270
        file.createVariable("code", "S1", ["x", "letters"])[:] = np.array(list("abcdefghijkl"), "S1").reshape(4, 3)
        file.createVariable("place", str, ["time"])[0] = "Köln"
        file.createGroup("inner").createVariable("x", "u1", ["time"], zlib=True)[:] = [1, 2, 3]
        file.createVariable("scalar", "f4")[...] = 7
    return "weather.nc"


def check(path, **options):
    expected = xarray.open_groups(path, engine="netcdf4", **options)
    found = xarray.open_groups(path, engine="arrayio", **options)
    assert list(found) == list(expected)
    for name, group in expected.items():
        xarray.testing.assert_identical(found[name], group)
        assert {k: v.dtype for k, v in found[name].variables.items()} == {
            k: v.dtype for k, v in group.variables.items()
        }
        assert found[name].encoding["unlimited_dims"] == group.encoding["unlimited_dims"]
        group.close()


def opens_with_netcdf4(path, **options):
    try:
        return all(group.load() is group for group in xarray.open_groups(path, engine="netcdf4", **options).values())
    except (KeyError, TypeError):
        return False


@pytest.mark.parametrize("decode_cf", [True, False])
def test_groups_are_those_of_netcdf4(weather, decode_cf):
    check(weather, decode_cf=decode_cf)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", [path for path in sorted(CORPUS.rglob("*.nc")) if h5py.is_hdf5(path)], ids=str)
def test_other_programs_files_open_as_with_netcdf4(path):
    decodes = opens_with_netcdf4(path, decode_cf=True)
    if not decodes and not opens_with_netcdf4(path, decode_cf=False):
        pytest.skip("the engine netcdf4 fails on it")
    check(path, decode_cf=decodes)


def test_reads_are_lazy_and_follow_the_chunks(weather):
    ours, theirs = (xarray.open_dataset(weather, engine=engine, chunks={}) for engine in ("arrayio", "netcdf4"))
    assert ours.t.chunks == ((2, 1), (2, 2))
    xarray.testing.assert_identical(pickle.loads(pickle.dumps(ours)).compute(), theirs.compute())
    part = {"time": [2, 0, 0], "x": slice(None, None, -2)}
    lazy = xarray.open_dataset(io.BytesIO(Path(weather).read_bytes()), engine="arrayio")
    xarray.testing.assert_identical(lazy.isel(part), theirs.isel(part).compute())


def test_what_was_opened_can_be_saved(weather):
    opened = xarray.open_dataset(weather, engine="arrayio")
    opened.to_netcdf("copy.nc", engine="netcdf4")
    xarray.testing.assert_identical(xarray.load_dataset("copy.nc", engine="netcdf4"), opened)
    assert list(xarray.open_datatree(weather, engine="arrayio").children) == ["inner"]


def test_no_file_is_claimed_unasked(weather):
    assert not xarray.backends.list_engines()["arrayio"].guess_can_open(weather)
