import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from outcomes import plain

import arrayio

GRID = np.arange(24, dtype=">i2").reshape(2, 3, 4)
ARRAYS = {
    "c": GRID,
    "fortran": np.asfortranarray(GRID),
    "strided": GRID[:, ::2, ::-1],
    "scalar": np.array(1.5),
    "empty": np.zeros((0, 3), "c8"),
    "text": np.array(["a", "Tromsø"]),
    "dates": np.array(["2024-02-29", "NaT"], "M8[D]"),
    "long": np.array([1, 2], np.longdouble) / 3,
    # With zeros in its gaps, where NumPy would save whatever was in memory.
    "records": np.zeros(1, np.dtype([("a", "u1"), ("b", "f8", 2), (("title", "c"), "S3")], align=True)),
}
ARRAYS["records"][0] = (1, [2, 3], b"x")


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_is_saved_and_loaded_as_by_numpy(name):
    np.save("theirs", ARRAYS[name])
    arrayio.save("ours", ARRAYS[name])
    assert Path("ours.npy").read_bytes() == Path("theirs.npy").read_bytes()
    expected, loaded = np.load("theirs.npy"), arrayio.load("theirs.npy")
    assert plain(loaded) == plain(expected)
    assert loaded.flags.writeable
    assert loaded.strides == expected.strides or not loaded.size


@pytest.mark.parametrize("function", ["savez", "savez_compressed"])
def test_archives_pass_between_the_two(function):
    for writer, reader in [(np, arrayio), (arrayio, np)]:
        getattr(writer, function)("archive", [1, 2], **ARRAYS)
        with reader.load("archive.npz") as archive:
            assert plain(dict(archive)) == plain({**ARRAYS, "arr_0": np.array([1, 2])})
            assert archive.files == [*ARRAYS, "arr_0"]
        with zipfile.ZipFile("archive.npz") as archive:
            assert (archive.getinfo("c.npy").compress_type == zipfile.ZIP_STORED) == (function == "savez")


def test_a_stream_holds_arrays_in_a_row():
    stream = io.BytesIO()
    for array in ARRAYS.values():
        arrayio.save(stream, array)
    for module in (np, arrayio):
        stream.seek(0)
        assert [plain(module.load(stream)) for _ in ARRAYS] == plain(list(ARRAYS.values()))
        with pytest.raises(EOFError):
            module.load(stream)


def test_an_archive_in_a_stream():
    arrayio.savez_compressed(stream := io.BytesIO(), x=GRID)
    for module in (np, arrayio):
        stream.seek(0)
        assert plain(module.load(stream)["x"]) == plain(GRID)


def test_a_mapping_writes_through():
    np.save("x.npy", ARRAYS["fortran"])
    mapped = arrayio.load("x.npy", mmap_mode="r+")
    mapped[1, 2, 0] = -1
    mapped.flush()
    assert np.load("x.npy")[1, 2].tolist() == [-1, 21, 22, 23]


def test_nothing_is_pickled_or_unpickled():
    objects = np.array([{}, None])
    np.save("objects.npy", objects)
    with pytest.raises(ValueError, match="pickle"):
        arrayio.load("objects.npy", allow_pickle=True)
    with pytest.raises(ValueError, match="pickle"):
        arrayio.save("new.npy", objects, allow_pickle=True)
    assert not Path("new.npy").exists()


@pytest.mark.parametrize("index", [1, (), ..., (1, 2, 3), np.s_[::-1, 1], np.s_[..., 3:0:-2], [1, 0, 1], GRID > 20])
def test_lazy_slices_are_numpys(index):
    np.save("x.npy", ARRAYS["fortran"])
    np.savez_compressed("x.npz", x=GRID)
    for lazy in (arrayio.open("x.npy"), arrayio.open("x.npz")["x"]):
        assert plain(lazy[index]) == plain(pickle.loads(pickle.dumps(lazy))[index]) == plain(GRID[index])


def test_the_content_tells_the_format():
    with arrayio.h5.File("x.npy", "w") as file:
        file["x"] = GRID
    assert arrayio.open("x.npy")["x"][1, 2, 3] == 23
    Path("junk.npy").write_text("neither")
    with pytest.raises(OSError, match=r"no \.npy, \.npz or HDF5"):
        arrayio.open("junk.npy")
    with pytest.raises(FileNotFoundError):
        arrayio.load("missing.npy")


@pytest.mark.parametrize("save", [arrayio.save, arrayio.savez, arrayio.savez_compressed])
def test_a_masked_array_is_refused(save):
    with pytest.raises(ValueError, match="mask"):
        save("x", np.ma.array([1, 2], mask=[False, True]))
    assert not list(Path().iterdir())


def test_an_archive_later_in_a_stream():
    np.save(stream := io.BytesIO(), GRID)
    np.savez(stream, x=[7])
    stream.seek(0)
    assert plain(arrayio.load(stream)) == plain(GRID)
    assert arrayio.load(stream)["x"].tolist() == [7]


def test_a_dropped_field_is_not_saved():
    people = np.array([(1, b"secret", 2)], [("id", "u1"), ("password", "S6"), ("age", "u1")])
    arrayio.save("x.npy", people[["id", "age"]])
    arrayio.savez("x.npz", people[["id", "age"]])
    assert b"secret" not in Path("x.npy").read_bytes() + Path("x.npz").read_bytes()
    assert np.load("x.npy")[["id", "age"]].tolist() == [(1, 2)]
