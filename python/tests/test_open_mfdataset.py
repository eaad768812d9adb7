"""`open_mfdataset` gives what xarray's gives with the engine netcdf4."""

import http.server
import pickle
import threading
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray

import arrayio

STRICT = {"data_vars": "minimal", "coords": "different", "compat": "equals", "join": "exact"}


def write(number, *, length=3, epoch=False, packing=False, calendar="standard", change=None, group=None):
    path = f"{number:03}.nc"
    with netCDF4.Dataset(path, "w") as root:
        file = root.createGroup(group) if group else root
        file.title = f"part {number}"
        for name, size in {"time": None, "x": 4, "ends": 2, "letters": 2}.items():
            file.createDimension(name, size)
        days = np.arange(length) + (0 if epoch else 10 * number)
        time = file.createVariable("time", "f8", ["time"])
        time.setncatts({"units": f"days since {2000 + number * epoch}-01-01", "calendar": calendar, "bounds": "span"})
        time[:] = days + 0.5
        file.createVariable("span", "i4", ["time", "ends"])[:] = np.stack([days, days + 1], 1)
        file.createVariable("x", "f4", ["x"])[:] = [1, 2, 3, 4]
        file.createVariable("land", "i1", ["x"])[:] = [0, 1, 1, 0]
        t = file.createVariable(
            "t", "i2", ["time", "x"], fill_value=-1 - number * packing, chunksizes=(2, 4), zlib=True
        )
        t.setncatts({"scale_factor": 0.1 * (1 + number * packing), "add_offset": 270.0, "units": "K"})
        if not packing:
            t.valid_max = np.int16(5)
        t[:] = np.ma.masked_equal(np.arange(4 * length).reshape(-1, 4), 2) + 270 + number
        file.createVariable("count", "i4", ["x", "time"], fill_value=9 if packing and number == 1 else None)[:] = 9
        file.createVariable("code", "S1", ["time", "letters"])[:] = np.full((length, 2), b"abcdefgh"[number % 8 :][:1])
        file.createVariable("place", str, ["time"])[:] = np.array(["Köln" * (number % 3 + 1)] * length, object)
        if change:
            change(file)
    return path


def series(count=4, **options):
    return [write(number, length=2 + number % 3, **options) for number in range(count)]


def reference(paths, **options):
    return xarray.open_mfdataset(paths, engine="netcdf4", **STRICT | options)


def check(found, expected):
    with found, expected:
        for name, variable in expected.variables.items():
            assert (found[name].dtype, found[name].values.dtype) == (variable.dtype, variable.values.dtype), name
        assert found.t.chunks == expected.t.chunks
        xarray.testing.assert_identical(found, expected)


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.parametrize("varies", [{}, {"epoch": True}, {"packing": True}], ids=str)
def test_it_equals_xarrays_result(varies, calendar):
    paths = series(calendar=calendar, **varies)
    check(arrayio.open_mfdataset("*.nc"), reference(paths))
    check(arrayio.open_mfdataset(map(Path, paths[::-1]), concat_dim="time"), reference(paths))


@pytest.mark.parametrize(
    "options",
    [
        {"combine": "nested", "concat_dim": "time"},
        {"combine": "nested", "concat_dim": ["time"], "parallel": False},
        {
            "combine": "nested",
            "concat_dim": "member",
            "join": "outer",
            "data_vars": ["t"],
            "drop_variables": ["span", "count", "code", "place"],
        },
        {"chunks": {"time": 1, "x": 3}},
        {"chunks": -1},
        {"chunks": "auto", "drop_variables": ["place", "absent"]},
        {"decode_cf": False},
        {"decode_times": False},
        {"decode_times": xarray.coders.CFDatetimeCoder(use_cftime=True)},
        {"decode_times": xarray.coders.CFDatetimeCoder(time_unit="s")},
        {"decode_coords": "all"},
        {"mask_and_scale": False, "concat_characters": False},
        {"data_vars": "all"},
        {"data_vars": "minimal", "coords": "minimal", "compat": "override"},
        {"preprocess": lambda dataset: dataset.isel(x=[0, 2])},
        {"combine_attrs": "drop_conflicts"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:The specified chunks")
def test_options_mean_what_they_do_in_xarray(options):
    paths = series()[::-1]
    check(arrayio.open_mfdataset(paths, **options), reference(paths, **options))


def test_groups_and_the_file_for_attributes():
    paths = series(group="a/b")
    options = {"group": "a/b", "attrs_file": str(Path(paths[2]).absolute())}
    check(arrayio.open_mfdataset(paths, **options), reference(paths, **options))


def test_one_file_and_files_of_different_variables():
    first = write(0)
    check(arrayio.open_mfdataset(first), reference([first]))
    whole = xarray.load_dataset(first)
    whole[["t"]].to_netcdf("t.nc")
    whole[["count"]].to_netcdf("count.nc")
    check(arrayio.open_mfdataset(["t.nc", "count.nc"]), reference(["t.nc", "count.nc"]))


def test_a_scalar_that_differs_gets_the_dimension():
    paths = [write(n, change=lambda file, n=n: file.createVariable("run", "i4").assignValue(n)) for n in range(3)]
    assert arrayio.open_mfdataset(paths).run.values.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert arrayio.open_mfdataset(paths, compat="override").run.values.tolist() == 0
    with pytest.raises(ValueError, match="run differs"):
        arrayio.open_mfdataset(paths, data_vars="minimal")


def shift(name):
    def change(file):
        file[name][0] += 1

    return change


@pytest.mark.parametrize("concat_dim", [None, "time"])
@pytest.mark.parametrize("position", [1, 3])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file["x"].__setitem__(0, 0), "/x .*other values"),
        (shift("land"), "/land .*other values"),
        (lambda file: file["t"].setncattr("units", "degC"), "units"),
        (lambda file: file["time"].setncattr("calendar", "360_day"), "calendar"),
        (lambda file: file.renameVariable("count", "other"), "count .*missing"),
        (lambda file: file["time"].__setitem__(slice(None), [0.5, 1.5, 2.5]), "overlap"),
    ],
)
def test_a_file_that_does_not_fit_is_named(change, cause, position, concat_dim):
    paths = series()
    write(position, change=change)
    with pytest.raises(ValueError, match=cause) as raised:
        arrayio.open_mfdataset(paths, concat_dim=concat_dim)
    assert paths[position] in str(raised.value)


