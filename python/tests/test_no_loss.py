"""No file is destroyed and no value changed unless the program asks for it. h5py is the judge."""

import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from arrayio import h5

RELEASED = Path(__file__).parents[2] / "fixtures/released"
WRITERS = {
    "hdf5": "h5.File('x.npy', 'w').close()",
    "npy": "arrayio.save('x.npy', [1])",
    "command": "subprocess.run([sys.executable, '-m', 'arrayio', 'convert', 'in.npy', 'x.npy', '-f'], check=True)",
}
IMPORTS = "import os, subprocess, sys, arrayio, h5py; from arrayio import h5\n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's locks and attributes")


def outcome_of(statement):
    """A program that prints the class of the error that the statement raises."""
    return f"try: {statement}\nexcept OSError as error: print(type(error).__name__)\nelse: print('done')\n"


def edit_in_h5py(run_python, path):
    run_python(f"import h5py\nwith h5py.File('{path}', 'r+') as file: file['new'] = range(100); file.attrs['a'] = 'b'")
    with h5py.File(path) as file:
        assert (list(file), file["a0"][99]) == (["a0", "new"], 99)


@pytest.mark.parametrize("strategy", ["fsm", "page"])
def test_libhdf5_edits_a_file_with_persistent_free_space(strategy, run_python):
    with h5.File("x.h5", "w", fs_strategy=strategy, fs_persist=True) as file:
        file["a0"] = np.arange(100.0)
    edit_in_h5py(run_python, "x.h5")


@pytest.mark.parametrize("name", ["free_space_kept.h5", "free_space_paged.h5"])
def test_libhdf5_edits_such_a_file_of_a_release_after_us(name, run_python):
    shutil.copy(RELEASED / name, name)
    h5.File(name, "r+").close()
    edit_in_h5py(run_python, name)


@pytest.mark.parametrize("writer", ["hdf5", "npy"])
def test_protection_is_the_files_and_not_the_folders(writer, run_python):
    # pytest's own folder is closed to other users.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("x.npy").write_text("old")
        Path().chmod(0o555)
        unprivileged = IMPORTS + "if os.geteuid() == 0: os.seteuid(65534)\n"
        for mode, outcome in [(0o444, "PermissionError\n"), (0o666, "done\n")]:
            Path("x.npy").chmod(mode)
            assert run_python(unprivileged + outcome_of(WRITERS[writer])) == outcome
            assert (Path("x.npy").read_bytes() == b"old") == (mode == 0o444)


@linux_only
@pytest.mark.parametrize("writer", WRITERS)
def test_a_replaced_file_keeps_its_acl(writer, run_python):
    def acl():
        return subprocess.run(["getfacl", "x.npy"], capture_output=True, check=True).stdout

    for name in "in.npy", "x.npy":
        np.save(name, [2])
    if not shutil.which("setfacl") or subprocess.run(["setfacl", "-m", "u:1234:r", "x.npy"], check=False).returncode:
        pytest.skip("there are no ACLs here")
    before = acl()
    run_python(IMPORTS + WRITERS[writer])
    assert acl() == before


@linux_only
@pytest.mark.parametrize("writer", ["hdf5", "npy"])
@pytest.mark.usefixtures("as_on_nfs")
def test_an_error_that_only_close_reports(writer, run_python):
    assert run_python(IMPORTS + "os.environ['OVER_QUOTA'] = '1'\n" + outcome_of(WRITERS[writer])) == "OSError\n"


@linux_only
@pytest.mark.usefixtures("as_on_nfs")
def test_a_file_that_cannot_be_finished_at_exit_fails_the_script():
    program = IMPORTS + "file = h5.File('x.h5', 'w'); os.environ['OVER_QUOTA'] = '1'"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "quota" in done.stderr


def test_an_earlier_exit_handler_finds_its_file_open(run_python):
    handler = "import atexit; atexit.register(lambda: file.create_group('late'))\n"
    run_python(handler + "from arrayio import h5; file = h5.File('x.h5', 'w')")
    assert list(h5py.File("x.h5")) == ["late"]


@linux_only
@pytest.mark.parametrize("file_system", [None, "as_on_nfs"])
def test_a_writer_lets_readers_in_with_swmr_mode_and_never_a_writer(file_system, request, run_python):
    if file_system:
        request.getfixturevalue(file_system)
    others = [WRITERS["npy"], WRITERS["hdf5"], "h5.File('x.npy', 'r+')", "h5py.File('x.npy', 'r+')"]
    engine = "arrayio._native.NetcdfGroup('x.npy', True, False)"
    attempts = IMPORTS + "".join(map(outcome_of, ["h5py.File('x.npy').close()", engine, *others]))
    attempt = f"subprocess.run([sys.executable, '-c', {attempts!r}], check=True)\n"
    start = "file = h5.File('x.npy', 'w', libver='latest'); file['a'] = 1; file.flush()\n"
    printed = run_python(IMPORTS + start + attempt + "file.swmr_mode = True\n" + attempt + "file['b'] = 2")
    assert printed.split() == ["BlockingIOError"] * 6 + ["done"] * 2 + ["BlockingIOError"] * 4
    assert list(h5py.File("x.npy")) == ["a", "b"]


