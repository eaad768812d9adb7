"""`to_hdf5` with worker processes on loopback. h5py reads the results."""

import contextlib
import errno
import gc
import os
import resource
import threading
import time
from pathlib import Path

import dask
import dask.array as da
import distributed
import h5py
import hdf5plugin
import numpy as np
import pytest

import arrayio
from arrayio._parallel import tasks
from arrayio._parallel.intake import Intake
from arrayio._transaction import Region, Transaction

# Blocks of a little over 1 MiB, which even a worker on another machine writes itself.
NOISE = np.random.default_rng(0).integers(0, 2**32, (5, 257, 513), "u4")
BLOCKS = (2, -1, -1)
FILTERS = {
    "none": {},
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": {"compression": "lzf"},
    "szip": {"compression": "szip"},
    "scaleoffset": {"scaleoffset": 0},
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "blosc": hdf5plugin.Blosc(),
    "blosc2": hdf5plugin.Blosc2(),
    "bzip2": hdf5plugin.BZip2(),
    "lz4": hdf5plugin.LZ4(),
    "zfp": hdf5plugin.Zfp(reversible=True),
    "zstd": hdf5plugin.Zstd(),
}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "set_as_default": False}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client


@pytest.fixture(params=["same machine", "other machine"])
def cluster(request, client):
    """Workers on another machine are those that cannot reach the client's local socket."""

    def set_reach(is_local):
        from arrayio._parallel import sockets, tasks

        def refuse(_address):
            raise ConnectionRefusedError

        tasks.SocketLine = sockets.SocketLine if is_local else refuse

    client.run(set_reach, request.param == "same machine")
    with dask.config.set(scheduler=client):
        yield client
    client.run(set_reach, True)


@pytest.fixture
def received(monkeypatch):
    """The sizes of the requests that reach the client from other processes."""
    sizes = []
    answer = Intake.answer
    monkeypatch.setattr(Intake, "answer", lambda self, *call: sizes.append(len(call[1])) or answer(self, *call))
    return sizes


@pytest.fixture
def old():
    with h5py.File("out.h5", "w") as file:
        file["old"] = [1, 2, 3]
    return Path("out.h5").read_bytes()


def read(name, path="out.h5"):
    with h5py.File(path) as file:
        return file[name][()]


def has_threads():
    return any(thread.name.startswith("arrayio-") for thread in threading.enumerate())


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_every_filter_with_ragged_edges(client, received):
    values = (NOISE[:3, :20, :150] % 5000).astype("i4")
    with dask.config.set(scheduler=client), Transaction("out.h5", "w") as out:
        for name, options in FILTERS.items():
            out.file.create_dataset(name, values.shape, values.dtype, chunks=(2, 16, 100), **options)
        out.store(Region(da.from_array(values, BLOCKS), out.file[name]) for name in FILTERS)
    with h5py.File("out.h5") as file:
        for name in FILTERS:
            assert np.array_equal(file[name], values), name
            assert bool(file[name].id.get_create_plist().get_nfilters()) == (name != "none"), name
    assert len(received) == 2 * len(FILTERS)


def test_lossy_filters_keep_their_tolerance_and_missing_values(client):
    values = np.where(NOISE % 50 == 0, -999.25, NOISE / 2**32)[:2].astype("f4")
    with dask.config.set(scheduler=client), Transaction("out.h5", "w") as out:
        dataset = out.file.create_dataset("x", values.shape, "f4", chunks=(1, 100, 100), scaleoffset=1)
        dataset.attrs["missing_value"] = -999.25
        out.store([Region(da.from_array(values, (1, -1, -1)), dataset)])
    assert np.abs(read("x") - values).max() <= 0.1 and np.array_equal(read("x") == -999.25, values == -999.25)


def test_strings_records_and_other_types(client):
    words = np.array([f"wört {number}" * (number % 4) for number in range(50)], object)
    records = np.array([(n, n / 2, b"ab", [n, 1]) for n in range(50)], np.dtype("u1,>f8,S3,(2,)i2", align=True))
    named = np.array(list(enumerate(words)), [("n", "i4"), ("word", h5py.string_dtype())])
    kinds = (NOISE[0, 0] % 2).astype(h5py.enum_dtype({"no": 0, "yes": 1}))
    plain = {"records": records, "kinds": kinds, "bool": kinds > 0, "complex": kinds * 1j, "half": kinds.astype("f2")}
    arrays = plain | {"words": words, "unicode": words.astype(str), "named": named}
    with dask.config.set(scheduler=client):
        arrayio.to_hdf5(
            "out.h5", {name: da.from_array(array[:50], 27) for name, array in arrays.items()}, compression=1
        )
    with h5py.File("out.h5") as file:
        assert all(np.array_equal(file[name], array[:50]) for name, array in plain.items())
        assert all(file[name].dtype == array.dtype for name, array in plain.items())
        assert all(file[name].asstr()[()].tolist() == words.tolist() for name in ("words", "unicode"))
        assert file["named"][()].tolist() == [(n, word.encode()) for n, word in enumerate(words)]


