"""The operations in h5py and NumPy. It is called, and answers, as benches/harness describes.

The implementation `python` runs the operations on kinds of data with the stand-in in place of h5py, and `b2h5py`
runs them in an h5py that b2h5py has patched.
"""

import importlib
import json
import os
import re
import shutil
import sys
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from . import checkpoint, editing, inputs, live, loops
from .kinds import KINDS

RUNS = 5
PATIENCE_S = 10
THREADS = 8


def scattered_rows(count: int, rows: int) -> list[int]:
    return [index * 7919 % rows for index in range(count)]


def load_archive(path: Path) -> list[np.ndarray]:
    with np.load(path) as archive:
        return [archive[name] for name in archive.files]


def take_rows(data: Any, count: int) -> list[np.ndarray]:
    return [data[row] for row in scattered_rows(count, len(data))]


def drop_rows(data: Any, count: int) -> None:
    for row in scattered_rows(count, len(data)):
        data[row]


def take_rows_in_threads(data: Any, count: int) -> list[np.ndarray]:
    shares = np.array_split(scattered_rows(count, len(data)), THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        return [row for rows in pool.map(lambda share: [data[at] for at in share.tolist()], shares) for row in rows]


def take_row_list(data: Any, count: int) -> np.ndarray:
    # h5py wants its indices sorted.
    ascending, places = np.unique(scattered_rows(count, len(data)), return_inverse=True)
    return np.asarray(data[ascending][places])


def walk(path: Path) -> list[str]:
    """The number of datasets, and the sums of their extents and of their attributes."""
    seen = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: seen.append((getattr(item, "shape", None), dict(item.attrs))))
    found = [(sum(shape), len(a["units"]), a["index"], a["scale"]) for shape, a in seen if shape is not None]
    return [str(len(found)), *(str(int(total)) for total in np.sum(found, axis=0))]


def first_bytes_of_rows(data: Any, count: int) -> list[np.ndarray]:
    return [data[row].reshape(-1).view("u1")[:64].copy() for row in scattered_rows(count, len(data))]


def take_lines(data: Any, count: int) -> list[np.ndarray]:
    """Scattered rows of the planes of a volume."""
    planes, rows, _ = data.shape
    return [data[divmod(line, rows)] for line in scattered_rows(count, planes * rows)]


