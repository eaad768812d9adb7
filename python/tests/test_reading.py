"""The quick ways to read give what h5py gives, and never what a file held before."""

import io
import os
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from outcomes import outcome, plain

from arrayio import h5, load

TABLE = np.arange(6000 * 12, dtype="i4").reshape(6000, 12)
WORDS = ["", "a", "Tromsø", "x" * 15, "y" * 16, "z" * 300]
LAYOUTS = {
    "contiguous": {},
    "chunked": {"chunks": (7, 5)},
    "row-chunks": {"chunks": (1, 12), "compression": 1},
    "tall-chunks": {"chunks": (500, 12), "compression": 1, "shuffle": True},
}


def make(name="x.h5", **datasets):
    with h5py.File(name, "w") as file:
        for key, settings in datasets.items():
            file.create_dataset(key, **settings)
    # Nothing is read ahead in a file that has only just been written.
    os.utime(name, (1e9, 1e9))


def agree(call, mode="r"):
    with h5py.File("x.h5") as file:
        expected = outcome(call, file)
    with h5.File("x.h5", mode) as file:
        assert outcome(call, file) == expected
    return expected


@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_loops_over_rows(layout, mode):
    make(x={"data": TABLE, **LAYOUTS[layout]}, y={"data": -TABLE, **LAYOUTS[layout]})
    with h5.File("x.h5", mode) as file:
        x = file["x"]
        assert np.array_equal(list(zip(x, file["y"], strict=True)), np.stack([TABLE, -TABLE], 1))
        for step in 33, 700:
            assert np.array_equal(np.concatenate([x[i : i + step] for i in range(0, 6000, step)]), TABLE)
        doubles = x.astype(">f8")
        assert np.array_equal([doubles[i] for i in range(5000, 6000)], TABLE[5000:])
        for key in [np.s_[i, i % 12] for i in range(600)] + [np.s_[i * 31 % 50, 3:9] for i in range(200)]:
            assert np.array_equal(x[key], TABLE[key])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_loop_sees_what_is_written_ahead_of_it(layout):
    make(x={"data": TABLE, **LAYOUTS[layout]})
    with h5.File("x.h5", "r+") as file:
        x = file["x"]
        assert np.array_equal([x[i] for i in range(100)], TABLE[:100])
        x[100] = -1
        assert x[100].tolist() == [-1] * 12


@pytest.mark.parametrize("layout", ["contiguous", "chunked"])
def test_a_loop_sees_what_another_program_writes_without_a_lock(layout):
    make(x={"data": TABLE, **LAYOUTS[layout]})
    with h5.File("x.h5", locking=False) as file:
        x = file["x"]
        assert [x[3000, 1], *(x[i][0] for i in range(100))] == [TABLE[3000, 1], *TABLE[:100, 0]]
        with h5py.File("x.h5", "r+", locking=False) as other:
            other["x"][100] = other["x"][3000] = -1
        time.sleep(0.001)
        assert [x[100][0], x[3000, 1]] == [-1, -1]


@pytest.mark.parametrize("refreshes", [False, True])
@pytest.mark.parametrize("layout", ["contiguous", "chunked"])
def test_an_iterator_sees_what_another_program_writes_without_a_lock(layout, refreshes):
    make(x={"data": TABLE, **LAYOUTS[layout]})
    with h5.File("x.h5", locking=False) as file:
        x = file["x"]
        rows = iter(x)
        assert np.array_equal([next(rows) for _ in range(100)], TABLE[:100])
        with h5py.File("x.h5", "r+", locking=False) as other:
            other["x"][100] = -1
        time.sleep(0.03)
        if refreshes:
            x.refresh()
        assert next(rows).tolist() == [-1] * 12
    with pytest.raises(RuntimeError, match="closed"):
        next(rows)


@pytest.mark.parametrize("dtype", [">i2", "?", "S3", "c8", "(2,3)f4", np.dtype("i1,f8", align=True)], ids=str)
@pytest.mark.parametrize("shape", [(9,), (9, 2), (3, 0)])
def test_iteration_gives_what_indexing_does(shape, dtype):
    values = np.zeros(shape, dtype)
    values.view("u1")[...] = np.random.default_rng(0).integers(0, 2, values.view("u1").shape)
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", shape, dtype)[...] = values
    os.utime("x.h5", (1e9, 1e9))
    assert len(agree(lambda file: list(file["x"]))) == shape[0]


def test_a_damaged_chunk_fails_only_its_own_row():
    make(x={"data": TABLE, **LAYOUTS["row-chunks"]})
    with h5py.File("x.h5", "r+") as file:
        file["x"].id.write_direct_chunk((100, 0), b"no deflate stream")
    os.utime("x.h5", (1e9, 1e9))
    rows = agree(lambda file: [outcome(x.__getitem__, i) for x in [file["x"]] for i in range(200)])
    assert [i for i, row in enumerate(rows) if "OSError" in str(row)] == [100]
    taken = []
    with h5.File("x.h5") as file, pytest.raises(OSError, match="chunk"):
        taken.extend(file["x"])
    assert np.array_equal(taken, TABLE[:100])