@pytest.mark.parametrize("mode", ["w", "a"])
def test_workers_write_the_bytes_and_waste_little(cluster, received, old, mode):
    arrayio.to_hdf5("out.h5", {"x": da.from_array(NOISE[:4], BLOCKS)}, mode)
    assert np.array_equal(read("x"), NOISE[:4]) and max(received) < 10_000
    assert Path("out.h5").stat().st_size < 1.1 * NOISE[:4].nbytes


@pytest.mark.parametrize(
    "options",
    [
        {"libver": "latest"},
        {"userblock_size": 512},
        {"fs_strategy": "page"},
        {"fs_strategy": "fsm", "fs_persist": True},
    ],
)
def test_libhdf5_goes_on_with_files_of_every_kind(client, options):
    with h5py.File("out.h5", "w", **options) as file:
        file["old"] = NOISE[0]
    with dask.config.set(scheduler=client):
        arrayio.to_hdf5("out.h5", {"x": da.from_array(NOISE, BLOCKS)}, "a")
    with h5py.File("out.h5", "r+") as file:
        file["later"] = NOISE[1]
    assert all(map(np.array_equal, map(read, ["old", "x", "later"]), [NOISE[0], NOISE, NOISE[1]]))


def test_rechunking_between_workers(client):
    with dask.config.set({"scheduler": client, "array.rechunk.method": "p2p"}):
        arrayio.to_hdf5("out.h5", {"x": da.from_array(NOISE[:3, :70], (1, 50, -1))}, chunks=(3, 30, 300))
    assert np.array_equal(read("x"), NOISE[:3, :70])


def test_values_of_contiguous_datasets_travel(cluster):
    arrayio.to_hdf5("out.h5", {"x": da.from_array(NOISE[:3], (2, 200, -1))}, chunks=None)
    with h5py.File("out.h5") as file:
        assert file["x"].chunks is None and np.array_equal(file["x"], NOISE[:3])


def test_bytes_travel_from_workers_that_see_another_file(cluster, received, old):
    with Transaction("out.h5", "a") as out:
        Path("out.h5").rename("moved.h5")
        Path("out.h5").write_bytes(other := bytes(16 << 20))
        dataset = out.file.create_dataset("x", NOISE.shape, NOISE.dtype, chunks=(1, 257, 513))
        out.store([Region(da.from_array(NOISE, BLOCKS), dataset)])
    assert np.array_equal(read("x", "moved.h5"), NOISE) and sum(received) > NOISE.nbytes
    assert Path("out.h5").read_bytes() == other and Path("moved.h5").stat().st_size < 1.1 * NOISE.nbytes


def test_the_scheduler_of_processes(received):
    with dask.config.set(scheduler="processes", num_workers=1):
        arrayio.to_hdf5("out.h5", {"x": da.from_array(NOISE, BLOCKS), "text": da.from_array(np.array(["a", "bc"]))})
    assert np.array_equal(read("x"), NOISE) and read("text").tolist() == [b"a", b"bc"] and max(received) < 10_000


def test_futures_show_progress(cluster, capsys):
    later = arrayio.to_hdf5("out.h5", {"x": da.from_array(NOISE, BLOCKS)}, compute=False)
    assert not Path("out.h5").exists()
    future = cluster.compute(later)
    del later
    gc.collect()
    distributed.progress(future, notebook=False, scheduler=cluster.scheduler.address)
    assert future.result() is None and np.array_equal(read("x"), NOISE)
    assert "Completed" in capsys.readouterr().out


def test_tasks_that_run_twice(cluster):
    from arrayio._parallel.job import Job

    with Transaction("out.h5", "w") as out:
        dataset = out.file.create_dataset("x", NOISE.shape, NOISE.dtype, chunks=(1, 257, 513))
        with Job([Region(da.from_array(NOISE, BLOCKS), dataset)]) as job:
            assert job.stored().compute() and job.stored().compute()
    assert np.array_equal(read("x"), NOISE)