def prepare(operation: str, path: Path, output: Path, scale: int, h5: Any = h5py) -> Callable[[], Any]:
    if operation in editing.OVERWRITES:
        return editing.prepare_overwrite(operation, output)
    if operation in loops.LOOPS:
        return lambda: loops.LOOPS[operation](output, scale)

    def from_dataset(take: Callable[[Any], Any]) -> Any:
        with h5.File(path) as file:
            return take(file["data"])

    values = from_dataset(lambda data: data[...]) if operation == "kind-write" else np.empty(0)
    field = np.load(path) if "write" in operation and path.suffix == ".npy" else np.empty(0)
    tensors = checkpoint.load(path) if operation == "h5-checkpoint-write" else []
    operations: dict[str, Callable[[], Any]] = {
        # Results are native numbers in C order for everyone; for ordinary files this copies nothing.
        "npy-read": lambda: np.ascontiguousarray(np.load(path), "f4"),
        "npy-read-folder": lambda: [np.load(path / f"{number}.npy") for number in range(10_000 * scale)],
        "npz-read": lambda: load_archive(path),
        "npz-write": lambda: inputs.save_archive(output, field),
        "h5-read-f32": lambda: from_dataset(lambda data: data[...].astype("f4", copy=False)),
        "h5-rows": lambda: from_dataset(lambda data: drop_rows(data, 5000 * scale)),
        "h5-rows-kept": lambda: from_dataset(lambda data: take_rows(data, 5000 * scale)),
        "h5-rows-threads": lambda: from_dataset(lambda data: take_rows_in_threads(data, 40_000 * scale)),
        "h5-row-list": lambda: from_dataset(lambda data: take_row_list(data, 10_000 * scale)),
        "h5-strided": lambda: from_dataset(lambda data: data[::2, ::3, ::4]),
        "h5-column": lambda: from_dataset(lambda data: data[:, 100]),
        "h5-field": lambda: from_dataset(lambda data: data.fields("value")[...]),
        "h5-strings": lambda: from_dataset(lambda data: data.asstr()[...]),
        "h5-swmr-append": lambda: live.append(output, scale),
        "h5-swmr-refresh": lambda: live.refresh(path, scale),
        "h5-checkpoint-read": lambda: checkpoint.load(path),
        "h5-checkpoint-write": lambda: checkpoint.save(output, tensors),
        "h5-walk": lambda: walk(path),
        "h5-write-deflate": lambda: inputs.save_dataset(output, field, inputs.DEFLATE),
        "h5-write-zfp": lambda: inputs.save_dataset(output, field, inputs.ZFP),
        "h5-write-tree": lambda: inputs.save_tree(output, scale),
        "kind-read": lambda: from_dataset(lambda data: data[...]),
        "kind-rows": lambda: from_dataset(lambda data: first_bytes_of_rows(data, 300 * scale)),
        "kind-row": lambda: from_dataset(lambda data: data[3, 7]),
        "kind-lines": lambda: from_dataset(lambda data: take_lines(data, 50 * scale)),
        "kind-write": lambda: inputs.save_dataset(output, values, KINDS[path.stem].layout, h5),
    }
    operations |= {f"h5-read-{name}": lambda: from_dataset(lambda data: data[...]) for name in ("f64", "i16", "u8")}
    operations |= dict.fromkeys(editing.EDITS, lambda: editing.edit(operation, output, scale))
    return operations[operation]


def digest(result: Any, crc: int = 0) -> int:
    if result is None:
        return crc
    if isinstance(result, str):
        return zlib.crc32(f"{result}\n".encode(), crc)
    if isinstance(result, np.ndarray) and result.dtype != object:
        return zlib.crc32(np.ascontiguousarray(result).data, crc)
    for part in result:
        crc = digest(part, crc)
    return crc


def written_digest(path: Path, operation: str) -> int:
    """What the reference reads in a file that any implementation wrote."""
    if operation in editing.EDITS:
        return digest(editing.summary(path))
    if operation in loops.LOOPS:
        return digest(loops.contents(path))
    return digest(prepare(READ_BACK[operation], path, path, 1)())


READ_BACK = {
    "npz-write": "npz-read",
    "h5-write-deflate": "h5-read-f32",
    "h5-write-zfp": "h5-read-f32",
    "h5-write-tree": "h5-walk",
    "h5-checkpoint-write": "h5-checkpoint-read",
    "h5-swmr-append": "h5-read-f32",
    "kind-write": "kind-read",
    **dict.fromkeys(editing.OVERWRITES, "h5-read-f32"),
}


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fdatasync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    implementation, operation, source, destination, scale, cache = sys.argv[1:]
    path, output = Path(source), Path(destination)
    h5 = importlib.import_module("arrayio.h5") if implementation == "python" else h5py
    if implementation == "b2h5py":
        importlib.import_module("b2h5py.auto")
    run = prepare(operation, path, output, int(scale), h5)
    times: list[float] = []
    while len(times) < RUNS and sum(times) < PATIENCE_S:
        output.unlink(missing_ok=True)
        if operation in editing.EDITS or operation in editing.OVERWRITES:
            shutil.copyfile(path, output)
        if cache == "cold":
            evict(path)
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        crc = digest(result)
        del result
    peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    if operation == "h5-rows":
        crc = digest(prepare("h5-rows-kept", path, output, int(scale))())
    print(json.dumps({"best_s": min(times), "peak_mib": peak_kib / 1024, "digest": crc}))


if __name__ == "__main__":
    main()
