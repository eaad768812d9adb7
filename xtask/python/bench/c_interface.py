"""Times unmodified programs on libhdf5 and on our library: `c_interface LIBRARY FOLDER NCCOPY [WORKLOAD...]`.

Each workload runs in a process of its own, and its best time counts. Inputs are written by libhdf5, and what a
workload reads or writes is checked with libhdf5.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd

CHUNK = (16, 128, 128)
ROWS, RECORDS, VARIABLES = 1_000_000, 1_000, 200
ROUNDS = int(os.environ.get("ROUNDS", 5))


@cache
def field() -> np.ndarray:
    return np.asarray(np.load(Path(os.environ["FOLDER"], "field.npy")))


@cache
def frame() -> Any:
    random = np.random.default_rng(2)
    prices = {name: np.round(100 + random.standard_normal(ROWS).cumsum() / 10, 2) for name in ("bid", "ask", "last")}
    return pd.DataFrame(prices | {"volume": random.integers(0, 5000, ROWS)})


def write_field(path: Path, level: int = 4) -> None:
    with netCDF4.Dataset(path, "w") as file:
        axes = [file.createDimension(name, size) for name, size in zip("tyx", field().shape, strict=True)]
        file.createVariable("field", "f4", axes, zlib=level > 0, complevel=level, chunksizes=CHUNK)[:] = field()  # type: ignore[call-overload]


def read_field(path: Path) -> Any:
    with netCDF4.Dataset(path) as file:
        return file["field"][:]


def append_records(path: Path, syncs: bool = False) -> None:
    with netCDF4.Dataset(path, "w") as file:
        axes = file.createDimension("t", None), file.createDimension("x", 16)
        variable = file.createVariable("field", "f4", axes)
        for number in range(RECORDS):
            variable[number] = np.full(16, number, "f4")
            if syncs and number % 10 == 0:
                file.sync()


def read_records(path: Path) -> Any:
    with netCDF4.Dataset(path) as file:
        return [file["field"][number] for number in range(RECORDS)]


def write_variables(path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        axis = file.createDimension("x", 16)
        variables = [file.createVariable(f"v{number}", "f4", (axis,)) for number in range(VARIABLES)]
        for number, variable in enumerate(variables):
            variable.setncatts({"units": "K", "long_name": f"variable {number}", "level": number})
        for number, variable in enumerate(variables):
            variable[:] = np.full(16, number, "f4")


def read_variables(path: Path) -> Any:
    with netCDF4.Dataset(path) as file:
        return [variable[:] - variable.level + number for number, variable in enumerate(file.variables.values())]


def write_frame(path: Path, layout: str = "fixed") -> None:
    frame().to_hdf(path, key="frame", mode="w", format=layout, complevel=4, complib="zlib", index=True)


def append_frames(path: Path) -> None:
    with pd.HDFStore(path, "w") as store:
        for start in range(0, 5000, 100):
            store.append("frame", frame()[start : start + 100], index=False)


def copy_field(path: Path) -> None:
    subprocess.run([os.environ["NCCOPY"], "-d4", path.with_name("plain.input"), path], check=True)


def numbered_rows(count: int) -> Callable[[], Any]:
    return lambda: np.arange(count)[:, None].repeat(16, axis=1)


# How each kind of file is written and read, and what it holds.
KINDS: dict[str, tuple[Callable[[Path], None], Callable[[Path], Any], Callable[[], Any]]] = {
    "field": (write_field, read_field, field),
    "plain": (lambda path: write_field(path, 0), read_field, field),
    "nccopy": (copy_field, read_field, field),
    "records": (append_records, read_records, numbered_rows(RECORDS)),
    "synced": (lambda path: append_records(path, True), read_records, numbered_rows(RECORDS)),
    "variables": (write_variables, read_variables, numbered_rows(VARIABLES)),
    "frame": (write_frame, pd.read_hdf, frame),
    "table": (lambda path: write_frame(path, "table"), pd.read_hdf, frame),
    "appends": (append_frames, pd.read_hdf, lambda: frame()[:5000]),
}
WORKLOADS = [f"{kind}-{task}" for kind in KINDS for task in ("write", "read")]
WORKLOADS = [name for name in WORKLOADS if name not in ("nccopy-read", "synced-read")]


def measure(workload: str, folder: str) -> None:
    kind, task = workload.split("-")
    write, read, content = KINDS[kind]
    content()
    times = []
    for _ in range(ROUNDS):
        Path(folder, "output").unlink(missing_ok=True)
        start = time.perf_counter()
        result: Any = read(Path(folder, f"{kind}.input")) if task == "read" else write(Path(folder, "output"))
        times.append(time.perf_counter() - start)
    assert task == "write" or np.array_equal(result, content()), f"{workload} has read other values"
    print(min(times))


def main(library: str, folder: str, nccopy: str, *workloads: str) -> None:
    # It imports h5py, which the measuring processes must not.
    from .inputs import temperatures

    os.environ |= {"FOLDER": folder, "NCCOPY": nccopy}
    if not Path(folder, "field.npy").exists():
        np.save(Path(folder, "field.npy"), temperatures(1))
    sides = [{}, {"LD_PRELOAD": library, "ARRAYIO_SYNC": "0"}, {"LD_PRELOAD": library, "ARRAYIO_SYNC": "1"}]
    print(
        "| workload | libhdf5, ms | arrayio, ms | times as fast | with syncs, ms |\n| --- | ---: | ---: | ---: | ---: |"
    )
    for workload in workloads or WORKLOADS:
        kind, task = workload.split("-")
        source = "plain" if kind == "nccopy" else kind
        if (task == "read" or kind == "nccopy") and not Path(folder, f"{source}.input").exists():
            KINDS[source][0](Path(folder, f"{source}.input"))
        times = []
        for variables in sides if task == "write" else sides[:2]:
            command = [sys.executable, "-m", __spec__.name, "measure", workload, folder]
            times.append(1000 * float(subprocess.check_output(command, env=os.environ | variables)))
            _, read, content = KINDS[kind]
            assert task == "read" or np.array_equal(read(Path(folder, "output")), content()), f"{workload} is wrong"
        theirs, ours, *synced = times
        cells = [
            workload,
            f"{theirs:.1f}",
            f"{ours:.1f}",
            f"{theirs / ours:.1f}",
            "".join(f"{ms:.1f}" for ms in synced),
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "measure":
        measure(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