@pytest.mark.parametrize(("cluster", "mode"), [("same machine", "w"), ("other machine", "a")], indirect=["cluster"])
def test_a_task_that_fails(cluster, old, mode):
    def fail_last(block):
        return block if len(block) == 2 else 1 / 0

    source = da.from_array(NOISE, BLOCKS).map_blocks(fail_last, meta=NOISE[:0])
    with pytest.raises(ZeroDivisionError):
        arrayio.to_hdf5("out.h5", {"x": source}, mode)
    with h5py.File("out.h5") as file:
        assert list(file) == ["old"] and read("old").tolist() == [1, 2, 3]
    assert [*Path().iterdir()] == [Path("out.h5")]


@pytest.mark.parametrize("ending", ["failure", "cancellation"])
def test_a_future_that_ends_early_lets_go_of_its_file(client, old, ending):
    source = da.arange(4).map_blocks(lambda _: 1 / 0, meta=np.arange(0))
    with dask.config.set(scheduler=client):
        later = arrayio.to_hdf5("out.h5", {"x": source}, "a", compute=False)
    if ending == "failure":
        future = client.compute(later)
        assert isinstance(future.exception(), ZeroDivisionError)
    else:
        future = client.compute(later, resources={"that no worker has": 1})
        wait_for(lambda: later.key in client.cluster.scheduler.tasks)
        future.cancel()
    wait_for(lambda: not tasks.own_intakes and not has_threads())
    assert Path("out.h5").read_bytes() == old
    h5py.File("out.h5", "r+").close()


def test_workers_read_the_file_that_they_add_to(client):
    arrayio.to_hdf5("out.h5", {"old": NOISE[:4]})
    with arrayio.h5.File("out.h5", locking=False) as file, dask.config.set(scheduler=client):
        arrayio.to_hdf5("out.h5", {"x": da.from_array(file["old"], BLOCKS) // 2}, "a")
    assert np.array_equal(read("x"), NOISE[:4] // 2)


@pytest.mark.parametrize("mode", ["w", "a"])
@pytest.mark.parametrize("is_full_for", ["workers", "client"])
def test_a_disk_that_fills(client, old, mode, is_full_for):
    def limit(size):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    apply = client.run if is_full_for == "workers" else lambda call, size: call(size)
    apply(limit, 2 << 20)
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)), dask.config.set(scheduler=client):
            arrayio.to_hdf5("out.h5", {"x": da.from_array(NOISE, BLOCKS)}, mode)
    finally:
        apply(limit, resource.RLIM_INFINITY)
    with h5py.File("out.h5") as file:
        assert list(file) == ["old"] and read("old").tolist() == [1, 2, 3]
    assert [*Path().iterdir()] == [Path("out.h5")]


@pytest.mark.parametrize("ending", ["finish", "failure", "kill"])
def test_a_late_worker_harms_nothing_that_libhdf5_adds(old, ending, run_python):
    end = {"finish": "out.__exit__(None)", "failure": "out.__exit__(OSError)", "kill": "os._exit(0)"}[ending]
    printed = run_python(f"""
import os
from arrayio._transaction import Transaction
out = Transaction("out.h5", "a")
node = out.file.create_dataset("x", (1 << 14,), "i4", chunks=(1 << 12,))._node
print(node.chunk_encoder().hex(), node.reserve(1 << 16, True).hex(), flush=True)
{end}
""")
    encoder, reservation = map(bytes.fromhex, printed.split())
    with h5py.File("out.h5", "r+") as file:
        assert list(file) == (["old", "x"] if ending == "finish" else ["old"])
        file["later"] = NOISE
    assert arrayio._native.encode_chunks(encoder, [0], np.full(1 << 14, -1, "i4")).place(reservation)
    assert np.array_equal(read("later"), NOISE) and read("old").tolist() == [1, 2, 3]


def test_tasks_end_with_their_job(cluster):
    with contextlib.suppress(KeyboardInterrupt), Transaction("out.h5", "w") as out:
        later = out.store_later([Region(da.arange(4), out.file.create_dataset("x", (4,), "i8"))])
        raise KeyboardInterrupt
    with pytest.raises(OSError, match="has ended"):
        later.compute()
    wait_for(lambda: not has_threads())
    assert not tasks.own_intakes and not any(Path().iterdir())