def test_override_takes_the_first_files_values():
    paths = series()
    write(2, change=lambda file: (shift("land")(file), file["x"].__setitem__(0, 0)))
    options = {"coords": "minimal", "compat": "override", "join": "override", "combine": "nested", "concat_dim": "time"}
    check(arrayio.open_mfdataset(paths, **options), reference(paths, **options))


def test_bad_arguments_are_refused():
    paths = series()
    Path("bad.nc").write_text("no netCDF")
    for error, cause, given, options in [
        (OSError, "bad.nc", [paths[0], "bad.nc", paths[1]], {}),
        (FileNotFoundError, "absent.nc", [*paths, "absent.nc"], {}),
        (OSError, "no files", [], {}),
        (ValueError, "pattern", "s3://bucket/*.nc", {}),
        (ValueError, "engine", paths, {"engine": "scipy"}),
        (TypeError, "colour", paths, {"colour": 1}),
    ]:
        with pytest.raises(error, match=cause):
            arrayio.open_mfdataset(given, **options)


@pytest.mark.parametrize(("varies", "option"), [("epoch", "decode_times"), ("packing", "mask_and_scale")])
def test_numbers_that_mean_different_things_are_not_joined_undecoded(varies, option):
    with pytest.raises(ValueError, match=r"001\.nc.*decoded"):
        arrayio.open_mfdataset(series(**{varies: True}), **{option: False})


@pytest.mark.filterwarnings("ignore")
def test_dates_beyond_datetime64_need_cftime():
    paths = [write(0, epoch=True), write(290, epoch=True)]
    with pytest.raises(ValueError, match=r"290\.nc.*use_cftime"):
        arrayio.open_mfdataset(paths, concat_dim="time")


def test_saving_does_not_pack_with_the_first_files_factors():
    paths = [write(number, epoch=True, packing=True) for number in (0, 200)]
    with netCDF4.Dataset(paths[1], "a") as file:
        file["t"][0] = 20_000
    arrayio.open_mfdataset(paths).to_netcdf("all.nc", engine="netcdf4")
    xarray.testing.assert_equal(xarray.load_dataset("all.nc"), reference(paths))


def test_a_file_that_has_changed_is_an_error():
    dataset = arrayio.open_mfdataset(series())
    dataset.close()
    write(1, length=5)
    with pytest.raises(OSError, match=r"001\.nc: t has changed"):
        dataset.t.load()


def test_without_dask_it_is_lazy_too(run_python):
    paths = series(packing=True)
    parts = [{"time": [9, 0, 4, 4]}, {"time": slice(None, None, -3), "x": 1}, {"time": 5, "x": [2, 0]}, {"time": []}]
    program = f"""
import pickle, sys
sys.modules["dask"] = None
import arrayio
dataset = arrayio.open_mfdataset("0*.nc")
assert not dataset.t.variable._in_memory
with open("parts", "wb") as file:
    pickle.dump([dataset.isel(part).load() for part in {parts}], file)
"""
    run_python(program)
    with reference(paths) as expected:
        for part, found in zip(parts, pickle.loads(Path("parts").read_bytes()), strict=True):
            xarray.testing.assert_identical(found, expected.load().isel(part))


def test_more_files_than_descriptors(run_python):
    series(120)
    program = """
import resource, arrayio
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
print(int(arrayio.open_mfdataset("*.nc")["count"].sum()))
"""
    assert run_python(program) == f"{9 * 4 * 3 * 120}\n"


def test_urls():
    paths = series(epoch=True)

    class Ranges(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            content = Path(self.path[1:]).read_bytes()
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            part = content[int(first) : int(last) + 1]
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{int(first) + len(part) - 1}/{len(content)}")
            self.send_header("Content-Length", str(len(part)))
            self.end_headers()
            self.wfile.write(part)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urls = [f"http://127.0.0.1:{server.server_port}/{path}" for path in paths]
        check(arrayio.open_mfdataset(urls[::-1]), reference(paths))
        server.shutdown()


def test_the_names_of_the_files_are_in_the_graph_once():
    series(20)
    tasks = dict(arrayio.open_mfdataset("*.nc").t.data.dask).values()
    assert len(tasks) > 20
    assert sum(b"019.nc" in pickle.dumps(task) for task in tasks) == 1


def test_xarray_and_dask_are_imported_only_on_use(run_python):
    assert run_python("import arrayio, sys; print({'xarray', 'dask'} & set(sys.modules))") == "set()\n"
