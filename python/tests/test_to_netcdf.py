"""`to_netcdf` makes the file that xarray's engine netcdf4 makes, and netCDF4 and h5py read it."""

from pathlib import Path

import dask.array
import h5py
import hdf5plugin  # noqa: F401
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray
from distributed import Client

import arrayio

PACKED = {"dtype": "i2", "scale_factor": 0.25, "add_offset": 270.0, "_FillValue": -999}
COMPRESSIONS = ["zlib", "zstd", "bzip2", "szip", "blosc_lz", "blosc_lz4", "blosc_lz4hc", "blosc_zlib", "blosc_zstd"]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client


def weather(start="2000-01-01", length=5, calendar="standard"):
    time = xarray.date_range(start, periods=length + 1, freq="6h", calendar=calendar)
    t = 270 + np.arange(length * 3.0).reshape(-1, 3) / 4
    t[0, 0] = np.nan
    dataset = xarray.Dataset(
        {
            "t": (("time", "x"), t, {"units": "K", "comment": "Größe", "valid": np.int16([1, 2])}),
            "span": (("time", "ends"), np.stack([time[:-1], time[1:]], 1)),
            "wet": (("x", "time"), t.T > 271),
            "place": ("time", np.array(["Köln", "", "Rom", "Oslo", "Bern"] * length, object)[:length]),
            "code": ("time", np.array([b"abc", b"d"] * length)[:length]),
            "wait": ("time", pd.to_timedelta(np.arange(length), "h")),
            "land": ("x", np.uint8([0, 1, 1])),
            "run": 7,
        },
        {"time": ("time", time[:-1], {"bounds": "span"}), "x": [1.0, 2, 3], "name": ("x", ["a", "b", "c"])},
        {"title": "test", "empty": "", "none": [], "words": ["a", "é"], "count": 3, "raw": b"\xff"},
    )
    dataset.time.encoding = {"units": "hours since 2000-01-01", "dtype": "i4"}
    dataset.span.encoding = {"dtype": "i4"}
    dataset.t.encoding = PACKED | {"zlib": True, "chunksizes": (4, 2)}
    return dataset


def described(path):
    """All that netCDF4 shows of a file in its order, and the types that HDF5 has for the attributes."""

    def attributes(item, stored):
        return [(name, repr(item.getncattr(name)), stored.attrs.get_id(name).dtype.kind) for name in item.ncattrs()]

    def variable(item, stored):
        shown = item.name, item.dimensions, str(item.dtype), item.filters(), attributes(item, stored[item.name])
        return *shown, repr(np.asarray(item[...]).tolist())

    def group(item, stored):
        item.set_auto_maskandscale(False)
        return {
            "model": item.data_model,
            "attributes": attributes(item, stored),
            "dimensions": [(name, len(own), own.isunlimited()) for name, own in item.dimensions.items()],
            "types": [repr(own) for own in (*item.enumtypes.values(), *item.cmptypes.values())],
            "variables": [variable(own, stored) for own in item.variables.values()],
            "groups": [(name, group(own, stored[name])) for name, own in item.groups.items()],
        }

    with netCDF4.Dataset(path) as file, h5py.File(path) as stored:
        return group(file, stored)


def check_like_xarray(data, **options):
    arrayio.to_netcdf(data, "ours.nc", **options)
    data.to_netcdf("theirs.nc", engine="netcdf4", **options)
    assert described("ours.nc") == described("theirs.nc")


def load(path, **options):
    return xarray.load_dataset(path, engine="netcdf4", decode_timedelta=True, **options)


def joined(*parts):
    return xarray.concat(parts, "time", data_vars="minimal", coords="minimal", compat="override")


@pytest.mark.parametrize("chunks", [None, 2])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"unlimited_dims": "time"},
        {"group": "a/b"},
        {
            "encoding": {
                "t": {"dtype": "f4", "least_significant_digit": 0, "fletcher32": True},
                "place": {"dtype": "S1"},
            }
        },
    ],
    ids=str,
)
def test_the_file_is_that_of_the_engine_netcdf4(options, chunks):
    dataset = weather()
    check_like_xarray(dataset.chunk(chunks) if chunks else dataset, **options)


