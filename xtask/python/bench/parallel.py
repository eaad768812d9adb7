"""Times saving deflated fields from Dask's workers, against xarray's own ways: `cargo xtask bench-parallel`."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask.array
import distributed
import h5py
import numcodecs
import numpy as np
import xarray
import zarr
from numpy.typing import NDArray

import arrayio
from arrayio._transaction import Transaction

from .inputs import CHUNKED, temperatures

CHUNKS = CHUNKED["chunks"]
LEVEL = 4
BLOCK = (32, 512, 512)
BLOCK_MIB = 32
FIELDS = ("u", "v")
NETCDF_ENCODING = {"zlib": True, "complevel": LEVEL, "shuffle": True, "chunksizes": CHUNKS}
ON_LOOPBACK: dict[str, Any] = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}

Save = Callable[[xarray.Dataset, Path], object]


def make_block(number: int) -> NDArray[np.float32]:
    """Each worker keeps the benchmark's temperatures, so that making a block costs next to nothing."""
    base = temperatures(1)
    start = number * BLOCK[0] % len(base)
    return np.asarray(base[start : start + BLOCK[0]] + np.float32(number))


def make_fields(blocks_each: int) -> xarray.Dataset:
    def field(first: int) -> Any:
        blocks = (dask.delayed(make_block)(first + number) for number in range(blocks_each))
        return dask.array.concatenate([dask.array.from_delayed(block, BLOCK, "f4") for block in blocks])

    return xarray.Dataset({name: (("time", "y", "x"), field(n * blocks_each)) for n, name in enumerate(FIELDS)})


def save_with_arrayio(fields: xarray.Dataset, path: Path) -> None:
    arrayio.to_netcdf(fields, path, encoding=dict.fromkeys(FIELDS, NETCDF_ENCODING))


def save_with_netcdf4(fields: xarray.Dataset, path: Path) -> None:
    fields.to_netcdf(path, engine="netcdf4", encoding=dict.fromkeys(FIELDS, NETCDF_ENCODING))


def save_with_zarr(fields: xarray.Dataset, path: Path) -> None:
    """Format 2 has the very codecs of HDF5."""
    codecs = {"filters": [numcodecs.Shuffle(4)], "compressors": [numcodecs.Zlib(LEVEL)]}
    fields.to_zarr(path, zarr_format=2, encoding={name: {"chunks": CHUNKS, **codecs} for name in FIELDS})


def check(path: Path, blocks_each: int) -> None:
    """Compares the first and the last block of each field, as h5py or Zarr reads them."""
    file = zarr.open_group(path, mode="r") if path.is_dir() else h5py.File(path)
    for position, name in enumerate(FIELDS):
        for number in (0, blocks_each - 1):
            stored = file[name][number * BLOCK[0] : (number + 1) * BLOCK[0]]
            assert np.array_equal(stored, make_block(position * blocks_each + number)), f"{path} has other values"


def measure(save: Save, folder: Path, blocks_each: int, repeats: int) -> tuple[float, float]:
    """The best time in seconds, and the result's size in MiB."""
    times = []
    for _ in range(repeats):
        own = Path(tempfile.mkdtemp(dir=folder))
        fields = make_fields(blocks_each)
        start = time.perf_counter()
        save(fields, own / "fields")
        times.append(time.perf_counter() - start)
        check(own / "fields", blocks_each)
        size = sum(file.stat().st_size for file in own.rglob("*") if file.is_file())
        shutil.rmtree(own)
    return min(times), size / 2**20


def warm_up() -> None:
    """Keeps imports and making the temperatures out of the times."""
    import netCDF4  # noqa: F401

    import arrayio._parallel.tasks  # noqa: F401

    temperatures(1)


def writer_cost_per_chunk(folder: Path) -> float:
    """The seconds that the writer takes to adopt, index and commit a chunk that a worker has placed."""
    blocks, chunks_each = 200, 1000
    spent = 0.0
    with Transaction(folder / "chunks.h5", "w") as out:
        node = out.file.create_dataset("x", (blocks * chunks_each, 8), "f4", chunks=(1, 8), shuffle=True)._node
        encoder = node.chunk_encoder() or b""
        for block in range(blocks):
            chunks = arrayio._native.encode_chunks(encoder, [block * chunks_each, 0], np.ones((chunks_each, 8), "f4"))
            placed = chunks.place(node.reserve(chunks.stored_len, True) or b"")
            assert placed
            spent -= time.process_time()
            node.adopt(placed)
            spent += time.process_time()
        spent -= time.process_time()
    return (spent + time.process_time()) / (blocks * chunks_each)


def client_cost_per_block(folder: Path) -> float:
    """The processor seconds of the client's process, with Dask's scheduler in it, for a block that a worker places."""
    blocks = 300
    source = dask.array.ones((blocks, 1 << 15), chunks=(1, -1), dtype="f4")
    start = time.process_time()
    arrayio.to_hdf5(folder / "blocks.h5", {"x": source})
    return (time.process_time() - start) / blocks


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mib", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    blocks_each = max(options.mib // BLOCK_MIB // len(FIELDS), 1)
    blocks = blocks_each * len(FIELDS)
    run = partial(measure, folder=options.folder, blocks_each=blocks_each, repeats=options.repeats)
    ways: dict[int, dict[str, Save]] = {
        2: {"arrayio": save_with_arrayio, "to_zarr": save_with_zarr, "xarray's to_netcdf": save_with_netcdf4},
        1: {"arrayio": save_with_arrayio},
    }
    print(
        f"| {blocks * BLOCK_MIB} MiB | workers | seconds | against the first | MiB stored |",
        "| --- " * 5 + "|",
        sep="\n",
    )
    times: list[float] = []
    for workers, savers in ways.items():
        with distributed.Client(n_workers=workers, threads_per_worker=1, **ON_LOOPBACK) as client:
            client.run(warm_up)
            warm_up()
            for name, save in savers.items():
                seconds, size = run(save)
                times.append(seconds)
                print(f"| {name} | {workers} | {seconds:.2f} | {seconds / times[0]:.2f} | {size:.0f} |", flush=True)
            if workers == 1:
                per_block = client_cost_per_block(options.folder)
    per_chunk = writer_cost_per_chunk(options.folder)
    for_each_block = per_block + per_chunk * np.prod(BLOCK) / np.prod(CHUNKS)
    print(f"\nThe client takes {per_chunk * 1e6:.1f} µs for each chunk, and {per_block * 1e3:.1f} ms for each block.")
    print(f"So it can keep {times[-1] / blocks / for_each_block:.0f} workers busy with blocks of {BLOCK_MIB} MiB.")


if __name__ == "__main__":
    # Workers find functions only in a module that has a name.
    from bench import parallel

    parallel.main()