@pytest.mark.parametrize("length", [None, 300])
@pytest.mark.parametrize("key", [..., (), 0, np.s_[1, 2], np.s_[:, ::2], np.s_[0:0], np.s_[:, [0, 2]]], ids=repr)
def test_strings_as_text(key, length):
    words = np.array([word.encode() for word in WORDS], h5py.string_dtype(length=length)).reshape(2, 3)
    make(x={"data": words})
    assert "raises" not in agree(lambda file: file["x"].asstr()[key])
    agree(lambda file: file["x"].asstr("latin1")[key])
    agree(lambda file: file["x"].asstr("ascii")[key])
    agree(lambda file: file["x"].asstr("ascii", "replace")[key])
    with h5.File("x.h5") as file:
        expected = np.array(WORDS, "T").reshape(2, 3)[key]
        assert plain(file["x"].astype("T")[key]) == plain(expected)


@pytest.mark.parametrize("key", [..., ()], ids=repr)
def test_a_scalar_string_as_text(key):
    make(x={"data": "Tromsø"})
    agree(lambda file: file["x"][key])
    agree(lambda file: file["x"].asstr()[key])


def test_bytes_that_are_no_text_do_not_become_a_string_dtype():
    make(x={"data": np.array([b"fine", b"\xff"], h5py.string_dtype())})
    with h5.File("x.h5") as file, pytest.raises(UnicodeDecodeError):
        file["x"].astype("T")[...]


@pytest.mark.parametrize("base", ["u1", "<f4", "i8", "c8"])
def test_ragged_rows(base):
    rows = np.array([np.arange(i % 5).astype(base) for i in range(40)], object)
    make(x={"data": rows, "dtype": h5py.vlen_dtype(base)})
    agree(lambda file: [file["x"][...], file["x"][3], file["x"][5], list(file["x"])])


def test_many_strings():
    words = [f"{i}{'é' * (i % 9)}" for i in range(70_000)]
    make(x={"data": np.array(words, h5py.string_dtype())})
    with h5.File("x.h5") as file:
        assert file["x"].asstr()[...].tolist() == file["x"].astype("T")[...].tolist() == words


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_masks(share):
    make(x={"data": TABLE[:700]})
    mask = np.random.default_rng(0).random((700, 12)) < share
    with h5.File("x.h5") as file:
        for key in mask, np.asfortranarray(mask), mask[:, 3], (mask.view("u1") * 2).view(bool):
            assert np.array_equal(file["x"][key], TABLE[:700][key])


@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize("count", [0, 3, 300])
def test_counts_and_look_ups(count, libver, mode):
    with h5py.File("x.h5", "w", libver=libver) as file:
        chunked = file.create_group("g").parent.create_dataset("x", (400,), "i4", chunks=(1,))
        for i in range(count):
            file.attrs[f"a{i}"] = f"value {i}" if i % 2 else i
            file[f"g/{i}"] = h5py.SoftLink("/")
            chunked[i * 7 % 400] = i
    agree(lambda file: [len(file.attrs), len(file["g"]), dict(file.attrs), "b" in file.attrs], mode)
    chunks = agree(
        lambda file: [(x.get_num_chunks(), x.get_chunk_info(i)) for x in [file["x"].id] for i in range(count)], mode
    )
    assert len(chunks) == count


def test_counts_follow_changes():
    with h5.File("x.h5", "w") as file:
        x = file.create_dataset("x", (50,), "i4", chunks=(1,))
        for i in range(50):
            assert (len(file), len(file.attrs), x.id.get_num_chunks()) == (i + 1, i, i)
            file[str(i)] = file.attrs[str(i)] = x[i] = i
            assert (file.attrs[str(i)], x.id.get_chunk_info(i).chunk_offset) == (i, (i,))


def test_collected_results_are_arrays_of_their_own():
    images = np.random.default_rng(0).integers(0, 256, (900, 100, 100), "u1")
    make(x={"data": images})
    with h5.File("x.h5") as file:
        kept = list(file["x"])[::3]
        others = [file["x"][899 - i] for i in range(900)]
    assert np.array_equal(kept, images[::3])
    assert np.array_equal(others, images[::-1])
    last = kept.pop()
    last.resize((300, 100), refcheck=False)
    assert np.array_equal(last, np.pad(images[897], [(0, 200), (0, 0)]))


def test_the_memory_of_a_large_result_is_used_again():
    make(x={"data": np.full(33 << 20, 7, "u1")}, unwritten={"shape": (33 << 20,), "dtype": "u1"})
    with h5.File("x.h5") as file:
        for name, value in [("x", 7), ("unwritten", 0), ("x", 7)]:
            assert (file[name][...] == value).all()


def test_a_file_object_keeps_nothing_of_the_result():
    class Hoarder(io.BytesIO):
        def readinto(self, buffer):
            given.append(buffer)
            return super().readinto(buffer)

    given = []
    make(x={"data": TABLE})
    for kind in io.BytesIO, Hoarder:
        with h5.File(kind(Path("x.h5").read_bytes())) as file:
            values = file["x"][...]
        for buffer in given:
            buffer[:] = bytes(len(buffer))
        assert np.array_equal(values, TABLE)


@pytest.mark.parametrize("dtype", ["i1", "u2", "<i8", ">i4", "f2", "f4", "f8", "?"])
@pytest.mark.parametrize("shape", [(), (0,), (3, 4)])
def test_small_npy_files(shape, dtype):
    np.save("x.npy", np.arange(np.prod(shape)).reshape(shape).astype(dtype))
    assert plain(load("x.npy")) == plain(np.load("x.npy"))
