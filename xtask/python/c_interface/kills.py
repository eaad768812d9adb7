"""Kills a netCDF4 logger that runs on our library; libhdf5 has to read its last `sync`: `kills LIBRARY FOLDER RUNS`."""

import itertools
import random
import subprocess
import sys
import time
from pathlib import Path

import netCDF4
import numpy as np

from .running import environment

WIDTH = 300
RECORDS_PER_SYNC = 3


def record(number: int) -> np.ndarray:
    return np.arange(WIDTH, dtype="f4") + number


def log(path: str) -> None:
    """Goes on with the log if there is one, and prints the number of records after each `sync`."""
    file = netCDF4.Dataset(path, "a" if Path(path).exists() else "w")
    if not file.variables:
        file.createDimension("time", None)
        file.createDimension("channel", WIDTH)
        file.createVariable("time", "i8", ("time",))
        file.createVariable("note", str, ("time",))
        file.createVariable("signal", "f4", ("time", "channel"), compression="zlib", chunksizes=(8, WIDTH))
    for number in itertools.count(len(file.dimensions["time"])):
        file["time"][number] = number
        file["signal"][number] = record(number)
        file["note"][number] = f"record {number}"
        file.setncattr("records", number + 1)
        if (number + 1) % RECORDS_PER_SYNC == 0:
            file.sync()
            print(number + 1, flush=True)


def check(path: Path, synced: int) -> None:
    """The `sync` that was under way may have got through too."""
    with netCDF4.Dataset(path) as file:
        count = len(file.dimensions["time"])
        assert count in (synced, synced + RECORDS_PER_SYNC), f"{synced} records were synced, and {count} are there"
        assert file.getncattr("records") == count
        assert file["time"][:].tolist() == list(range(count))
        assert list(file["note"][:]) == [f"record {number}" for number in range(count)]
        assert np.array_equal(file["signal"][:].filled(np.nan), [record(number) for number in range(count)])


def main(library: str, folder: str, runs: str) -> None:
    delays = random.Random(0)
    for run in range(int(runs)):
        # Four runs in five go on with the file that the last kill has left.
        path = Path(folder, f"log{run // 5}.nc")
        command = [sys.executable, "-m", __spec__.name, "log", str(path)]
        with subprocess.Popen(command, env=environment(Path(library)), stdout=subprocess.PIPE, text=True) as logger:
            assert logger.stdout
            first = logger.stdout.readline()
            time.sleep(delays.uniform(0, 0.15))
            assert logger.poll() is None, "the logger has ended by itself"
            logger.kill()
            counts = (first + logger.stdout.read()).split("\n")[:-1]
        check(path, int(counts[-1]))
    print(f"libhdf5 has read the last sync after each of {runs} kills")


if __name__ == "__main__":
    if sys.argv[1] == "log":
        log(sys.argv[2])
    else:
        main(*sys.argv[1:])
