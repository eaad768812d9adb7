"""Threads, other processes, signals and the end of the interpreter. None of this needs h5py."""

import io
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from arrayio import h5

ROWS = np.arange(64 * 4096).reshape(64, 4096)


@pytest.fixture
def rows():
    with h5.File("rows.h5", "w") as file:
        file.create_dataset("g/rows", data=ROWS, chunks=(3, 4096), compression=1)
    with h5.File("rows.h5") as file:
        yield file["g/rows"]


def total(dataset):
    return int(dataset[...].sum())


def test_threads_read_one_dataset(rows):
    with ThreadPoolExecutor(8) as pool:
        assert np.array_equal(list(pool.map(rows.__getitem__, range(64))), ROWS)


def test_threads_change_one_file():
    def work(number):
        file[f"g{number % 3}/d{number}"] = ROWS[number]
        shared[number] = file[f"g{number % 3}/d{number}"][...]
        shared.attrs[str(number)] = number

    with h5.File("x.h5", "w") as file, ThreadPoolExecutor(8) as pool:
        shared = file.create_dataset("shared", ROWS.shape, "i8", chunks=(5, 1000), compression=1)
        list(pool.map(work, range(64)))
        assert np.array_equal(shared, ROWS)
        assert sorted(shared.attrs.values()) == list(range(64))


def test_two_threads_are_within_a_read_at_once(rows):
    class Meeting(io.FileIO):
        barrier = None

        def readinto(self, buffer):
            if barrier := vars(self).pop("barrier", None):
                barrier.wait(60)
            return super().readinto(buffer)

    with Meeting("rows.h5") as first, Meeting("rows.h5") as second, ThreadPoolExecutor(2) as pool:
        datasets = [h5.File(stream)["g/rows"] for stream in (first, second)]
        first.barrier = second.barrier = threading.Barrier(2)
        assert list(pool.map(total, datasets)) == [ROWS.sum()] * 2


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_dataset_is_sent_to_another_process(rows, method):
    assert total(rows) == ROWS.sum()
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(total, rows).result() == ROWS.sum()


def test_a_pickle_does_not_depend_on_the_working_directory(rows, monkeypatch):
    pickled = pickle.dumps([rows, rows.parent, rows.file])
    monkeypatch.chdir("/")
    assert pickle.loads(pickled) == [rows, rows.parent, rows.file]


def test_a_forked_child_reads_what_it_inherits_and_leaves_a_writer_alone(rows, run_python):
    printed = run_python("""if True:
        import os, sys, warnings
        from arrayio import h5
        warnings.simplefilter("ignore")
        rows, out = h5.File("rows.h5")["g/rows"], h5.File("out.h5", "w")
        out["before"] = rows[...]
        if os.fork() == 0:
            try:
                out["child"] = 1
            except OSError as error:
                print(rows[...].sum(), "fork" in str(error))
            sys.exit()
        os.wait()
        out["after"] = 2
    """)
    assert printed == f"{ROWS.sum()} True\n"
    with h5.File("out.h5") as file:
        assert (list(file), total(file["before"])) == (["after", "before"], ROWS.sum())


def test_exiting_flushes_and_a_kill_leaves_the_last_flush(run_python):
    start = "import os; from arrayio import h5; file = h5.File('x.h5', 'w'); file['a'] = 1; "
    run_python(start + "file.cycle = file")
    with h5.File("x.h5") as file:
        assert list(file) == ["a"]
    run_python(start + "file['b'] = 2; file.flush(); del file['a']; os.kill(os.getpid(), 9)", -signal.SIGKILL)
    with h5.File("x.h5", "r+") as file:
        assert {name: item[()] for name, item in file.items()} == {"a": 1, "b": 2}


def test_a_file_that_is_forgotten_is_flushed():
    dataset = h5.File("x.h5", "w").create_dataset("x", (2,), "i4")
    dataset[1] = 5
    del dataset
    assert h5.File("x.h5")["x"][1] == 5


def test_closing_lets_go_of_the_file_while_its_objects_live(rows):
    def is_held():
        return any(link.resolve() == path for link in Path("/dev/fd").iterdir())

    path = Path(rows.file.filename).resolve()
    assert is_held()
    rows.file.close()
    assert not is_held() and not rows