def test_what_libhdf5_is_writing_is_neither_read_nor_replaced(run_python):
    with h5py.File("x.npy", "w", libver="latest") as file:
        file["a"] = 1
        file.flush()
        assert run_python(IMPORTS + outcome_of("arrayio.open('x.npy')")) == "BlockingIOError\n"
        assert run_python(IMPORTS + "print(arrayio.open('x.npy', locking=False)['a'][()])") == "1\n"
        file.swmr_mode = True
        attempts = outcome_of(WRITERS["npy"]) + outcome_of(WRITERS["hdf5"])
        assert run_python(IMPORTS + attempts) == "BlockingIOError\n" * 2
    assert list(h5py.File("x.npy")) == ["a"]


def test_a_copy_of_a_virtual_dataset_follows_a_source_that_comes_later():
    layout = h5.VirtualLayout((2,), "i4")
    layout[:] = h5.VirtualSource("later.h5", "x", (2,))
    with h5.File("a.h5", "w") as first, h5.File("b.h5", "w") as second:
        assert first.create_virtual_dataset("v", layout, fillvalue=-1)[:].tolist() == [-1, -1]
        first.copy("v", second)
    with h5py.File("later.h5", "w") as file:
        file["x"] = [4, 5]
    assert h5py.File("b.h5")["v"][:].tolist() == [4, 5]


def test_a_virtual_dataset_sees_what_this_process_writes_to_its_source():
    with h5.File("a.h5", "w") as file, h5.File("source.h5", "w") as other:
        source = other.create_dataset("x", data=[1, 2], compression=1)
        layout = h5.VirtualLayout((2,), "i8")
        layout[:] = h5.VirtualSource(source)
        virtual = file.create_virtual_dataset("v", layout)
        for value in 7, 8:
            source[0] = value
            assert virtual[:].tolist() == [value, 2]


def test_a_forked_worker_finishes_its_file(run_python):
    run_python("""if True:
        import multiprocessing
        from arrayio import h5
        def work():
            global file
            file = h5.File("x.h5", "w")
            file["d"] = 1
        multiprocessing.get_context("fork").Process(target=work).start()
    """)
    assert list(h5py.File("x.h5")) == ["d"]


def test_a_reference_belongs_to_its_file_object():
    with h5.File(stream := io.BytesIO(), "w") as file:
        reference = file.create_group("g").ref
    assert h5.File(stream)[reference].name == "/g"
    image = stream.getvalue()
    del file, stream
    for _ in range(20):
        with h5.File(io.BytesIO(image)) as file, pytest.raises(KeyError, match="another file"):
            file[reference]


def test_a_copy_clears_the_gaps_in_chunks():
    people = np.array([(1, b"secret", 2)], [("id", "u1"), ("password", "S6"), ("age", "u1")])
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", (1,), people[["id", "age"]].dtype, chunks=(1,)).id.write_direct_chunk(
            (0,), people.data
        )
    with h5.File("a.h5") as original, h5.File("b.h5", "w") as file:
        file.copy(original["x"], "x")
    assert b"secret" in Path("a.h5").read_bytes()
    assert b"secret" not in Path("b.h5").read_bytes()
    assert h5py.File("b.h5")["x"][:].tolist() == [(1, 2)]


def test_equally_long_rows_stay_rows():
    rows = np.empty(2, h5.vlen_dtype("i4"))
    rows[0], rows[1] = np.array([1, 2], "i4"), np.array([3, 4], "i4")
    with h5.File("x.h5", "w") as file:
        file["made"] = rows
        file.create_dataset("written", (2,), rows.dtype)[:] = rows
    for dataset in h5py.File("x.h5").values():
        assert [row.tolist() for row in dataset] == [[1, 2], [3, 4]]


def test_a_stream_in_append_mode_is_refused():
    h5.File("x.h5", "w").close()
    before = Path("x.h5").read_bytes()
    with Path("x.h5").open("a+b") as stream, pytest.raises(OSError, match="append"):
        h5.File(stream, "r+")
    assert Path("x.h5").read_bytes() == before


def test_fill_time_alloc_keeps_removed_data_from_showing(tmp_path):
    with h5.File(tmp_path / "a.h5", "w") as f:
        f["old"] = np.full(100, 7.0)
        f.create_dataset("d", (100,), "f8", fill_time="alloc")
        f["last"] = np.ones(999)
    with h5py.File(tmp_path / "a.h5", "r+") as f:
        del f["old"]
        f["d"][0] = 1
        assert f["d"][:3].tolist() == [1, 0, 0]
