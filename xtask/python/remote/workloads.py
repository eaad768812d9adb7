"""Usage: remote.workloads WORKLOAD URL. arrayio-remote's example `workloads`, with h5py over fsspec."""

import json
import sys
import time
from typing import Any

import fsspec
import fsspec.implementations.http
import h5py
import numpy as np


def walk(file: h5py.File) -> int:
    counts = []
    file.visititems(lambda _, item: counts.append(getattr(item, "size", 0) + sum(map(np.size, item.attrs.values()))))
    return int(sum(counts))


def measure(workload: str, location: str) -> dict[str, Any]:
    start = time.perf_counter()
    with fsspec.open(location) as stream, h5py.File(stream) as file:
        if workload == "walk":
            result = np.array([walk(file)], "u4")
        else:
            result = file["data"][np.s_[64:80, 128:256, 256:384] if workload == "chunk" else ...]
    return {"seconds": time.perf_counter() - start, "digest": int(result.view("u4").sum(dtype="u8"))}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
