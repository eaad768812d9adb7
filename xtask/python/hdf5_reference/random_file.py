"""Seeded random files from libhdf5, with what it reads back from them."""

import math
from pathlib import Path
from random import Random
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from h5py import h5d, h5p

import libhdf5
import listing
from hdf5_fixtures.registry import FORMATS, create
from random_selections import random_selection
from random_types import random_elements, random_type

Shape = tuple[int, ...]
SELECTIONS = 6
CODECS: list[Any] = [
    {"compression": "gzip", "compression_opts": 1},
    {"compression": "gzip", "compression_opts": 9},
    {"compression": "lzf"},
    hdf5plugin.Zstd(),
    hdf5plugin.LZ4(),
    hdf5plugin.BZip2(),
]


def write(path: Path, seed: int) -> list[dict[str, Any]]:
    """The entries of the datasets of a new file, each with some `selections` and the `positions` that they take."""
    random = Random(seed)
    with create(str(path), random.choice(list(FORMATS)), **random_file_settings(random)) as file:
        for index in range(random.randint(1, 4)):
            add_dataset(random, file, f"{random.choice(['', 'group/', 'group/inner/'])}data_{index}")
    datasets = [entry for entry in listing.describe(path, None) if entry["kind"] == "dataset"]
    for entry in datasets:
        positions = np.arange(math.prod(entry["shape"])).reshape(entry["shape"])
        drawn = [random_selection(random, positions) for _ in range(SELECTIONS)]
        entry["selections"] = [one | {"shape": part.shape, "positions": part.ravel().tolist()} for one, part in drawn]
    return datasets


def random_file_settings(random: Random) -> dict[str, Any]:
    choices: list[dict[str, Any]] = [
        {"userblock": 512},
        {"istore_k": 2},
        {"sizes": (4, 8)},
        {"shared_mesg_nindexes": 1, "shared_mesg_index": (0, 0x182A, 1)},
    ]
    return {key: value for choice in choices if random.random() < 0.15 for key, value in choice.items()}


def random_shape(random: Random, rank: int) -> Shape:
    """Up to a few thousand elements; rarely none."""
    longest = round(random.choice([30, 300, 3000]) ** (1 / max(rank, 1))) + 1
    return tuple(0 if random.random() < 0.02 else random.randint(1, longest) for _ in range(rank))


def add_dataset(random: Random, file: Any, name: str) -> None:
    stored = random_type(random, with_pointers=True)
    dtype, shape = stored.dtype, random_shape(random, random.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5]))
    creation = libhdf5.properties(h5p.DATASET_CREATE)
    options = random_chunking(random, shape, dtype) if shape and random.random() < 0.8 else {}
    if not options and math.prod(shape) * dtype.itemsize < 20_000 and random.random() < 0.3:
        creation.set_layout(h5d.COMPACT)
    elif random.random() < 0.15:
        creation.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    if not dtype.hasobject and random.random() < 0.5:
        libhdf5.call("H5Pset_fill_value", creation, stored, *random_elements(random, stored, 1))
    dataset = file.create_dataset(name, shape, h5py.Datatype(stored), dcpl=creation, **options)
    for _ in range(random.choice([0, 1, 1, 2, 3, 6])):
        if dataset.chunks and random.random() < 0.3:
            limits = zip(dataset.maxshape, shape, strict=True)
            dataset.resize([random.randint(extent // 2, maximum or extent + 3) for maximum, extent in limits])
        write_part(random, dataset)


def random_chunking(random: Random, shape: Shape, dtype: Any) -> dict[str, Any]:
    growth = random.choice([0, 0, 0.3, 0.7])
    maxshape = [None if random.random() < growth else max(1, extent + random.choice([0, 0, 0, 5])) for extent in shape]
    largest = random.choice([1, 3, 10, 10_000])
    chunks = [
        random.randint(1, min(largest, limit or extent + 2)) for limit, extent in zip(maxshape, shape, strict=True)
    ]
    if None not in maxshape and random.random() < 0.1:
        chunks = [limit for limit in maxshape if limit]
    options = {"maxshape": tuple(maxshape), "chunks": tuple(chunks)}
    if random.random() < 0.5:
        return options
    # libhdf5 refuses mandatory filters, and skips the set-up of others, for variable-length data.
    if dtype.hasobject:
        return options | {"compression": "gzip"}
    return options | {"shuffle": random.random() < 0.5, "fletcher32": random.random() < 0.3, **random.choice(CODECS)}


def write_part(random: Random, dataset: Any) -> None:
    """Writes everything or a strided block."""
    if not dataset.size:
        return
    space, counts = dataset.id.get_space(), dataset.shape
    if counts and random.random() < 0.6:
        ranges = [range(random.randrange(n), n, random.choice([1, 1, 2, 7]))[: random.randint(1, n)] for n in counts]
        counts = tuple(map(len, ranges))
        space.select_hyperslab(tuple(r.start for r in ranges), counts, tuple(r.step for r in ranges))
    libhdf5.write(dataset.id, b"".join(random_elements(random, dataset.id.get_type(), math.prod(counts))), space)
