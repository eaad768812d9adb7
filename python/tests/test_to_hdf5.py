"""`to_hdf5` on the schedulers of the client's own process. h5py reads the results."""

import collections
import gc
import io
import tracemalloc
from pathlib import Path

import dask
import dask.array as da
import h5py
import netCDF4
import numpy as np
import pytest
import xarray
from dask.diagnostics import ProgressBar

import arrayio
from arrayio._transaction import Region, Transaction

FIELD = np.random.default_rng(0).integers(0, 1000, (23, 50, 41))


@pytest.fixture
def old():
    with h5py.File("out.h5", "w") as file:
        file["old"] = FIELD
    return Path("out.h5").read_bytes()


def read(name, path="out.h5"):
    with h5py.File(path) as file:
        return file[name][()]


@pytest.mark.parametrize(
    ("scheduler", "chunks"),
    [("synchronous", (3, 7, 11)), *(("threads", each) for each in [True, None, (5, 20, 41), (23, 2, 2), (1, 50, 41)])],
)
def test_chunks_need_not_match(scheduler, chunks):
    arrays = {"regular": da.from_array(FIELD, (5, 20, -1)), "a/b": da.from_array(FIELD, ((1, 0, 20, 2), 17, 40))}
    with dask.config.set(scheduler=scheduler):
        arrayio.to_hdf5("out.h5", arrays | {"numpy": FIELD}, chunks=chunks)
    with h5py.File("out.h5") as file:
        assert all(np.array_equal(file[name], FIELD) for name in [*arrays, "numpy"])
        assert file["regular"].chunks == ((5, 20, 41) if chunks is True else chunks)


def test_scalars_empty_arrays_lists_and_other_libraries_arrays(old):
    with h5py.File("out.h5") as source:
        arrays = {
            "sum": da.from_array(FIELD, 20).sum(),
            "number": 2.5,
            "word": "grün",
            "empty": da.zeros((0, 3)),
            "nothing": np.zeros((2, 0), "i2"),
            "list": [[1, 2], [3, 4]],
            "words": ["a", "bc"],
            "h5py": source["old"],
            "xarray": xarray.DataArray(FIELD).chunk(20),
        }
        arrayio.to_hdf5("new.h5", arrays, compression="gzip")
    with h5py.File("new.h5") as file:
        assert (file["sum"][()], file["number"][()], file["word"].asstr()[()]) == (FIELD.sum(), 2.5, "grün")
        assert (file["empty"].shape, file["nothing"].shape, file["nothing"].dtype) == ((0, 3), (2, 0), "i2")
        assert (file["list"][()].tolist(), file["words"][()].tolist()) == ([[1, 2], [3, 4]], [b"a", b"bc"])
        assert all(np.array_equal(file[name], FIELD) and file[name].compression for name in ("h5py", "xarray"))


def test_libhdf5_grows_the_result_and_finds_the_fill_value():
    options = {"chunks": (4,), "maxshape": (None,), "fillvalue": -1, "dtype": ">i2"}
    arrayio.to_hdf5("out.h5", {"x": da.arange(10, chunks=3)}, **options)
    with h5py.File("out.h5", "r+") as file:
        file["x"].resize((13,))
        assert (file["x"].dtype, file["x"][()].tolist()) == (">i2", [*range(10), -1, -1, -1])


@pytest.mark.parametrize("shape", [(1_000_003,), (2500, 2500), (12, 1001, 1001)])
def test_default_chunks_are_small_and_waste_little(shape):
    source = da.ones(shape, chunks=1000 if len(shape) > 1 else -1, dtype="f8" if len(shape) == 1 else "u2")
    arrayio.to_hdf5("out.h5", {"x": source})
    with h5py.File("out.h5") as file:
        assert np.prod(file["x"].chunks) * source.itemsize <= 4 << 20
        assert (file["x"][()] == 1).all()
    assert Path("out.h5").stat().st_size < 1.3 * source.nbytes


@pytest.mark.parametrize("options", [{"chunks": (4, 16, 41), "compression": "gzip"}, {}])
@pytest.mark.parametrize(("start", "stop"), [(6, 23), (5, 7), (8, 21)])
def test_a_region_may_begin_and_end_inside_chunks_that_hold_data(options, start, stop):
    with h5py.File("out.h5", "w") as file:
        file.create_dataset("x", data=FIELD, **options)
    expected = FIELD.copy()
    expected[start:stop, 3:] *= -1
    with Transaction("out.h5", "a") as out:
        out.store([Region(da.from_array(expected[start:stop, 3:], (3, 30, -1)), out.file["x"], (start, 3, 0))])
    assert np.array_equal(read("x"), expected)