def test_the_classic_model():
    check_like_xarray(weather().drop_attrs(deep=False), format="NETCDF4_CLASSIC", unlimited_dims=[])
    for path in "ours.nc", "theirs.nc":
        arrayio.to_netcdf(xarray.Dataset({"more": ("x", [1, 2, 3])}), path, "a")
        assert load(path).more.dtype == "i4"


def test_trees_arrays_enums_and_complex_numbers():
    tree = xarray.DataTree.from_dict({"/": weather(), "a/b": xarray.Dataset({"y": ("x", [1, 2, 3]), "z": ("z", [1])})})
    check_like_xarray(tree, encoding={"/a/b": {"y": {"zlib": True}}}, unlimited_dims={"/": ["time"]})
    check_like_xarray(weather().land.rename(None))
    check_like_xarray(weather().x)
    check_like_xarray(xarray.Dataset({"z": ("x", [1j, 2])}), auto_complex=True)
    sky = np.dtype("u1", metadata={"enum": {"fair": 0, "dull": 1}, "enum_name": "weather"})
    check_like_xarray(weather()[["land"]], encoding={"land": {"dtype": sky}})
    with pytest.raises(ValueError, match="value 2"):
        arrayio.to_netcdf(weather()[["land"]] * 2, "ours.nc", encoding={"land": {"dtype": sky}})


def test_netcdf4_appends_to_the_result():
    arrayio.to_netcdf(weather().chunk(2), "ours.nc", unlimited_dims="time")
    weather().chunk(2).to_netcdf("theirs.nc", engine="netcdf4", unlimited_dims="time")
    for path in "ours.nc", "theirs.nc":
        with netCDF4.Dataset(path, "a") as file:
            file["time"][5], file["t"][5], file["place"][5] = 30, [1, 2, 3], "Wien"
            file.createVariable("later", "f4", ["time", "x"])[:] = 1
    assert described("ours.nc") == described("theirs.nc")


@pytest.mark.parametrize("engine", ["arrayio", "netcdf4"])
@pytest.mark.parametrize("chunks", [None, {}])
def test_saving_over_the_source(engine, chunks):
    weather().to_netcdf("file.nc", engine="netcdf4")
    with xarray.open_dataset("file.nc", engine=engine, chunks=chunks) as source:
        arrayio.to_netcdf(source.assign(u=source.t + 1), "file.nc")
    xarray.testing.assert_equal(load("file.nc"), weather().assign(u=weather().t + 1))


def test_a_dataset_from_a_growing_file_is_added_to_a_fixed_one():
    arrayio.to_netcdf(weather(), "growing.nc", unlimited_dims="time")
    arrayio.to_netcdf(weather().drop_vars("t"), "fixed.nc")
    arrayio.to_netcdf(load("growing.nc"), "fixed.nc", "a")
    xarray.testing.assert_equal(load("fixed.nc"), weather())


def test_adding_to_the_source():
    weather().to_netcdf("file.nc", engine="netcdf4")
    with xarray.open_dataset("file.nc", engine="arrayio", chunks={}) as source:
        arrayio.to_netcdf(source.assign(u=source.t + 1, t=source.t[::-1].variable), "file.nc", "a")
    expected = weather().assign(u=weather().t + 1, t=weather().t[::-1].variable)
    xarray.testing.assert_equal(load("file.nc"), expected)


@pytest.mark.parametrize("chunks", [None, 2])
@pytest.mark.parametrize("calendar", ["standard", "360_day"])
@pytest.mark.parametrize("save", [arrayio.to_netcdf, xarray.Dataset.to_netcdf])
def test_appended_values_get_the_files_encoding(save, calendar, chunks):
    first, second = weather(calendar=calendar), weather("2001-03-04", 6, calendar).drop_encoding()
    second["code"] = second.code.astype("S1")
    save(first, "file.nc", unlimited_dims="time")
    arrayio.to_netcdf(second.chunk(chunks) if chunks else second, "file.nc", append_dim="time")
    xarray.testing.assert_equal(load("file.nc"), joined(first, second))
    with netCDF4.Dataset("file.nc") as file:
        assert (file["time"].units, file["t"].dtype) == ("hours since 2000-01-01", "i2")


