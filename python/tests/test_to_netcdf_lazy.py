"""`to_netcdf` reads large lazy variables in parts, also when they are not Dask arrays."""

import numpy as np
import pytest
import xarray

import arrayio
from arrayio import _blocks
from arrayio._xarray import lazy as lazy_module
from arrayio._xarray import variables

LENGTH = 40


@pytest.fixture
def reads(monkeypatch):
    """Makes every variable a large one, and gives the sizes of the reads of the engine arrayio."""
    monkeypatch.setattr(lazy_module, "_MOST_BYTES_LOADED", 0)
    monkeypatch.setattr(_blocks, "_MAX_BLOCK_BYTES", 200)
    sizes = []
    read = variables._Values._read

    def counted(self, key):
        values = read(self, key)
        sizes.append(values.size)
        return values

    monkeypatch.setattr(variables._Values, "_read", counted)
    return sizes


def source(path="source.nc", calendar="standard"):
    numbers = np.arange(LENGTH * 10).reshape(LENGTH, 10)
    seen = xarray.date_range("2000-01-01", periods=numbers.size, freq="h", calendar=calendar)
    variables = {
        "t": np.where(numbers % 7, numbers / 4, np.nan),
        "count": numbers,
        "wet": numbers % 3 == 0,
        "seen": np.reshape(seen, numbers.shape),
        "wait": numbers.astype("m8[h]").astype("m8[ns]"),
    }
    dataset = xarray.Dataset({name: (("time", "x"), values) for name, values in variables.items()})
    dataset["depth"] = ("y", "x"), numbers / 2
    packed = {"dtype": "i2", "scale_factor": 0.25, "_FillValue": -1, "zlib": True, "chunksizes": (3, 4)}
    dataset.to_netcdf(path, engine="netcdf4", encoding={"t": packed}, unlimited_dims="time")
    return dataset


def check(path, expected):
    xarray.testing.assert_identical(xarray.load_dataset(path, engine="netcdf4"), expected)


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_saving_and_appending_read_parts(reads, calendar):
    expected = source(calendar=calendar)
    with xarray.open_dataset("source.nc", engine="arrayio") as lazy:
        arrayio.to_netcdf(lazy, "out.nc")
        xarray.load_dataset("source.nc").to_netcdf("theirs.nc")
        found, wanted = (xarray.load_dataset(path, decode_cf=False) for path in ("out.nc", "theirs.nc"))
        xarray.testing.assert_identical(found, wanted)
        assert found.t.encoding["chunksizes"] == (3, 4)
        arrayio.to_netcdf(lazy, "out.nc", append_dim="time")
        check("out.nc", xarray.concat([expected] * 2, "time", data_vars="minimal"))
        arrayio.to_netcdf(lazy, "out.nc", encoding={name: {"chunksizes": (2, 10)} for name in lazy})
        check("out.nc", expected)
    assert 0 < max(reads) <= LENGTH * 10 // 2


@pytest.mark.parametrize("mode", ["w", "a"])
def test_parts_come_from_the_file_as_it_was(reads, mode):
    backwards = {"time": slice(None, None, -1), "y": slice(None, None, -1)}
    expected = source().isel(backwards)
    with xarray.open_dataset("source.nc", engine="arrayio") as lazy:
        arrayio.to_netcdf(lazy.isel(backwards), "source.nc", mode)
    check("source.nc", expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        ({"count": {"dtype": "i1"}}, "count has the value"),
        ({"seen": {"units": "days since 2000-01-01", "dtype": "i4"}}, "seen has values .*finer units"),
    ],
)
def test_a_later_part_that_does_not_fit_changes_nothing(reads, encoding, cause):
    expected = source()
    with xarray.open_dataset("source.nc", engine="arrayio") as lazy, pytest.raises(ValueError, match=cause):
        arrayio.to_netcdf(lazy, "source.nc", encoding=encoding)
    check("source.nc", expected)


def test_characters_are_read_in_parts(reads):
    expected = xarray.Dataset({"code": ("x", np.arange(1000).astype("S3"))})
    expected.to_netcdf("source.nc", engine="netcdf4")
    with xarray.open_dataset("source.nc", engine="arrayio") as lazy:
        arrayio.to_netcdf(lazy, "out.nc")
    check("out.nc", expected)
    assert 0 < max(reads) <= 200