@pytest.mark.parametrize("compute", [True, False])
def test_shared_tasks_run_once_and_progress_is_shown(compute):
    runs = collections.Counter()

    def load(block, block_id):
        runs[block_id] += 1
        return block

    source = da.from_array(FIELD, 20).map_blocks(load, meta=FIELD[:0])
    with ProgressBar(out=(shown := io.StringIO())):
        later = arrayio.to_hdf5("out.h5", {"plus": source + 1, "twice": source * 2}, compute=compute)
        if not compute:
            assert not runs and not Path("out.h5").exists()
            later.compute()
    assert set(runs.values()) == {1} and "100% Completed" in shown.getvalue()
    assert np.array_equal(read("plus"), FIELD + 1) and np.array_equal(read("twice"), FIELD * 2)


def test_memory_holds_a_few_blocks():
    source = da.random.default_rng(0).random((64, 256, 256), chunks=(1, 256, 256))
    tracemalloc.start()
    with dask.config.set(scheduler="threads", num_workers=2):
        arrayio.to_hdf5("out.h5", {"plus": source + 1, "twice": source * 2}, chunks=(2, 128, 256))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < source.nbytes / 3


@pytest.mark.parametrize("opener", [h5py.File, arrayio.h5.File, netCDF4.Dataset])
def test_saving_over_the_file_that_is_being_read(old, opener):
    with opener("out.h5") as file:
        source = da.from_array(file["old"], 20, lock=True)
        arrayio.to_hdf5("out.h5", {"old": source + 1})
        assert np.array_equal(file["old"][...], FIELD)
    assert np.array_equal(read("old"), FIELD + 1)


def test_modes(old):
    arrayio.to_hdf5("out.h5", {"new": da.arange(5)}, mode="a")
    assert np.array_equal(read("old"), FIELD) and read("new").tolist() == [0, 1, 2, 3, 4]
    arrayio.to_hdf5(Path("made.h5"), {"new": [1]}, mode="a")
    assert read("new", "made.h5") == [1]
    with pytest.raises(FileExistsError):
        arrayio.to_hdf5("out.h5", {}, mode="x")
    with pytest.raises(FileNotFoundError):
        arrayio.to_hdf5("missing.h5", {}, mode="r+")


def interrupt(_block):
    raise KeyboardInterrupt


@pytest.mark.parametrize("mode", ["w", "a"])
@pytest.mark.parametrize(
    ("source", "options", "error", "words"),
    [
        (da.arange(9, chunks=3).map_blocks(interrupt, meta=np.arange(0)), {}, KeyboardInterrupt, None),
        (da.arange(9, chunks=3).map_blocks(lambda block: block[:1]), {}, ValueError, "its chunks say"),
        (da.arange(9).map_blocks(lambda block: block / 2, dtype="i8"), {}, ValueError, "cannot hold"),
        (da.arange(9)[da.arange(9) > 3], {}, ValueError, "compute_chunk_sizes"),
        (da.from_array(np.array([1, None]), 1), {}, TypeError, None),
        (dask.delayed(1), {}, TypeError, "only arrays"),
        (da.arange(9, chunks=3).map_blocks(np.tile, 2), {"chunks": (2,)}, ValueError, "'/x' has the shape"),
        (da.ma.masked_less(da.arange(9), 3), {}, ValueError, "'/x' has masked elements"),
        (np.ma.masked, {}, ValueError, "'/x' has masked elements"),
        (np.arange(9).astype("M8[s]"), {}, TypeError, "the array 'x'"),
        (da.arange(9), {"dtype": "(2,)f4"}, TypeError, "has a shape"),
        (da.arange(9), {"compresion": "gzip"}, TypeError, "compresion"),
        (da.arange(9), {"external": "raw.bin"}, ValueError, "external"),
    ],
)
def test_a_failure_leaves_the_file_as_it_was(old, mode, source, options, error, words):
    with pytest.raises(error, match=words), dask.config.set(scheduler="synchronous"):
        arrayio.to_hdf5("out.h5", {"first": np.arange(9), "x": source}, mode, **options)
    assert Path("out.h5").read_bytes() == old and [*Path().iterdir()] == [Path("out.h5")]


def test_a_name_that_exists_is_refused(old):
    with pytest.raises(ValueError, match="already exists"):
        arrayio.to_hdf5("out.h5", {"old": da.arange(3)}, mode="a")
    assert Path("out.h5").read_bytes() == old


def test_an_array_without_a_name_is_refused():
    with pytest.raises(TypeError, match="needs a name"):
        arrayio.to_hdf5("out.h5", {None: [1]})


@pytest.mark.parametrize("chunks", [None, True, (3,)])
def test_masked_elements_become_the_fill_value(chunks):
    masked = np.ma.masked_array(np.arange(4, dtype="u1"), [0, 1, 0, 1])
    arrays = {"numpy": masked, "dask": da.from_array(masked, 2), "scalar": masked[1]}
    arrayio.to_hdf5("out.h5", arrays, chunks=chunks, dtype="f4", fillvalue=-0.5)
    assert read("numpy").tolist() == read("dask").tolist() == [0, -0.5, 2, -0.5] and read("scalar") == -0.5


