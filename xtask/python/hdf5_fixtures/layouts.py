"""Storage layouts, chunk indexes and fill values."""

import itertools
import zlib
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5s, h5t

import libhdf5
import listing

from .build import ramp, storage
from .registry import create, fixture, script

UNFILTERED_EDGE_CHUNKS = 2  # H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS


def chunked(file: Any, name: str, shape: tuple[int, ...], chunks: tuple[int, ...], maxshape: Any = None) -> None:
    """A full dataset, a filtered one, and one that was never written: each has its own kind of index entry."""
    options = {"shape": shape, "dtype": "<i2", "chunks": chunks, "maxshape": maxshape}
    file.create_dataset(name, data=ramp(shape), **options)
    file.create_dataset(f"{name}_filtered", data=ramp(shape), shuffle=True, compression="gzip", **options)
    file.create_dataset(f"{name}_unwritten", fillvalue=-7, **options)


def sparse(file: Any, name: str, length: int, places: list[int], **options: Any) -> None:
    """One element a chunk, of which only those at `places` are stored."""
    dataset = file.create_dataset(name, (length,), "u1", chunks=(1,), fillvalue=255, **options)
    dataset[places] = ramp((len(places),))


@fixture("earliest", "1.10")
def compact_and_contiguous(file: Any) -> None:
    file.create_dataset("compact", data=ramp((3, 4), ">f4"), dcpl=storage(layout=h5d.COMPACT))
    file.create_dataset("compact_strings", data=["a", "bc"], dcpl=storage(layout=h5d.COMPACT))
    file["contiguous"] = ramp((4, 5, 6))
    file.create_dataset("unallocated", (2, 3), "<f8", fillvalue=0.25)


@fixture()
def external_storage(file: Any) -> None:
    """Segments out of order, with gaps, one ending inside an element and the last past its file's end."""
    segments = [
        ("external_storage_a.bin", 40, 22),
        ("external_storage_b.bin", 3, 18),
        ("external_storage_a.bin", 0, 24),
    ]
    file.create_dataset("segments", data=ramp((4, 4)), external=segments)
    short = file.create_dataset("short_file", (8,), "<i2", external=[("external_storage_c.bin", 0, 1000)])
    short[:5] = ramp((5,))


def store_short(dataset: Any, origin: tuple[int, ...], values: Any) -> None:
    """Stores `values` as the chunk at `origin`, however few they are."""
    raw = values.tobytes()
    if dataset.shuffle:
        raw = np.frombuffer(raw, "u1").reshape(-1, values.itemsize).T.tobytes()
    dataset.id.write_direct_chunk(origin, zlib.compress(raw) if dataset.compression else raw)


@script
def short_edge_chunks() -> None:
    """libhdf5 reads the truncated chunks, but uninitialised memory for the others, so there is no listing."""
    values, deflate = ramp((5, 4, 7)), {"compression": "gzip"}
    pipelines: dict[str, Any] = {"plain": {}, "deflate": deflate, "shuffle_deflate": {"shuffle": True, **deflate}}
    with create("short_edge_chunks.hdf5") as file:
        for name, filters in pipelines.items():
            truncated, cropped = (
                file.create_dataset(f"{cut}_{name}", values.shape, values.dtype, chunks=(3, 3, 4), **filters)
                for cut in ("truncated", "cropped")
            )
            for i, j, k in itertools.product((0, 3), (0, 3), (0, 4)):
                inside = values[i : i + 3, j : j + 3, k : k + 4]
                store_short(cropped, (i, j, k), inside)
                padding = (0, 0), (0, 3 - inside.shape[1]), (0, 4 - inside.shape[2])
                store_short(truncated, (i, j, k), np.pad(inside, padding))
            for fault, origin in ("too_short", 4), ("not_at_the_edge", 0):
                dataset = file.create_dataset(f"{fault}_{name}", (7,), "<i4", chunks=(4,), **filters)
                store_short(dataset, (origin,), ramp((2,)))
    with h5py.File("short_edge_chunks.hdf5") as file:
        assert all(np.array_equal(file[f"truncated_{name}"], values) for name in pipelines)


@fixture(istore_k=2)
def index_btree1(file: Any) -> None:
    """Small nodes give a tree of four levels."""
    chunked(file, "deep", (19, 20), (2, 3))
    sparse(file, "sparse", 90, [0, 17, 18, 88])


@fixture("1.10", "2.0")
def index_single(file: Any) -> None:
    chunked(file, "whole", (5, 7), (5, 7))


@fixture("1.10")
def index_implicit(file: Any) -> None:
    for name, maxshape in ("edges", (7, 8)), ("wider_maximum", (9, 14)):
        early = storage(alloc_time=h5d.ALLOC_TIME_EARLY)
        file.create_dataset(name, data=ramp((7, 8)), chunks=(2, 3), maxshape=maxshape, dcpl=early)