def test_appending_large_integers_enums_and_complex_numbers():
    dataset = xarray.Dataset({"n": ("x", [2**60 + 1]), "z": ("x", [1j]), "sky": ("x", np.uint8([1]))})
    sky = np.dtype("u1", metadata={"enum": {"fair": 0, "dull": 1}, "enum_name": "sky_t"})
    encoding = {"n": {"_FillValue": -1}, "sky": {"dtype": sky}}
    arrayio.to_netcdf(dataset, "file.nc", unlimited_dims="x", encoding=encoding, auto_complex=True)
    arrayio.to_netcdf(dataset, "file.nc", append_dim="x", auto_complex=True)
    with pytest.raises(ValueError, match="enum lacks"):
        arrayio.to_netcdf(dataset * 2, "file.nc", append_dim="x", auto_complex=True)
    with netCDF4.Dataset("file.nc", auto_complex=True) as file:
        assert [file[name][:].tolist() for name in dataset] == [[2**60 + 1] * 2, [1j] * 2, [1] * 2]


@pytest.mark.filterwarnings("ignore:Duplicate dimension")
def test_appending_matrices_with_one_dimension_twice():
    dataset = xarray.Dataset({"m": (("n", "x", "x"), [[[1, 2], [3, 4]]])})
    arrayio.to_netcdf(dataset, "file.nc", unlimited_dims=["n", "x"])
    arrayio.to_netcdf(dataset, "file.nc", append_dim="n")
    with pytest.raises(ValueError, match="twice"):
        arrayio.to_netcdf(load("file.nc"), "file.nc", append_dim="x")
    assert load("file.nc").m.values.tolist() == [[[1, 2], [3, 4]]] * 2


def test_appending_undecoded_values_trees_and_the_same_encoding():
    encoding = {"t": PACKED | {"compression": "zstd", "complevel": 2}}
    arrayio.to_netcdf(weather(), "file.nc", unlimited_dims="time", encoding=encoding)
    arrayio.to_netcdf(xarray.load_dataset("file.nc", decode_cf=False), "file.nc", append_dim="time")
    arrayio.to_netcdf(weather(), "file.nc", append_dim="time", encoding=encoding)
    xarray.testing.assert_equal(load("file.nc"), joined(*[weather()] * 3))

    tree = xarray.DataTree.from_dict({"/": xarray.Dataset(coords={"n": [1]}), "a": xarray.Dataset({"y": ("n", [5])})})
    arrayio.to_netcdf(tree, "tree.nc", unlimited_dims={"/": "n"})
    arrayio.to_netcdf(tree, "tree.nc", append_dim="n")
    assert xarray.open_datatree("tree.nc", engine="netcdf4")["a/y"].values.tolist() == [5, 5]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("chunks", [None, 2])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda new: new.assign(t=new.t + 1e5), "t cannot be stored as int16.*would change"),
        (lambda new: new.assign(t=new.t * 0 + 270 - 999 / 4), "t cannot be stored"),
        (lambda new: new.assign(t=new.t * np.inf), "t cannot be stored"),
        (lambda new: new.assign(t=new.t.assign_attrs(units="degC")), "units of t"),
        (lambda new: new.assign(t=new.t.assign_attrs(scale_factor=2.0)), "scale_factor of t"),
        (lambda new: new.assign(t=new.t.T), "t has the dimensions"),
        (lambda new: new.assign(wet=new.wet + 0.5), "wet cannot be stored"),
        (lambda new: new.assign(wet=new.wet * 2), "wet cannot be stored"),
        (lambda new: new.assign(wet=new.wet.where(new.wet)), "wet cannot be stored"),
        (lambda new: new.assign(code=new.code.astype("S5") + b"x"), "code has text that is longer"),
        (lambda new: new.assign(place=new.wait), "place holds text"),
        (lambda new: new.assign(time=new.time + pd.Timedelta("1min")), "time cannot be stored"),
        (lambda new: new.assign(time=range(5)), "time has plain numbers"),
        (lambda new: weather(calendar="noleap"), "has the calendar noleap, but proleptic_gregorian"),
        (lambda new: new.assign(x=[1.0, 2, 4]), "x lacks the dimension"),
        (lambda new: new.isel(x=[0]), "size for existing dimension 'x'"),
        (lambda new: new.drop_vars("wet"), "lacks /wet"),
        (lambda new: new.assign(u=new.t), "u cannot be appended"),
        (lambda new: new.rename(time="date"), "none of the dataset's"),
    ],
)
def test_what_does_not_fit_is_refused_and_changes_nothing(change, cause, chunks):
    arrayio.to_netcdf(weather(), "file.nc", unlimited_dims="time")
    before = described("file.nc")
    new = change(weather("2001-01-01").chunk(chunks) if chunks else weather("2001-01-01"))
    with pytest.raises(ValueError, match=cause):
        arrayio.to_netcdf(new, "file.nc", append_dim="time")
    assert described("file.nc") == before


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"append_dim": "time"}, ValueError, "fixed length.*unlimited_dims"),
        ({"append_dim": "time", "mode": "w"}, ValueError, "mode"),
        ({"mode": "w-"}, FileExistsError, "file.nc"),
        ({"mode": "a", "encoding": {"t": {"dtype": "f4"}}}, ValueError, "already"),
        ({"mode": "a", "format": "NETCDF4_CLASSIC"}, ValueError, "format"),
        ({"mode": "a", "unlimited_dims": "time"}, ValueError, "fixed length"),
        ({"format": "NETCDF3_CLASSIC"}, ValueError, "format"),
        ({"encoding": {"t": {"colour": 1}}}, ValueError, "colour"),
        ({"encoding": {"t": {"compression": "lzf"}}}, ValueError, "lzf"),
        ({"encoding": {"t": {"significant_digits": 2}}}, ValueError, "significant_digits"),
        ({"encoding": {"t": {"contiguous": True, "zlib": True}}}, ValueError, "contiguous"),
    ],
)
def test_options_are_refused_rather_than_ignored(options, error, cause):
    arrayio.to_netcdf(weather(), "file.nc")
    before = described("file.nc")
    with pytest.raises(error, match=cause):
        arrayio.to_netcdf(weather(), "file.nc", **options)
    assert described("file.nc") == before


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("chunks", [None, 2])
def test_an_encoding_that_no_longer_fits_spoils_nothing(chunks):
    weather().to_netcdf("old.nc", engine="netcdf4")
    dataset = load("old.nc")
    dataset.name.encoding["dtype"] = np.dtype("U1")
    dataset["name"] = dataset.name.copy(data=["longer", "b", "c"])
    dataset = dataset.chunk(chunks) if chunks else dataset
    arrayio.to_netcdf(dataset, "file.nc")
    assert load("file.nc").name[0] == "longer"
    with pytest.raises(ValueError, match=r"t has the value.*drop_encoding"):
        arrayio.to_netcdf(dataset.assign(t=dataset.t.copy(data=dataset.t.data * 100)), "file.nc")
    with pytest.raises(ValueError, match="t has NaN"):
        arrayio.to_netcdf(dataset, "file.nc", encoding={"t": {"dtype": "i4"}})