def test_records_are_masked_by_member_and_an_empty_mask_needs_no_fill_value():
    records = np.ma.masked_array([(1, 2), (3, 4)], [(0, 1), (0, 0)], "i4,f4")
    arrayio.to_hdf5("out.h5", {"x": records}, fillvalue=np.array((-1, -2), records.dtype))
    arrayio.to_hdf5("out.h5", {"whole": records[1:]}, "a")
    assert read("x").tolist() == [(1, -2), (3, 4)] and read("whole").tolist() == [(3, 4)]


def test_a_packed_variable_is_not_cut_to_the_dtype_that_it_states():
    with netCDF4.Dataset("packed.nc", "w") as file:
        file.createDimension("n", 2)
        packed = file.createVariable("x", "i2", ["n"])
        packed.scale_factor = 0.25
        packed[:] = [0.25, 1.5]
        with pytest.raises(ValueError, match="cannot hold"):
            arrayio.to_hdf5("out.h5", {"x": packed})
        arrayio.to_hdf5("out.h5", {"x": packed}, dtype="f4")
    assert read("x").tolist() == [0.25, 1.5]


@pytest.mark.parametrize(("blocks", "expected"), [([1, 2.5], [1, 2.5]), (["a", "bcd"], [b"a", b"bcd"])])
def test_rechunking_cuts_no_block_to_the_type_of_its_neighbour(blocks, expected):
    dtype = np.array(blocks).dtype
    source = da.concatenate([da.from_delayed(dask.delayed(np.array)([each]), (1,), dtype) for each in blocks])
    arrayio.to_hdf5("out.h5", {"x": source}, chunks=(2,))
    assert read("x").tolist() == expected


def is_untouched(old):
    """Opening for writing fails while anyone holds the file."""
    unchanged = Path("out.h5").read_bytes() == old
    h5py.File("out.h5", "r+").close()
    return unchanged and [*Path().iterdir()] == [Path("out.h5")]


@pytest.mark.parametrize("mode", ["w", "a"])
def test_a_deferred_job_gives_way_to_the_next(old, mode):
    earlier = arrayio.to_hdf5("out.h5", {"x": da.arange(3)}, mode, compute=False)
    later = arrayio.to_hdf5("out.h5", {"x": [7]}, mode, compute=False)
    with pytest.raises(OSError, match="gave way to a later one"):
        earlier.compute()
    later.compute()
    assert read("x") == [7] and [*Path().iterdir()] == [Path("out.h5")]


@pytest.mark.parametrize("mode", ["w", "a"])
def test_a_deferred_job_that_fails_lets_go_of_its_file(old, mode):
    source = da.arange(9).map_blocks(interrupt, meta=np.arange(0))
    later = arrayio.to_hdf5("out.h5", {"x": source}, mode, compute=False)
    with pytest.raises(KeyboardInterrupt):
        dask.compute(later, da.ones(3), scheduler="synchronous")
    assert is_untouched(old)


def test_a_deferred_job_lasts_as_long_as_a_graph_has_it(old):
    arrayio.to_hdf5("out.h5", {"x": da.arange(3)}, "a", compute=False)
    outer = dask.delayed(list)([arrayio.to_hdf5("other.h5", {"x": da.arange(3)}, compute=False)])
    gc.collect()
    outer.compute()
    assert read("x", "other.h5").tolist() == [0, 1, 2]
    Path("other.h5").unlink()
    assert is_untouched(old)


def test_dask_is_optional(run_python):
    run_python("import sys; sys.modules['dask'] = None; import arrayio; arrayio.to_hdf5('out.h5', {'x': [1, 2]})")
    assert read("x").tolist() == [1, 2]


def test_a_program_that_ends_without_computing_changes_nothing(old, run_python):
    run_python("""
from arrayio import to_hdf5
kept = to_hdf5("out.h5", {"x": [1]}, "a", compute=False), to_hdf5("new.h5", {"x": [1]}, compute=False)
""")
    assert is_untouched(old)


def test_the_next_save_removes_what_a_killed_one_left(old, run_python):
    run_python("""
import os
from arrayio._transaction import Transaction
started = [Transaction(name, "w") for name in ("out.h5", "out.h5-2")]
started[0].file["x"] = range(1000)
os._exit(0)
""")
    (left,) = Path().glob(".arrayio-out.h5-??????")
    Path(".arrayio-out.h5-whole1").write_bytes(old)
    others = set(Path().iterdir()) - {left}
    with Transaction("out.h5", "w") as running:
        assert not left.exists()
        running.file["x"] = [1]
        arrayio.to_hdf5("out.h5", {"x": [2]})
    assert read("x") == [1] and set(Path().iterdir()) == others and len(others) == 3