@fixture("1.10", "2.0")
def index_fixed_array(file: Any) -> None:
    chunked(file, "edges", (7, 8), (2, 3))
    chunked(file, "wider_maximum", (7, 8), (2, 3), (9, 14))


@fixture("1.10")
def index_fixed_array_paged(file: Any) -> None:
    """A page holds 1,024 chunks. The second page of the long ones is never initialised, and their last is short."""
    sparse(file, "largest_unpaged", 1024, [0, 50, 1023])
    sparse(file, "paged", 2100, [0, 50, 1023, 2048, 2099])
    sparse(file, "paged_filtered", 2100, [3, 2050], compression="gzip")


@fixture("1.10", "2.0")
def index_extensible_array(file: Any) -> None:
    chunked(file, "first_axis", (9, 8), (2, 3), (None, 8))
    chunked(file, "middle_axis", (3, 5, 4), (2, 2, 3), (6, None, 9))
    chunked(file, "last_axis", (4, 9), (3, 2), (4, None))


@fixture("1.10")
def index_extensible_array_paged(file: Any) -> None:
    """Chunks on both sides of the limits of the index block (4), its data blocks (244) and unpaged blocks (131,060)."""
    places = [0, 3, 4, 19, 20, 243, 244, 500, 131059, 131060, 132090, 134200]
    sparse(file, "paged", 134300, places, maxshape=(None,))
    sparse(file, "paged_filtered", 133000, [1, 132090], maxshape=(None,), compression="gzip")


@fixture("1.10", "2.0")
def index_btree2(file: Any) -> None:
    chunked(file, "two_levels", (21, 20), (2, 2), (None, None))


@fixture("1.10")
def index_btree2_deep(file: Any) -> None:
    """Many axes make the records long, so that few chunks need a tree of depth 2."""
    shape = (*[1] * 22, 11, 11)
    file.create_dataset("deep", data=ramp(shape, "u1"), chunks=(1,) * 24, maxshape=(None,) * 24)


@fixture("1.10")
def chunk_dimension_widths(file: Any) -> None:
    """A version 4 layout stores the extents of a chunk in as few bytes as hold them."""
    for extent in 255, 256, 65536:
        file.create_dataset(str(extent), data=ramp((9,), "u1"), chunks=(extent,), maxshape=(None,), compression="gzip")


@fixture("earliest", "1.10")
def filter_masks(file: Any) -> None:
    values = ramp((4, 8))
    dataset = file.create_dataset("masked", values.shape, values.dtype, chunks=(1, 8), shuffle=True, compression="gzip")
    for mask, row in enumerate(values):
        stored = row.tobytes() if mask & 1 else row.view("u1").reshape(-1, row.itemsize).T.tobytes()
        dataset.id.write_direct_chunk((mask, 0), stored if mask & 2 else zlib.compress(stored), mask)


@fixture("1.10")
def unfiltered_edge_chunks(file: Any) -> None:
    for name, maxshape in ("fixed", (7, 8)), ("growing", (None, 8)), ("growing_twice", (None, None)):
        creation = storage()
        creation.set_chunk((3, 3))
        libhdf5.call("H5Pset_chunk_opts", creation, UNFILTERED_EDGE_CHUNKS)
        creation.set_shuffle()
        creation.set_deflate(4)
        space = h5s.create_simple((7, 8), tuple(h5s.UNLIMITED if extent is None else extent for extent in maxshape))
        h5d.create(file.id, name.encode(), h5t.STD_I32LE, space, creation).write(h5s.ALL, h5s.ALL, ramp((7, 8)))


@fixture("earliest", "1.8")
def fill_values(file: Any) -> None:
    pair = np.dtype([("a", "u1"), ("b", ">f4")])
    fills: dict[str, Any] = {
        "default": ("<i4", None),
        "big_endian": (">i2", -2),
        "nan": ("<f4", np.nan),
        "text": ("S4", b"none"),
    }
    fills |= {"record": (pair, np.array((7, 1.5), pair))}
    for name, (dtype, fill) in fills.items():
        dataset = file.create_dataset(name, (6,), dtype, chunks=(2,), fillvalue=fill)
        dataset[2] = np.zeros((), dtype)
    shrunk = file.create_dataset("shrunk_and_grown", data=ramp((4, 4)), chunks=(3, 3), fillvalue=-1)
    shrunk.resize((2, 2))
    shrunk.resize((4, 4))


@script
def fill_value_variable_length() -> None:
    """libhdf5 cannot supply this fill value in a read-only file, so the expected values are those of a filled twin."""
    path = Path("fill_value_variable_length.h5")
    for allocation in h5d.ALLOC_TIME_EARLY, h5d.ALLOC_TIME_INCR:
        with create(path.name) as file:
            options = {"chunks": (2,), "fillvalue": "missing", "dcpl": storage(alloc_time=allocation)}
            file.create_dataset("texts", (6,), h5py.string_dtype(), **options)[2] = "written"
        if allocation == h5d.ALLOC_TIME_EARLY:
            listing.write_beside(path)
