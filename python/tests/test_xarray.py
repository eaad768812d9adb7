"""The engine for xarray gives what the engine netcdf4 gives."""

import io
import pickle
import shutil
import threading
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray

CORPUS = Path(__file__).parents[3] / "shared"
DESCRIPTORS = Path("/proc/self/fd")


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


@pytest.fixture
def all_kinds():
    """A variable of each of netCDF4's types, and one for each of its compressors."""
    with netCDF4.Dataset("kinds.nc", "w") as file:
        file.createDimension("x", 256)
        file.createDimension("two", 2)
        for code in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]:
            file.createVariable(code, code, ["x"], fill_value=7)[:9] = range(9)
            file.createVariable(f"big_{code}", f">{code}", ["x"], endian="big")[:9] = range(9)
        file.createVariable("rounded", "f4", ["x"], least_significant_digit=2)[:] = 1.2345
        file.createVariable("quantized", "f4", ["x"], significant_digits=2, fletcher32=True)[:] = 1.2345
        file.createVariable("flag", "S1", ["x"], fill_value=b"\xfe")[0] = b"a"
        file.createVariable("blank", "S1", ["x"], fill_value=b"\0")[0] = b"a"
        file.createVariable("text", str, ["x"], fill_value="none")[0] = "Köln"
        sky = file.createEnumType("u2", "sky_t", {"fair": 0, "dull": 300, "unknown": 9})
        file.createGroup("a/b").createVariable("sky", sky, ["x"], fill_value=9)[:2] = [300, 0]
        file.createVariable("wet", file.createEnumType("i1", "wet_t", {"FALSE": 0, "TRUE": 1}), ["x"])[:] = 1
        ragged = file.createVariable("ragged", file.createVLType("i4", "ragged_t"), ["two"])
        ragged[0], ragged[1] = np.int32([5]), np.int32([6])
        for name in "zlib", "zstd", "bzip2", "szip", "blosc_lz", "blosc_lz4", "blosc_lz4hc", "blosc_zlib", "blosc_zstd":
            file.createVariable(name, "i4", ["x"], compression=name, complevel=3, blosc_shuffle=2)[:] = 1
        file.createVariable("fast", "i4", ["x"], compression="zstd", complevel=-2)[:] = 1
        file.createVariable("ec", "i4", ["x"], compression="szip", szip_coding="ec", szip_pixels_per_block=16)[:] = 1
    return "kinds.nc"


def encodings(group):
    """They are compared as text, since NaN is not equal to itself. A dtype is equal whatever its metadata."""
    return {
        name: {key: (repr(value), getattr(value, "metadata", None)) for key, value in variable.encoding.items()}
        for name, variable in group.variables.items()
    }


def check(path, **options):
    expected = xarray.open_groups(path, engine="netcdf4", **options)
    found = xarray.open_groups(path, engine="arrayio", **options)
    assert list(found) == list(expected)
    for name, group in expected.items():
        xarray.testing.assert_identical(found[name], group)
        assert {k: v.dtype for k, v in found[name].variables.items()} == {
            k: v.dtype for k, v in group.variables.items()
        }
        assert found[name].encoding == group.encoding
        assert encodings(found[name]) == encodings(group)
    for group in expected.values():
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
@pytest.mark.parametrize("options", [{}, {"decode_cf": False}, {"concat_characters": False}])
def test_all_types_and_compressors_have_the_encoding_of_netcdf4(all_kinds, options):
    check(all_kinds, **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("group", ["a", "/a/", "a/b", "/"])
def test_groups_below_another_have_relative_keys(all_kinds, group):
    check(all_kinds, group=group)
    ours, theirs = (xarray.open_datatree(all_kinds, engine=engine, group=group) for engine in ("arrayio", "netcdf4"))
    assert ours.groups == theirs.groups


@pytest.mark.parametrize("auto_complex", [False, True])
def test_numbers_are_complex_only_on_request(auto_complex):
    with netCDF4.Dataset("complex.nc", "w") as file:
        file.createDimension("x", 256)
        file.createDimension("ri", 2)
        for name, members in {"pair": "ri", "parts": ["real", "imag"], "wind": "uv"}.items():
            record = np.dtype([(member, "f4") for member in members])
            variable = file.createVariable(name, file.createCompoundType(record, f"{name}_t"), ["x"])
            variable[:] = np.arange(512, dtype="f4").view(record)
        file.createVariable("two_parts", "f8", ["x", "ri"], chunksizes=(8, 2))[:] = np.arange(512).reshape(256, 2)
    check("complex.nc", auto_complex=auto_complex)


def test_it_takes_what_netcdf4_takes(weather, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    content = Path(weather).read_bytes()
    for file in f"~/{weather}", Path("~", weather), content, memoryview(content):
        check(file)
    for options in {"lock": False}, {"lock": threading.Lock()}, {"diskless": True, "format": "NETCDF4"}:
        check(weather, **options)
    with pytest.raises(ValueError, match="only reads"):
        xarray.open_dataset(weather, engine="arrayio", mode="a")


def test_reads_wait_for_a_given_lock(weather):
    lock = threading.Lock()
    reader = threading.Thread(target=xarray.open_dataset(weather, engine="arrayio", lock=lock).load)
    with lock:
        reader.start()
        reader.join(0.2)
        assert reader.is_alive()
    reader.join()


@pytest.mark.skipif(not DESCRIPTORS.is_dir(), reason="it counts descriptors as Linux lists them")
def test_only_the_files_in_xarrays_cache_are_open(weather):
    before = len(list(DESCRIPTORS.iterdir()))
    with xarray.set_options(file_cache_maxsize=3):
        opened = [xarray.open_dataset(shutil.copy(weather, f"{n}.nc"), engine="arrayio") for n in range(20)]
        assert [float(dataset.scalar) for dataset in opened] == [7] * 20
        assert len(list(DESCRIPTORS.iterdir())) <= before + 3
    for dataset in opened:
        dataset.close()
    assert len(list(DESCRIPTORS.iterdir())) <= before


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


@pytest.mark.parametrize("decode_cf", [True, False])
def test_strings_of_a_fixed_length_are_text(decode_cf):
    with h5py.File("fixed.h5", "w") as file:
        file["words"] = np.array([[b"ab", "Köln".encode()], [b"", b"a\0b"]])
        file["word"] = np.bytes_(b"alone")
    check("fixed.h5", decode_cf=decode_cf)


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
def test_netcdf_3_is_named(format):
    netCDF4.Dataset("old.nc", "w", format=format).close()
    for file in "old.nc", Path("old.nc").read_bytes():
        with pytest.raises(OSError, match=r"netCDF-3.*nccopy"):
            xarray.open_dataset(file, engine="arrayio")


def test_the_text_of_an_attribute_goes_on_after_a_zero():
    with netCDF4.Dataset("zero.nc", "w") as file:
        file.note = "a\0b"
    check("zero.nc")
