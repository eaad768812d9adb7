"""What the stand-in adds to h5py, and what h5py must be able to read of its files."""

import io
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from types import ModuleType

import h5py
import hdf5plugin
import numpy as np
import pytest

from arrayio import h5

GRID = np.arange(600, dtype="i4").reshape(20, 30)


def test_lists_come_in_any_order():
    with h5.File("x.h5", "w") as file:
        grid = file.create_dataset("x", data=GRID, chunks=(4, 4))
        assert np.array_equal(grid[[7, 0, 7, -1], 2:5], GRID[[7, 0, 7, -1], 2:5])
        grid[0, [5, 1]] = [-5, -1]
    assert h5py.File("x.h5")["x"][0, :6].tolist() == [0, -1, 2, 3, 4, -5]


def test_a_large_broadcast_is_written_in_blocks():
    row = np.arange(1000, dtype="f8")
    with h5.File("x.h5", "w") as file:
        file.create_dataset("x", (2, 10_001, 1000), "f8", chunks=(1, 100, 1000), compression="lzf")[1, ::2] = row
    with h5py.File("x.h5") as file:
        assert np.array_equal(file["x"][1, :, 7], [7, 0] * 5000 + [7])
        assert np.array_equal(file["x"][1, -1], row)


@pytest.mark.parametrize("chunks", [None, (1000, 7)])
def test_a_member_of_a_large_table_is_set_in_little_memory(chunks):
    table = np.zeros((100_000, 20), [("id", "i8"), ("t", "f8"), ("place", "f4", 3)])
    table["id"] = np.arange(table.size).reshape(table.shape)
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", data=table, chunks=chunks)
    times = np.arange(100_000.0).reshape(-1, 1)
    with h5.File("x.h5", "r+") as file:
        tracemalloc.start()
        file["x"]["t"] = times
        file["x"][5:, 1:, "place"] = [1, 2, 3]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < table.nbytes / 4
    table["t"] = times
    table["place"][5:, 1:] = [1, 2, 3]
    with h5py.File("x.h5") as file:
        assert np.array_equal(file["x"], table)


@pytest.mark.parametrize("length", [0, 9, 700_001])
@pytest.mark.parametrize("chunks", [None, True])
@pytest.mark.parametrize(("given", "stored"), [("f8", "f4"), (">f8", "i1"), ("i8", ">u2"), ("i2", "f8"), ("f4", "f2")])
def test_numbers_of_another_type_are_rounded_or_saturated(length, chunks, given, stored):
    data = np.random.default_rng(0).normal(0, 900, 2 * length).astype(given)[::2]
    with h5.File("x.h5", "w") as file:
        file.create_dataset("x", data=data, dtype=stored, chunks=chunks)
    if np.dtype(stored).kind != "f":
        data = data.clip(np.iinfo(stored).min, np.iinfo(stored).max)
    with h5py.File("x.h5") as file:
        np.testing.assert_array_equal(file["x"][...], data.astype(stored), strict=True)


PLUGINS = [hdf5plugin.Bitshuffle(), hdf5plugin.Blosc("zstd", 3, 2), hdf5plugin.Blosc2(), hdf5plugin.BZip2()]
PLUGINS += [hdf5plugin.LZ4(), hdf5plugin.Zfp(reversible=True), hdf5plugin.Zstd()]


@pytest.mark.parametrize("options", [*PLUGINS, {"compression": "szip"}, {"scaleoffset": 0}], ids=repr)
def test_filters_pass_between_the_two(options):
    for writer, reader in [(h5, h5py), (h5py, h5)]:
        with writer.File("x.h5", "w") as file:
            file.create_dataset("x", data=GRID, **options)
        with reader.File("x.h5") as file:
            assert np.array_equal(file["x"], GRID)
            assert file["x"].filter_ids == ({"szip": 4, None: 6}.get(code := options.get("compression"), code),)


def test_chunks_are_chosen_as_by_h5py():
    random = np.random.default_rng(0)
    for _ in range(2000):
        shape = tuple(int(10 ** random.uniform(-0.3, 4)) for _ in range(random.integers(1, 5)))
        size = int(random.choice([1, 4, 8, 300]))
        assert h5.filters.guess_chunk(shape, None, size) == h5py.filters.guess_chunk(shape, None, size)


def test_other_files_need_the_option_beyond_the_own_folder():
    Path("inner").mkdir()
    with h5.File("outer.h5", "w") as outer, h5.File("inner/x.h5", "w") as file:
        outer["x"] = 5
        file["link"] = h5.ExternalLink("../outer.h5", "x")
    for mode in ("r", "r+"):
        with h5.File("inner/x.h5", mode) as file, pytest.raises(PermissionError, match="other_files"):
            file.get("link")
        for allowed in (True, "."):
            with h5.File("inner/x.h5", mode, other_files=allowed) as file:
                assert file["link"][()] == 5


