"""What programs that were written for h5py and NumPy rely on."""

import io
import os
import pickle
import subprocess
import sys
import venv
from pathlib import Path

import h5py
import numpy as np
import pytest
from outcomes import contents

import arrayio
from arrayio import h5

INSTALL = "import arrayio.h5; arrayio.h5.install()\n"
REPORT = "import h5py.h5t, importlib.metadata as m; print(hasattr(h5py, 'install'), m.version('h5py'))"


def test_child_processes_get_the_stand_in(run_python):
    Path("main.py").write_text(f"""
import multiprocessing, subprocess, sys
if __name__ == '__main__':
    {INSTALL}
    for method in 'spawn', 'forkserver':
        worker = multiprocessing.get_context(method).Process(target=exec, args=({REPORT!r}, {{}}))
        worker.start()
        worker.join()
    subprocess.run([sys.executable, '-c', {REPORT!r}])
""")
    assert run_python("import runpy; runpy.run_path('main.py', run_name='__main__')") == "True 3.16.0\n" * 3


def test_the_switch_holds_for_a_whole_environment():
    venv.create("env")
    packages = next(Path("env/lib").glob("*/site-packages"))
    (packages / "outer.pth").write_text("\n".join(str(Path(module.__file__).parents[1]) for module in (arrayio, h5py)))

    def run(*arguments):
        return subprocess.run(["env/bin/python", *arguments], capture_output=True, text=True, check=True).stdout

    run("-m", "arrayio.h5", "on")
    assert run("-c", REPORT) == "True 3.16.0\n"
    run("-m", "arrayio.h5", "off")
    assert run("-c", REPORT).startswith("False")


def test_one_script_runs_on_the_stand_in_with_its_arguments_and_neighbours():
    Path("tool").mkdir()
    Path("tool/neighbour.py").write_text("import h5py")
    Path("tool/script.py").write_text(
        "import sys, neighbour, arrayio.h5; print(neighbour.h5py.File is arrayio.h5.File, sys.argv[1:], __name__)"
    )
    command = [sys.executable, "-m", "arrayio.h5", "run", "tool/script.py", "-h", "x"]
    assert subprocess.check_output(command, text=True) == "True ['-h', 'x'] __main__\n"


def test_a_child_in_another_environment_keeps_its_own_h5py(run_python):
    venv.create("env")
    (next(Path("env/lib").glob("*/site-packages")) / "h5py.py").write_text("name = 'own'")
    child = "import subprocess; subprocess.run(['env/bin/python', '-c', 'import h5py; print(h5py.name)'])"
    assert run_python(INSTALL + child) == "own\n"


def test_a_late_install_names_what_imported_h5py(run_python):
    Path("early.py").write_text("from h5py import File")
    program = "import early, arrayio.h5\ntry: arrayio.h5.install()\nexcept ImportError as error: print(error)"
    assert "by early:" in run_python(program)


def test_a_forked_child_reads_what_its_parent_has_flushed(run_python):
    program = """
import os, h5py
with h5py.File('a.h5', 'w', libver='latest') as file:
    file['x'] = 1
    file.flush()
    file['y'] = 2
    if not os.fork():
        print(list(h5py.File('a.h5')), flush=True)
        os._exit(0)
    os.wait()
"""
    assert run_python(INSTALL + program) == "['x']\n"


def test_a_live_file_of_the_newest_format_asks_for_swmr(run_python):
    program = """
import h5py
try: h5py.File('a.h5')
except OSError as error: print('file is already open for write' in str(error), h5py.File('a.h5', swmr=True)['x'][()])
"""
    with h5.File("a.h5", "w", libver="latest") as file:
        file["x"] = 1
        file.swmr_mode = True
        assert run_python(INSTALL + program) == "True 1\n"


class Labelled(h5.Dataset):
    pass


class Reopened(h5.File):
    def __getstate__(self):
        return {"name": self.filename}

    def __setstate__(self, state):
        self.__init__(state["name"], track_order=True)
        self.was_restored = True


def test_subclasses_are_pickled_as_themselves():
    with h5.File("a.h5", "w") as file:
        file["x"] = [1, 2]
    with Reopened("a.h5") as file:
        dataset = Labelled(file["x"].id)
        dataset.label = "mine"
        back = pickle.loads(pickle.dumps(dataset))
        assert (type(back), back.label, back[1]) == (Labelled, "mine", 2)
        assert pickle.loads(pickle.dumps(file)).was_restored