def test_a_failing_task_leaves_no_file():
    def fail(block, block_id):
        return block if block_id != (3,) else 1 // 0

    values = dask.array.ones(8, chunks=2).map_blocks(fail, dtype="f8")
    with pytest.raises(ZeroDivisionError):
        arrayio.to_netcdf(xarray.Dataset({"v": ("x", values)}), "file.nc")
    assert list(Path().iterdir()) == []


def test_the_file_appears_when_the_delayed_is_computed():
    delayed = arrayio.to_netcdf(weather().chunk(2), "file.nc", compute=False)
    assert not Path("file.nc").exists()
    delayed.compute()
    xarray.testing.assert_equal(load("file.nc"), weather())


def test_compressors_survive_reading_and_saving():
    dataset = xarray.Dataset({name: ("x", np.arange(512) // 9) for name in COMPRESSIONS})
    check_like_xarray(dataset, encoding={name: {"compression": name, "blosc_shuffle": 2} for name in COMPRESSIONS})
    arrayio.to_netcdf(load("theirs.nc"), "again.nc")
    assert described("again.nc") == described("theirs.nc")


def test_workers_write_every_compression_with_ragged_edges(client):
    field = np.random.default_rng(0).integers(0, 9, (23, 50, 41)).astype("f4")
    dataset = xarray.Dataset({name: (("time", "y", "x"), field) for name in [*COMPRESSIONS, "plain"]})
    lazy = dataset.chunk(time=7, y=30)
    encoding = {name: {"compression": name, "chunksizes": (5, 16, 32), "fletcher32": True} for name in COMPRESSIONS}
    with client.as_current(), dask.config.set(scheduler=client):
        arrayio.to_netcdf(lazy, "file.nc", encoding=encoding, unlimited_dims="time")
        arrayio.to_netcdf(lazy, "file.nc", append_dim="time")
    expected = np.concatenate([field, field])
    with netCDF4.Dataset("file.nc") as file, h5py.File("file.nc") as stored:
        for name in dataset:
            assert np.array_equal(file[name][:], expected), name
            assert np.array_equal(stored[name], expected), name


def test_workers_read_the_file_that_they_add_to(client):
    arrayio.to_netcdf(weather(), "file.nc", unlimited_dims="time")
    with client.as_current(), dask.config.set(scheduler=client):
        source = xarray.open_dataset("file.nc", engine="arrayio", chunks={})
        arrayio.to_netcdf(source, "file.nc", append_dim="time")
        source = xarray.open_dataset("file.nc", engine="arrayio", chunks={})
        arrayio.to_netcdf(source[["t"]].assign(t=source.t.variable[::-1] + 1), "file.nc", "a")
    expected = joined(weather(), weather())
    xarray.testing.assert_equal(load("file.nc"), expected.assign(t=expected.t.variable[::-1] + 1))


def test_workers_read_many_files_and_write_strings_and_times(client):
    parts = [weather(f"{year}-01-01") for year in range(2000, 2004)]
    for number, part in enumerate(parts):
        part.to_netcdf(f"{number}.nc", engine="netcdf4")
    with client.as_current(), dask.config.set(scheduler=client):
        with arrayio.open_mfdataset("[0-2].nc") as source:
            arrayio.to_netcdf(source, "0.nc", unlimited_dims="time")
        arrayio.to_netcdf(parts[3].chunk(2), "0.nc", append_dim="time")
    xarray.testing.assert_equal(load("0.nc"), joined(*parts))
    with h5py.File("0.nc") as stored:
        assert stored["place"].asstr()[:].tolist() == joined(*parts).place.values.tolist()


@pytest.mark.parametrize("chunks", [None, 2])
def test_a_value_that_packs_to_the_fill_value_is_refused(chunks):
    dataset = xarray.Dataset({"t": ("x", [0, np.nan, 20.3, 300])})
    dataset = dataset.chunk(chunks) if chunks else dataset
    with pytest.raises(ValueError, match=r"t has the value 20\.3.*-999, the mark of missing"):
        arrayio.to_netcdf(dataset, "out.nc", encoding={"t": PACKED})
    arrayio.to_netcdf(dataset.where(dataset.t != 20.3, 20.5), "out.nc", encoding={"t": PACKED})
    np.testing.assert_array_equal(xarray.load_dataset("out.nc").t, [0, np.nan, 20.5, 300])


def test_adding_a_variable_on_another_grid_does_not_relabel_the_others():
    dataset = xarray.Dataset({"t": ("x", [5, 6])}, {"x": [1.0, 2.0]})
    arrayio.to_netcdf(dataset, "out.nc")
    with pytest.raises(ValueError, match=r"x has other values .* /t"):
        arrayio.to_netcdf(dataset.rename(t="u").isel(x=[1, 0]), "out.nc", "a")
    xarray.testing.assert_identical(xarray.load_dataset("out.nc"), dataset)
    arrayio.to_netcdf(xarray.Dataset(coords={"x": [3.0, 4.0]}), "out.nc", "a")
    xarray.testing.assert_identical(xarray.load_dataset("out.nc"), dataset.assign_coords(x=[3.0, 4.0]))


def test_the_engine_and_inherited_coordinates_are_xarrays_options():
    tree = xarray.DataTree.from_dict(
        {"/": xarray.Dataset(coords={"x": [1, 2]}), "a": xarray.Dataset({"t": ("x", [3, 4])})}
    )
    options = {"engine": "netcdf4", "write_inherited_coords": True}
    tree.to_netcdf("theirs.nc", **options)
    arrayio.to_netcdf(tree, "ours.nc", **options)
    assert described("ours.nc") == described("theirs.nc")
    with pytest.raises(ValueError, match="engine cannot be 'scipy'"):
        arrayio.to_netcdf(tree, "ours.nc", engine="scipy")
