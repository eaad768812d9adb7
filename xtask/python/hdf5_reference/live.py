"""Usage: hdf5_reference.live PATH [--deflated] [--two-axes]. h5py's side of `xtask/src/check/live`."""

import functools
import itertools
import sys
import time
from pathlib import Path
from typing import Any

import h5py
import numpy as np

DATASETS = ("a", "b")
CHUNK, FIRST_COLUMNS, MOST_COLUMNS = (8, 2), 3, 9
ROWS_PER_STEP, STEPS_PER_COLUMN, STEPS_PER_BURST, REST_SECONDS = 3, 300, 10, 0.005
LAST_ROWS, READS_PER_WHOLE = 40, 499


def values(number: int, rows: range, columns: range) -> Any:
    return 1 + number + 2 * (np.array(columns, int) + 1000 * np.array(rows, int)[:, None])


def write(path: Path, is_deflated: bool, has_two_axes: bool) -> None:
    """Prints a line when the file may be read, and goes on until it is killed."""
    path.unlink(missing_ok=True)
    file, columns = h5py.File(path, "w", libver="v110"), FIRST_COLUMNS
    storage = {"chunks": CHUNK, "maxshape": (None, None if has_two_axes else columns)}
    compression = "gzip" if is_deflated else None
    datasets = [file.create_dataset(name, (0, columns), "i8", compression=compression, **storage) for name in DATASETS]
    file.swmr_mode = True
    print(flush=True)
    for step in itertools.count(1):
        rows = step * ROWS_PER_STEP
        adds_column = has_two_axes and step % STEPS_PER_COLUMN == 0 and columns < MOST_COLUMNS
        columns += adds_column
        for number, dataset in enumerate(datasets):
            dataset.resize((rows, columns))
            if adds_column:
                dataset[:, -1:] = values(number, range(rows), range(columns - 1, columns))
            dataset[-ROWS_PER_STEP:] = values(number, range(rows - ROWS_PER_STEP, rows), range(columns))
            dataset.flush()
        if step % STEPS_PER_BURST == 0:
            time.sleep(REST_SECONDS)


@functools.cache
def followed(path: Path) -> list[Any]:
    file = h5py.File(path, "r", swmr=True)
    return [file[name] for name in DATASETS]


def follow(path: Path, reads: int) -> int:
    """Returns how many reads found a new shape. The file stays open for the next call."""
    changes = 0
    for read in range(reads):
        dataset = followed(path)[number := read % len(DATASETS)]
        before = dataset.shape
        dataset.refresh()
        rows, columns = dataset.shape
        changes += (rows, columns) != before
        first = max(0, rows - LAST_ROWS) if read % READS_PER_WHOLE else 0
        np.testing.assert_array_equal(dataset[first:], values(number, range(first, rows), range(columns)))
    return changes


def open_plainly(path: Path, _: None) -> None:
    h5py.File(path, "r").close()


if __name__ == "__main__":
    write(Path(sys.argv[1]), "--deflated" in sys.argv, "--two-axes" in sys.argv)
