"""Small reads from large chunks, of which only some blocks are decoded."""

import sys
from pathlib import Path

import blosc2
import h5py
import hdf5plugin
import numpy as np
import pytest
import tables

from arrayio import h5

CHUNKS = (21, 100, 131)
VALUES = np.random.default_rng(1).normal(size=(30, 110, 140)).round(1).astype("<f4")
PLUGINS = {
    "blosc2": hdf5plugin.Blosc2("zstd", 1, hdf5plugin.Blosc2.SHUFFLE),
    "blosc2 with bit planes": hdf5plugin.Blosc2("lz4", 1, hdf5plugin.Blosc2.BITSHUFFLE),
    "blosc2 with delta": hdf5plugin.Blosc2("lz4", 1, hdf5plugin.Blosc2.DELTA),
    "blosc2 without compression": hdf5plugin.Blosc2("lz4", 0),
    "blosc": hdf5plugin.Blosc("zstd", 1),
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "bitshuffle with zstd": hdf5plugin.Bitshuffle(1000, "zstd"),
    "bitshuffle alone": hdf5plugin.Bitshuffle(cname="none"),
}
SELECTIONS = [
    np.s_[3, 7],
    np.s_[20, 99, 130],
    np.s_[25, 105],
    np.s_[4],
    np.s_[:, 50, 60],
    np.s_[2:5, 10:40:7, 3::5],
    np.s_[5, [1, 64, 65, 101], 120:],
    np.s_[7, 8, [0, 33, 130, 131]],
    np.s_[..., 9],
]


def write(path, values=VALUES, chunks=CHUNKS, **settings):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=chunks, **settings)


def check(path, values=VALUES, selections=SELECTIONS):
    for selection in selections:
        with h5.File(path) as file:
            np.testing.assert_array_equal(file["x"][selection], values[selection])
    with h5.File(path) as file:
        for selection in selections * 2:
            np.testing.assert_array_equal(file["x"].astype("f8")[selection], values[selection])


@pytest.mark.parametrize("fletcher32", [False, True])
@pytest.mark.parametrize("plugin", PLUGINS)
def test_parts_of_the_plugins_chunks(tmp_path, plugin, fletcher32):
    write(tmp_path / "a.h5", fletcher32=fletcher32, **PLUGINS[plugin])
    check(tmp_path / "a.h5")


@pytest.mark.parametrize("plugin", PLUGINS)
def test_parts_of_chunks_with_one_axis(tmp_path, plugin):
    values = VALUES.ravel()
    write(tmp_path / "a.h5", values, (300_001,), **PLUGINS[plugin])
    check(tmp_path / "a.h5", values, [0, np.s_[32_760:32_780], np.s_[299_990:300_010], np.s_[5::70_000], -1])


@pytest.mark.parametrize("library", ["blosc:lz4", "blosc2:blosclz", "blosc2:zstd"])
def test_parts_of_pytables_chunks(tmp_path, library):
    with tables.open_file(tmp_path / "a.h5", "w") as file:
        file.create_carray("/", "x", obj=VALUES, chunkshape=CHUNKS, filters=tables.Filters(1, library))
    check(tmp_path / "a.h5")


@pytest.mark.parametrize("plugin", ["blosc2", "blosc", "bitshuffle"])
def test_a_loop_over_all_rows(tmp_path, plugin):
    write(tmp_path / "a.h5", **PLUGINS[plugin])
    with h5.File(tmp_path / "a.h5") as file:
        data = file["x"]
        rows = [data[index] for index in np.ndindex(VALUES.shape[:2])]
    np.testing.assert_array_equal(np.reshape(rows, VALUES.shape), VALUES)


@pytest.mark.parametrize("plugin", ["blosc2", "blosc", "bitshuffle"])
def test_a_checksum_covers_the_blocks_that_a_row_does_not_need(tmp_path, plugin):
    write(tmp_path / "a.h5", fletcher32=True, **PLUGINS[plugin])
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        stored = bytearray(file["x"].id.read_direct_chunk((0, 0, 0))[1])
        stored[len(stored) * 3 // 4] ^= 1
        file["x"].id.write_direct_chunk((0, 0, 0), bytes(stored))
    with h5.File(tmp_path / "a.h5") as file, pytest.raises(OSError, match="checksum"):
        file["x"][0, 0]


@pytest.mark.parametrize("plugin", ["blosc2", "blosc", "bitshuffle"])
def test_a_row_is_read_anew_after_a_write(tmp_path, plugin):
    write(tmp_path / "a.h5", **PLUGINS[plugin])
    with h5.File(tmp_path / "a.h5", "r+") as file:
        for value in range(3):
            np.testing.assert_array_equal(file["x"][15 + value, 70], VALUES[15 + value, 70])
            file["x"][3, 7] = value
            file.flush()
            np.testing.assert_array_equal(file["x"][3, 7], value)


def bytes_read_so_far():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts the bytes that a process reads")
@pytest.mark.parametrize("plugin", ["blosc2", "blosc"])
def test_one_row_reads_a_small_part_of_its_chunk(tmp_path, plugin):
    values = np.tile(VALUES, (4, 1, 1))
    write(tmp_path / "a.h5", values, values.shape, **PLUGINS[plugin])
    with h5.File(tmp_path / "a.h5") as file:
        data = file["x"]
        before = bytes_read_so_far()
        row = data[33, 7]
        assert bytes_read_so_far() - before < (tmp_path / "a.h5").stat().st_size / 5
    np.testing.assert_array_equal(row, values[33, 7])


def test_parts_of_frames_that_blosc2_itself_wrote(tmp_path):
    for chunks, blocks in [(VALUES.shape, (7, 30, 33)), (VALUES.shape, (2, 110, 140)), ((16, 110, 100), (8, 20, 20))]:
        frame = blosc2.asarray(VALUES, chunks=chunks, blocks=blocks, cparams={"nthreads": 2, "clevel": 1}).to_cframe()
        with h5py.File(tmp_path / "a.h5", "w") as file:
            data = file.create_dataset("x", VALUES.shape, VALUES.dtype, chunks=VALUES.shape, **hdf5plugin.Blosc2())
            data.id.write_direct_chunk((0, 0, 0), frame)
        check(tmp_path / "a.h5")