def test_ctrl_c_ends_a_long_read(run_python):
    printed = run_python("""if True:
        import signal, zlib
        import numpy as np
        from arrayio import h5
        with h5.File("x.h5", "w") as file:
            rows = file.create_dataset("x", (20_000, 1 << 24), "u1", chunks=(1, 1 << 24), compression="gzip")
            chunk = zlib.compress(bytes([1]) * (1 << 24), 9)
            for row in range(4_000):
                rows.id.write_direct_chunk((row, 0), chunk)
        out = np.zeros(4_000, "u1")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with h5.File("x.h5") as file:
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            try:
                file["x"].read_direct(out, np.s_[:4_000, -1])
            except KeyboardInterrupt:
                print(out[-1], file["x"][3_999, 0])
    """)
    assert printed == "0 1\n"


def test_a_writer_elsewhere_is_refused(run_python):
    h5.File("x.h5", "w").close()
    with h5.File("x.h5", "r+"):
        program = (
            "from arrayio import h5\ntry: h5.File('x.h5', 'a')\nexcept OSError as error: print('locked' in str(error))"
        )
        assert run_python(program) == "True\n"


def test_the_command_comes_along(rows):
    done = subprocess.run(
        [sys.executable, "-m", "arrayio", "ls", "rows.h5"], capture_output=True, text=True, check=True
    )
    assert "rows" in done.stdout
    assert (
        subprocess.run([sys.executable, "-m", "arrayio", "ls", "none"], capture_output=True, check=False).returncode
        == 1
    )


@pytest.fixture
def eager_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("eager_threads")
def test_each_call_is_atomic():
    def work(member):
        for index in range(200):
            records[index, member] = index
            file.require_group(f"g{index}").require_dataset("d", (1,), "i4")

    with h5.File("x.h5", "w") as file, ThreadPoolExecutor(2) as pool:
        records = file.create_dataset("records", (200,), [("a", "i4"), ("b", "i4")])
        list(pool.map(work, "ab"))
        assert records[:].tolist() == [(index, index) for index in range(200)]


@pytest.mark.usefixtures("eager_threads")
def test_two_files_share_a_file_object(rows):
    def read(dataset):
        return [int(dataset[row].sum()) for row in range(64)]

    with Path("rows.h5").open("rb", buffering=0) as stream, ThreadPoolExecutor(2) as pool:
        datasets = [h5.File(stream)["g/rows"] for _ in range(2)]
        assert list(pool.map(read, datasets)) == [ROWS.sum(1).tolist()] * 2


def test_a_file_object_is_called_only_from_the_callers_thread(rows):
    class Watched(io.BytesIO):
        def seek(self, *arguments):
            callers.add(threading.get_ident())
            return super().seek(*arguments)

    callers = set()
    with h5.File(Watched(Path("rows.h5").read_bytes()), "r+") as file:
        assert total(file["g/rows"]) == ROWS.sum()
        file.create_dataset("more", data=np.tile(ROWS, 8), chunks=(3, 4096), compression=1)
    assert callers == {threading.get_ident()}


def test_a_fork_while_threads_read(rows, run_python):
    printed = run_python("""if True:
        import os, signal, threading, warnings
        from arrayio import h5
        warnings.simplefilter("ignore")
        rows, done = h5.File("rows.h5")["g/rows"], threading.Event()
        def read():
            while not done.is_set():
                rows[5:20, 7]
        threading.Thread(target=read).start()
        statuses = set()
        for _ in range(60):
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(int(rows[5:20, 7][0] != 5 * 4096 + 7))
            statuses.add(os.wait()[1])
        done.set()
        print(statuses)
    """)
    assert printed == "{0}\n"


@pytest.mark.parametrize("action", ["flush", "close"])
def test_a_signal_handler_acts_between_calls(action, run_python):
    printed = run_python(f"""if True:
        import signal
        import numpy as np
        from arrayio import h5
        file, calls = h5.File("x.h5", "w"), []
        data = file.create_dataset("x", data=np.arange(1 << 22), chunks=(1 << 14,), compression=1)
        signal.signal(signal.SIGALRM, lambda *_: calls.append(file.{action}()))
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        try:
            while not calls:
                assert data[...][-1] == (1 << 22) - 1
        except (ValueError, RuntimeError):
            assert not file
        print(len(calls))
    """)
    assert printed == "1\n"
    assert h5.File("x.h5")["x"][-1] == (1 << 22) - 1