@pytest.mark.parametrize("chunks", [None, (2,)])
@pytest.mark.parametrize("time", ["never", "alloc", "ifset"])
def test_fill_time(time, chunks):
    found = []
    for writer, reader in [(h5py, h5py), (h5, h5py), (h5py, h5)]:
        with writer.File("a.h5", "w") as file:
            file.create_dataset("x", (4,), "i4", fillvalue=7, fill_time=time, chunks=chunks)[0] = 1
            seen = file["x"][...].tolist()
        with reader.File("a.h5") as file:
            dataset = file["x"]
            found.append(
                (seen, dataset[...].tolist(), dataset.fillvalue, dataset.id.get_create_plist().get_fill_time())
            )
    assert found[1:] == found[:1] * 2


def test_a_stream_that_is_only_for_writing():
    for module, name in [(h5py, "theirs.h5"), (h5, "ours.h5")]:
        with Path(name).open("wb") as stream, module.File("label", "w", driver="fileobj", fileobj=stream) as file:
            file["large"] = np.arange(200_000)
            file["large"].attrs["units"] = "m"
            file.flush()
            file["small"] = 1
    with h5py.File("theirs.h5") as theirs, h5py.File("ours.h5") as ours:
        assert contents(ours) == contents(theirs)


def test_a_stream_that_cannot_be_written_fails_at_the_first_elements():
    h5py.File("a.h5", "w").close()
    with Path("a.h5").open("rb") as stream, h5.File(stream, "r+") as file, pytest.raises(io.UnsupportedOperation):
        file["x"] = [1]


@pytest.mark.parametrize("module", [h5py, h5])
def test_errors_have_h5pys_classes_and_first_words(module):
    Path("text.h5").write_text("no HDF5" * 100)
    with pytest.raises(OSError, match=r"^Unable to synchronously open file \(file signature not found"):
        module.File("text.h5")
    with module.File("a.h5", "w") as file:
        reference = file.create_dataset("gone", data=[1]).ref
        dataset = file.create_dataset("x", data=[1])
        del file["gone"]
        for mapping, key, words in [(file, "y", "open object"), (file.attrs, "y", "open attribute")]:
            with pytest.raises(KeyError, match=f"^.Unable to synchronously {words}"):
                mapping[key]
        with pytest.raises(KeyError):
            file[reference]
    with pytest.raises(ValueError, match=r"^Unable to synchronously create group"):
        file.create_group("g")
    with pytest.raises(ValueError, match=r"^Invalid dataset identifier"):
        dataset.resize((2,))
    with module.File("a.h5") as file, pytest.raises(OSError, match="no write intent"):
        file.attrs["a"] = b"a\0b"


def test_expand_refs_copies_what_is_referred_to():
    with h5.File("a.h5", "w") as file:
        file["target"] = [1]
        file.create_group("g").attrs["to"] = file["target"].ref
        with pytest.warns(UserWarning, match="target_1"):
            file.copy("g", "copy", expand_refs=True)
        file["target"][0] = 2
    with h5py.File("a.h5") as file:
        assert file[file["copy"].attrs["to"]][0] == 1


def test_types_that_other_packages_add_to_numpy():
    ml_dtypes = pytest.importorskip("ml_dtypes")
    weights = np.array([1.5, -2], ml_dtypes.bfloat16)
    with h5.File("a.h5", "w") as file:
        file["w"] = weights
        file["w"][0] = weights[1]
        assert np.array(file["w"], ml_dtypes.bfloat16).tolist() == [-2, -2]


def test_load_takes_numpys_keywords():
    np.savez("a.npz", x=[1, 2])
    np.save("a.npy", [1, 2])
    with arrayio.load("a.npz", None, False, True, "latin1") as archive:
        assert (archive.f.x.tolist(), dir(archive.f)) == ([1, 2], ["x"])
    for load in np.load, arrayio.load:
        assert load("a.npy", max_header_size=118).tolist() == [1, 2]
        for source in "a.npy", io.BytesIO(Path("a.npy").read_bytes()), "a.npz":
            with pytest.raises(ValueError, match="Header info length"):
                load(source, max_header_size=117)["x"]


def test_a_type_checker_finds_misspellings():
    pytest.importorskip("mypy")
    Path("program.py").write_text("""import arrayio.h5 as h5py
h5py.Fiel("a.h5")
file = h5py.File("a.h5", "w", backing_stor=False)
dataset = file.create_dataset("x", (2,), "f4", compresion="gzip")
name: str = dataset.shape
h5py.h5t.py_craete("f4")
file.create_dataset("y", data=[1], chunks=(1,), maxshape=(None,), compression="gzip").resize(dataset.shape[0], 0)
""")
    variables = os.environ | {"MYPYPATH": str(Path(arrayio.__file__).parents[1])}
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "program.py"]
    lines = subprocess.run(command, capture_output=True, text=True, env=variables).stdout.splitlines()
    assert [int(line.split(":")[1]) for line in lines if ": error:" in line] == [2, 3, 4, 5, 6]
