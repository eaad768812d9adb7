"""Where xarray combines the files for `open_mfdataset`, those that do not fit are refused all the same."""

import numpy as np
import pandas as pd
import pytest
import xarray

import arrayio

NESTED = {"combine": "nested", "concat_dim": "time"}
BY_XARRAY = [
    {"preprocess": lambda dataset: dataset},
    {"data_vars": "all", "parallel": True},
    {"combine_attrs": "drop_conflicts", "concat_dim": "time"},
]


def days(first, units="K", calendar="standard"):
    time = xarray.date_range(f"2000-01-{first:02}", periods=3, calendar=calendar)
    t = first + np.arange(6.0).reshape(3, 2)
    return xarray.Dataset({"t": (("time", "x"), t, {"units": units})}, {"time": time, "x": [1.0, 2.0]})


def saved(*datasets):
    for number, dataset in enumerate(datasets):
        dataset.to_netcdf(f"{number}.nc", engine="netcdf4")
    return [f"{number}.nc" for number in range(len(datasets))]


@pytest.mark.parametrize("options", BY_XARRAY, ids=lambda options: next(iter(options)))
@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (days(7, units="degC"), "units"),
        (days(6), "overlap"),
        (days(4) + 1, "overlap"),
        (days(7, calendar="noleap"), "noleap"),
        (days(7).assign_coords(x=[1.0, 2.001]), r"\bx\b"),
        (days(7).expand_dims(version=2), "dimensions"),
    ],
    ids=["units", "touching", "twice", "calendar", "grid", "dimensions"],
)
def test_a_file_that_does_not_fit_is_named(last, cause, options):
    with pytest.raises(ValueError, match=cause) as raised:
        arrayio.open_mfdataset(saved(days(1), days(4), last), **options)
    assert "2.nc" in str(raised.value)


@pytest.mark.parametrize("options", [{}, NESTED], ids=str)
def test_a_missing_variable_is_filled_only_on_request(options):
    paths = saved(days(1).assign(u=days(1).t), days(4))
    with pytest.raises(ValueError, match=r"u cannot .*1\.nc it is missing"):
        arrayio.open_mfdataset(paths, data_vars="all", **options)
    filled = arrayio.open_mfdataset(paths, join="outer", compat="no_conflicts", **options)
    assert filled.u.isnull().any("x").values.tolist() == [False] * 3 + [True] * 3


def test_times_since_different_dates_are_not_joined_undecoded():
    with pytest.raises(ValueError, match=r"time cannot .*1\.nc.*since 2000-01-04"):
        arrayio.open_mfdataset(saved(days(1), days(4)), decode_times=False, data_vars="all", **NESTED)


def test_members_of_other_units_are_refused_unless_preprocess_mends_them():
    paths = saved(days(1), days(1, units="degC"))
    options = {"combine": "nested", "concat_dim": "member"}
    with pytest.raises(ValueError, match=r"1\.nc.*degC"):
        arrayio.open_mfdataset(paths, **options)
    mended = arrayio.open_mfdataset(paths, preprocess=lambda dataset: dataset.t.assign_attrs(units="K"), **options)
    np.testing.assert_array_equal(mended, [days(1).t] * 2)


def test_tiles_stations_and_shared_coordinates_still_fit():
    whole = xarray.concat([days(1), days(4)], "time")
    tiles = [days(first).isel(x=[x]) for first in (4, 1) for x in (0, 1)]
    xarray.testing.assert_identical(arrayio.open_mfdataset(saved(*tiles)).load(), whole)
    stations = saved(days(1).assign_coords(x=["a", "z"]), days(1).assign_coords(x=["m", "n"]))
    with arrayio.open_mfdataset(stations, concat_dim="x", data_vars="all") as dataset:
        assert dataset.x.values.tolist() == ["a", "m", "n", "z"]
    other = days(1).rename(t="u")
    other.x.attrs["units"] = "m"
    assert list(arrayio.open_mfdataset(saved(days(1), other))) == ["t", "u"]


def test_pandas_indexes_as_the_new_dimension_and_from_preprocess():
    members = pd.Index([7, 3], name="member")
    found = arrayio.open_mfdataset(
        saved(days(1), days(1) + 1),
        combine="nested",
        concat_dim=[members],
        preprocess=lambda dataset: dataset.groupby_bins("x", [0, 5]).mean(),
    )
    assert found.t.isel(time=0, x_bins=0).to_series().to_dict() == {7: 1.5, 3: 2.5}


def test_other_axis_orders_and_widths_of_text():
    first = days(1).assign(code=("time", [b"a"] * 3))
    second = days(4).assign(code=("time", [b"abc"] * 3)).transpose("x", "time")
    found = arrayio.open_mfdataset(saved(first, second), engine="netcdf4")
    xarray.testing.assert_identical(found, xarray.concat([first, second], "time"))


@pytest.mark.parametrize("preprocess", [lambda dataset: dataset, lambda dataset: dataset.t], ids=["dataset", "array"])
def test_saving_does_not_pack_with_the_first_files_factors(preprocess):
    parts = days(1), days(4) + 0.25
    for part, scale in zip(parts, (1.0, 0.25), strict=True):
        part.t.encoding = {"dtype": "i2", "scale_factor": scale, "_FillValue": -1}
    arrayio.open_mfdataset(saved(*parts), preprocess=preprocess, **NESTED).to_netcdf("all.nc", engine="netcdf4")
    xarray.testing.assert_equal(xarray.load_dataset("all.nc"), xarray.concat(parts, "time"))


@pytest.mark.parametrize("join", ["outer", "inner"])
def test_grids_that_start_alike_are_aligned_as_by_xarray(join):
    paths = saved(days(1), days(4).assign_coords(x=[1.0, 2.5]))
    options = {"join": join, "data_vars": "all"}
    expected = xarray.open_mfdataset(paths, engine="netcdf4", **options)
    xarray.testing.assert_identical(arrayio.open_mfdataset(paths, **options), expected)
    assert expected.sizes["time"] == 6


def test_files_that_start_alike_on_every_axis_are_refused_though_they_are_aligned():
    with pytest.raises(ValueError, match=r"0\.nc and .*1\.nc overlap"):
        arrayio.open_mfdataset(saved(days(1), days(1).assign_coords(x=[1.0, 2.5])), join="outer")