def test_a_virtual_dataset_sees_a_source_that_is_still_open():
    with h5.File("source.h5", "w") as source, h5.File("x.h5", "w") as file:
        source["x"] = GRID
        with file.build_virtual_dataset("both", (2, 20, 30), "i4", fillvalue=-1) as layout:
            layout[1] = h5.VirtualSource(source["x"])
        assert file["both"][:, 1, 1].tolist() == [-1, 31]
    assert h5py.File("x.h5")["both"][:, 1, 1].tolist() == [-1, 31]


def test_a_temporary_file_sees_what_is_written_under_its_name():
    with tempfile.NamedTemporaryFile() as held:
        with h5.File(held.name, "w") as file:
            file["x"] = 5
        assert h5py.File(io.BytesIO(held.read()))["x"][()] == 5


def test_an_image_is_edited_in_memory():
    with h5py.File.in_memory() as file:
        file["a"] = 1
        file.flush()
        image = file.id.get_file_image()
    with h5.File.in_memory(image) as file:
        file["b"] = file["a"][()] + 1
        assert h5py.File.in_memory(file.id.get_file_image())["b"][()] == 2


def test_an_exception_of_a_file_like_object_comes_through():
    class Full(io.BytesIO):
        def write(self, data):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        h5.File(Full(), "w").close()


def test_damage_is_an_error_and_no_missing_name():
    with h5py.File("x.h5", "w", libver="latest") as file:
        address = h5py.h5o.get_info(file.create_group("g").id).addr
    with Path("x.h5").open("r+b") as raw:
        raw.seek(address + 12)
        raw.write(b"\xff\xfe")
    with pytest.raises(OSError, match="checksum"):
        h5.File("x.h5").get("g")


def test_h5py_follows_a_swmr_writer_and_the_other_way_round():
    follower = """if True:
        import sys, {0}
        log = {0}.File("x.h5", swmr=True)["log"]
        for _ in sys.stdin:
            log.refresh()
            print(log[...].tolist(), flush=True)
    """
    for writer, reader in [(h5, "h5py"), (h5py, "arrayio.h5")]:
        with writer.File("x.h5", "w", libver="latest") as file:
            log = file.create_dataset("log", (0,), "i4", maxshape=(None,), chunks=(2,))
            file.swmr_mode = True
            command = [sys.executable, "-c", follower.format(reader)]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
                for count in range(1, 6):
                    log.resize((count,))
                    log[-1] = count - 1
                    log.flush()
                    print(file=child.stdin, flush=True)
                    assert child.stdout.readline() == f"{list(range(count))}\n"


def test_a_notebook_shows_a_tree_with_names_as_text():
    with h5.File("x.h5", "w") as file:
        file.create_dataset("g/<script>", data=GRID).attrs["<i>"] = 1
        file["g/cycle"] = file
        for number in range(60):
            file[f"many/{number}"] = h5.SoftLink("/nowhere")
        page = file._repr_html_()
    assert "<b>&lt;script&gt;</b> (20, 30) int32" in page
    assert "<script>" not in page
    assert "and 10 more" in page


def test_a_missing_low_level_name_says_so():
    with h5.File("x.h5", "w") as file:
        for owner, name in [(h5, "h5ac"), (h5.h5f, "mount"), (file.id, "get_mdc_size")]:
            with pytest.raises(AttributeError, match="low-level"):
                getattr(owner, name)


def test_install_gives_the_stand_in_and_loads_no_c_library(run_python):
    printed = run_python("""if True:
        import arrayio.h5
        arrayio.h5.install()
        arrayio.h5.install()
        import h5py, h5py.h5t, hdf5plugin
        from h5py._hl.dataset import Dataset
        with h5py.File("x.h5", "w") as file:
            dataset = file.create_dataset("x", data=range(1000), compression=hdf5plugin.Zstd())
        print(h5py.__name__, Dataset.__module__, type(dataset) is Dataset is arrayio.h5.Dataset)
        print([line for line in open("/proc/self/maps") if "hdf5" in line or "h5py" in line])
    """)
    assert printed == "h5py h5py._hl.dataset True\n[]\n"
    assert h5py.File("x.h5")["x"].filter_ids == (hdf5plugin.ZSTD_ID,)


def test_install_refuses_beside_the_real_h5py():
    with pytest.raises(ImportError, match="already loaded"):
        h5.install()


