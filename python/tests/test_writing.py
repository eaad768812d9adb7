"""The quick ways to write give what the general ones do. h5py makes the same calls, and reads both files."""

import contextlib
import io
import sys

import h5py
import numpy as np
import pytest

from arrayio import h5

COMMON = [
    7,
    -(2**63),
    2**63,
    0.5,
    True,
    "",
    "Tromsø",
    np.arange(6.0).reshape(2, 3),
    np.array(3, "u2"),
    np.zeros((0, 2)),
]
UNCOMMON = [np.arange(6)[::2], np.arange(3, dtype=">i4"), np.array([0, 1], h5py.enum_dtype({"a": 0, "b": 1})), b"x"]


def described(item):
    if isinstance(item, h5py.Group):
        return {name: described(member) for name, member in item.items()}, attributes_of(item)
    filling = item.fillvalue, item.id.get_create_plist().get_fill_time() == h5py.h5d.FILL_TIME_NEVER
    values = [np.asarray(value).tolist() for value in np.asarray(item[...]).ravel()]
    return item.shape, item.dtype, item.dtype.metadata, values, filling, attributes_of(item)


def attributes_of(item):
    ids = {name: item.attrs.get_id(name) for name in item.attrs}
    return {name: (own.shape, own.dtype, own.dtype.metadata, repr(item.attrs[name])) for name, own in ids.items()}


def assert_writes_alike(program):
    found = []
    for module in h5py, h5:
        with module.File("out.h5", "w") as file:
            result = program(file)
        with h5py.File("out.h5") as file:
            found.append((result, described(file)))
    assert found[1] == found[0]


@pytest.mark.parametrize("value", COMMON + UNCOMMON, ids=repr)
def test_values_keep_their_types(value):
    def program(file):
        file["below/x"] = value
        file.attrs["x"] = value

    assert_writes_alike(program)


def test_small_values_are_broadcast():
    def program(file):
        table = file.create_dataset("table", (40, 6), "i2")
        table[:, 1] = 7
        table[::3] = np.arange(6)
        table[5:9, 2:5] = np.arange(4, dtype="i2")[None, :, None]
        table[3:3] = 1
        table[[1, 8], -1] = 2.9
        with pytest.raises(TypeError):
            table[:, 0] = np.arange(3, dtype="i2")
        return table[...].tolist()

    assert_writes_alike(program)


def test_rows_may_come_in_any_form():
    counting = np.arange(9, dtype="f4")
    rows = np.array([counting[:3], counting[::3], np.arange(2), [], np.ones(2, ">f4"), [5], None], object)
    with h5.File("out.h5", "w") as file:
        file.create_dataset("rows", data=rows, dtype=h5py.vlen_dtype("f4"))
    with h5py.File("out.h5") as file:
        assert [row.tolist() for row in file["rows"][...]] == [[0, 1, 2], [0, 3, 6], [0, 1], [], [1, 1], [5], []]


def test_strings_may_come_in_any_form():
    words = np.array([["a", b"b", "é"], ["", "long" * 5000, "f"]], object)

    def program(file):
        file.create_dataset("words", data=words.T, dtype=h5py.string_dtype())
        file.create_dataset("many", data=np.arange(1000).astype(str).astype(object), dtype=h5py.string_dtype())

    assert_writes_alike(program)


def test_whole_chunks_replace_what_was_there():
    def program(file):
        frames = file.create_dataset("frames", (4, 30), "i4", chunks=(1, 30), compression="gzip")
        for round in range(12):
            frames[round % 3, :5] = round
            frames[round % 4] = np.arange(30, dtype="i4") * round
            if round % 5 == 0:
                file.flush()
            elif round % 2:
                assert frames[round % 4, 1] == round

    assert_writes_alike(program)


def test_large_arrays_saturate_on_all_threads():
    numbers = np.arange(-1_500_001, 1_500_000)
    with h5.File("out.h5", "w") as file:
        file.create_dataset("x", data=numbers, dtype="i2")
    with h5py.File("out.h5") as file:
        assert np.array_equal(file["x"], numbers.clip(-(2**15), 2**15 - 1))


def test_lengths_follow_every_change():
    def program(file):
        lengths = []
        for round in range(40):
            file[f"runs/{round}"] = file.attrs[str(round)] = round
            if round % 3 == 2:
                del file["runs"][str(round - 1)], file.attrs[str(round - 2)]
            if round % 7 == 0:
                file.flush()
            lengths.append((len(file["runs"]), len(file.attrs)))
        return lengths

    assert_writes_alike(program)


def test_copies_within_a_file_have_the_latest_values():
    def program(file):
        file["group/plain"] = np.arange(5)
        file["group/plain"].attrs["unit"] = "K"
        file["group/link"] = h5.SoftLink("/nowhere") if isinstance(file, h5.File) else h5py.SoftLink("/nowhere")
        log = file.create_dataset("group/log", data=np.arange(5), chunks=(4,), maxshape=(None,), compression="gzip")
        plain = file["group/plain"]
        for round in range(9):
            for copy in range(2):
                for name in "group", "group/plain", "group/log":
                    file.copy(name, f"copies/{round}-{copy}-{name.replace('/', '-')}")
                file.copy(plain, file["copies"], f"{round}-{copy}-object")
            if round % 3 == 0:
                plain[round % 5] = -round
            elif round % 3 == 1:
                log[-1] = round
            else:
                plain.attrs["unit"] = f"{round} K"
        for group in file["group"], *(copy for name, copy in file["copies"].items() if name.endswith("group")):
            del group["link"]

    assert_writes_alike(program)


@pytest.mark.parametrize("chunks", [None, (2,)])
def test_a_copy_keeps_a_fill_value_that_is_never_written(chunks):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (6,), "i4", chunks=chunks, fillvalue=7, fill_time="never")[:2] = 1
    with h5.File("in.h5", "a") as source, h5.File("out.h5", "w") as file:
        source.copy("x", file)
        source.copy("x", "y")
    for path, name in ("in.h5", "y"), ("out.h5", "x"):
        with h5py.File(path) as file:
            assert file[name].id.get_create_plist().get_fill_time() == h5py.h5d.FILL_TIME_NEVER
            assert (file[name].fillvalue, file[name][...].tolist()) == (7, [1, 1, 0, 0, 0, 0])


def test_a_buffer_keeps_its_contents_when_it_grows():
    large = np.arange(1 << 20)
    with h5.File(buffer := io.BytesIO(), "w") as file:
        file["small"] = [1, 2]
        file.flush()
        flushed = buffer.getvalue()
        with buffer.getbuffer(), pytest.raises(BufferError):
            file["refused"] = large
        file["dropped"] = large
        file.rollback()
        assert len(buffer.getvalue()) == len(flushed)
        file["large"] = large
    assert len(buffer.getvalue()) < large.nbytes * 1.03
    with h5py.File(buffer) as file:
        assert list(file) == ["large", "small"]
        assert np.array_equal(file["large"], large)
        assert file["small"][...].tolist() == [1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_write_that_fails_behind_the_program_is_reported_and_made_up_for():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    rows = np.arange(600 * 2000).reshape(600, 2000)
    failures = 0
    with contextlib.ExitStack() as stack, h5.File("out.h5", "w") as file:
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_500_000, limits[1]))
        data = file.create_dataset("x", rows.shape, rows.dtype)
        for index, row in enumerate(rows):
            try:
                data[index] = row
            except OSError:
                failures += 1
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
                data[index] = row
    with h5py.File("out.h5") as file:
        assert failures == 1
        assert np.array_equal(file["x"], rows)
