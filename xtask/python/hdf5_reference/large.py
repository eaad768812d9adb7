"""Files with large indexes, for counting what a look-up costs."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np


def write(path: Path, request: dict[str, Any]) -> None:
    """`count` soft links /links/N to /values, and datasets of `count` chunks of one element, counting from 0."""
    count = request["count"]
    with h5py.File(path, "w", libver=(request["format"], "latest")) as file:
        file["values"] = [1, 2, 3]
        links = file.create_group("links").id.links
        for index in range(count):
            links.create_soft(b"%d" % index, b"/values")
        shape = (count // 10, 10)
        for name, maxshape in ("fixed", shape), ("growing", (None, 10)), ("growing_twice", (None, None)):
            dataset = file.create_dataset(name, shape, "<u4", chunks=(1, 1), maxshape=maxshape)
            for value, place in enumerate(np.ndindex(shape)):
                dataset.id.write_direct_chunk(place, value.to_bytes(4, "little"))