@pytest.mark.parametrize("persists", [False, True])
@pytest.mark.parametrize("strategy", ["page", "fsm"])
def test_libhdf5_goes_on_with_the_file_space_that_was_chosen(strategy, persists):
    with h5.File("x.h5", "w", fs_strategy=strategy, fs_persist=persists, fs_page_size=2048) as file:
        for number in range(30):
            file.create_dataset(f"d{number}", data=np.arange(40 * number + 1), chunks=number % 2 == 1 or None)
        file.flush()
        del file["d28"]
    with h5py.File("x.h5", "r+") as file:
        assert file.id.get_create_plist().get_file_space_strategy()[:2] == (strategy == "page", persists)
        assert (file.id.get_freespace() > 8000) == persists
        file["added"] = np.arange(1000)
    with h5py.File("x.h5", page_buf_size=4096 if strategy == "page" else None) as file:
        assert all(np.array_equal(dataset, np.arange(len(dataset))) for dataset in file.values()) and len(file) == 30


def test_a_reference_to_what_was_removed_cannot_be_followed():
    with h5.File("x.h5", "w") as file:
        reference = file.create_group("gone").ref
        del file["gone"]
        with pytest.raises(KeyError):
            file[reference]


def test_a_virtual_dataset_grows_with_its_source():
    with h5.File("x.h5", "w") as file:
        source = file.create_dataset("source", data=np.arange(4), maxshape=(None,))
        layout = h5.VirtualLayout((2,), source.dtype, maxshape=(None,))
        layout[: h5.UNLIMITED] = h5.VirtualSource(source)[1 : h5.UNLIMITED : 2]
        odd = file.create_virtual_dataset("odd", layout)
        assert list(odd) == [1, 3]
        source.resize((6,))
        source[5] = 5
        assert list(odd) == [1, 3, 5]


def test_results_are_ordinary_arrays_that_share_no_memory():
    with h5.File("x.h5", "w") as file:
        file["x"] = np.repeat(np.arange(1.0, 5.0), 50_000).reshape(4, -1)
        unwritten = file.create_dataset("unwritten", (50_000,), "f8")
        kept = [file["x"][0], file["x"][1]]
        assert file["x"][2].sum() == 150_000
        assert not unwritten[:].any()
        last = file["x"][3]
        last.resize(60_000)
        assert [row.sum() for row in [*kept, last]] == [50_000, 100_000, 200_000]


@pytest.mark.parametrize("module", [h5py, h5])
def test_paths_go_on_through_soft_and_external_links(module: ModuleType, tmp_path: Path) -> None:
    with module.File(tmp_path / "last.h5", "w") as file:
        file["inner/x"] = 7
    with module.File(tmp_path / "middle.h5", "w") as file:
        file["group/onward"] = module.ExternalLink("last.h5", "inner")
        file["alias"] = module.SoftLink("group")
    with module.File(tmp_path / "first.h5", "w") as file:
        file["out"] = module.ExternalLink("middle.h5", "/alias")
        file["soft"] = module.SoftLink("/out/onward")
        file["cycle"] = module.ExternalLink("first.h5", "cycle")
        assert file["soft/x"][()] == 7
        assert isinstance(file.get("out/onward", getlink=True), module.ExternalLink)
        assert "soft/x" in file
        assert "soft/y" not in file
        file.create_dataset("soft/new/y", data=8)
        file.move("soft/x", "out/onward/z")
        with pytest.raises(KeyError):
            file["soft/z/below"]
        with pytest.raises((KeyError, RuntimeError)):
            file["cycle"]
    with module.File(tmp_path / "last.h5") as file:
        assert (list(file["inner"]), file["inner/new/y"][()]) == (["new", "z"], 8)


def test_a_new_file_in_a_buffered_stream_is_whole_once_it_is_closed():
    with Path("x.h5").open("w+b") as stream:
        with h5.File(stream, "w") as file:
            file["x"] = [1, 2]
        with h5py.File("x.h5") as file:
            assert file["x"][:].tolist() == [1, 2]


def test_one_write_reaches_more_virtual_sources_than_stay_open():
    layout = h5py.VirtualLayout((70, 2), "i4")
    for row in range(70):
        with h5py.File(f"{row}.h5", "w") as file:
            file["x"] = [0, 0]
        layout[row] = h5py.VirtualSource(f"{row}.h5", "x", (2,))
    with h5py.File("all.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    with h5.File("all.h5", "a", sync=False) as file:
        file["x"][:, 1] = np.arange(70)
    with h5py.File("all.h5") as file:
        assert file["x"][:].tolist() == [[0, row] for row in range(70)]
