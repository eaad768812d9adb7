"""netCDF4 does not mask what is saved from xarray by a valid range that was meant for other numbers."""

import netCDF4
import numpy as np
import pytest
import xarray

import arrayio

RANGES = [{"valid_range": [0, 200]}, {"valid_min": 0, "valid_max": 200}]


def day(number, stored, bounds=RANGES[0], dtype="i2", **attributes):
    path = f"{number}.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time")
        file.createVariable("time", "i4", "time")[:] = [number]
        t = file.createVariable("t", dtype, "time", fill_value=-1)
        t[:] = [stored]
        t.setncatts(attributes | {key: np.array(value, dtype) for key, value in bounds.items()})
    return path


def read(path="out.nc"):
    with netCDF4.Dataset(path) as file:
        return file["t"][:].tolist()


def joined(paths, **options):
    with arrayio.open_mfdataset(paths, **options) as dataset:
        arrayio.to_netcdf(dataset, "out.nc")
    return read()


@pytest.mark.parametrize("options", [{}, {"preprocess": lambda dataset: dataset}])
@pytest.mark.parametrize("bounds", RANGES)
def test_joining_keeps_a_range_only_if_it_holds_for_all_files(bounds, options):
    packing = {"scale_factor": 0.5, "add_offset": 200.0}
    first = day(0, 160, bounds, **packing)
    assert joined([first, day(1, 62, bounds, scale_factor=0.5, add_offset=250.0)], **options) == [280, 281]
    assert joined([first, day(1, 162, bounds, "i4", **packing)], **options) == [280, 281]
    assert joined([first, day(1, 300, {"valid_max": 400}, **packing)], **options) == [280, 350]
    assert joined([first, day(1, 300, bounds, **packing)], **options) == [280, None]
    assert joined([day(0, 160, bounds), day(1, 300, bounds, "i4")], **options) == [160, None]


@pytest.mark.parametrize("chunks", [None, {}])
@pytest.mark.parametrize("bounds", RANGES)
def test_floats_are_not_saved_under_the_range_of_their_packing(bounds, chunks):
    with xarray.open_dataset(day(0, 160, bounds, scale_factor=0.5, add_offset=200.0), chunks=chunks) as dataset:
        with pytest.raises(ValueError, match=r"t would read as missing where it stores 280\.0, since its valid_"):
            arrayio.to_netcdf(dataset.drop_encoding(), "out.nc")
        arrayio.to_netcdf(dataset, "out.nc")
    assert read() == [280]


def test_a_range_that_the_program_states_may_mask():
    arrayio.to_netcdf(xarray.Dataset({"t": ("time", [1.0, 9.0], {"valid_range": [0, 5]})}), "out.nc")
    assert read() == [1, None]


def test_appending_masks_only_what_was_masked():
    def append(path):
        arrayio.to_netcdf(xarray.load_dataset(path), "0.nc", append_dim="time")

    day(0, 160, scale_factor=0.5, add_offset=200.0)
    append(day(1, 62, scale_factor=0.5, add_offset=250.0))
    with pytest.raises(ValueError, match=r"where it stores 260, since its valid_range is \[0, 200\]"):
        append(day(2, 160, scale_factor=0.5, add_offset=250.0))
    append(day(2, -1, scale_factor=0.5, add_offset=250.0))
    append(day(3, 300, scale_factor=0.5, add_offset=200.0))
    assert read("0.nc") == [280, 281, None, None]


def test_a_range_of_unsigned_bytes_is_read_as_unsigned():
    day(0, -100, {"valid_range": [0, -6]}, "i1", _Unsigned="true")
    arrayio.to_netcdf(xarray.Dataset({"t": ("time", [250.0])}, {"time": [1]}), "0.nc", append_dim="time")
    with pytest.raises(ValueError, match="where it stores 251"):
        arrayio.to_netcdf(xarray.Dataset({"t": ("time", [251.0])}, {"time": [2]}), "0.nc", append_dim="time")
    assert read("0.nc") == [156, 250]
