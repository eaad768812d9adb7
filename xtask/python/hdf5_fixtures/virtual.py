"""Virtual datasets. The format version decides how mappings and their selections are encoded."""

from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5s, h5t

from .build import ramp, storage
from .registry import create, fixture, script

ENDLESS = h5s.UNLIMITED
SOURCES = "virtual_sources.h5"
Shape = tuple[int, ...]


def select(shape: Shape, *hyperslabs: tuple[Shape, ...], maximum: Shape | None = None) -> Any:
    """The union of hyperslabs, each (start, count, stride, block); without any, everything."""
    space = h5s.create_simple(shape, maximum)
    for index, hyperslab in enumerate(hyperslabs):
        space.select_hyperslab(*hyperslab, op=h5s.SELECT_OR if index else h5s.SELECT_SET)
    return space


def virtual(file: Any, name: str, *mappings: tuple[Any, str, str, Any]) -> None:
    """A dataset of 32-bit integers filled with -1. A mapping is (selection, source file, source path, selection)."""
    creation = storage()
    creation.set_fill_value(np.array(-1, "<i4"))
    for place, source_file, source_path, source in mappings:
        creation.set_virtual(place, source_file.encode(), source_path.encode(), source)
    space = mappings[0][0].copy()
    space.select_all()
    h5d.create(file.id, name.encode(), h5t.STD_I32LE, space, creation)


def row(shape: Shape, index: int) -> Any:
    return select(shape, ((index, 0), (1, shape[1])))


@script
def virtual_sources() -> None:
    with create(SOURCES) as file:
        file["line"] = ramp((6,))
        file.create_dataset("grid", data=100 + ramp((4, 6)), chunks=(3, 4), compression="gzip")
        file["shorts_be"] = ramp((6,), ">i2") * np.array(-1, ">i2")
        file["doubles"] = ramp((6,), "<f8") * 1000
        for name, length in ("long_log", 5), ("short_log", 3):
            file.create_dataset(name, data=10 * length + ramp((length,)), maxshape=(None,), chunks=(2,))
        for index in range(3):
            file[f"block_{index}"] = 10 * index + ramp((2,))
    for index in range(2):
        with create(f"virtual_part_{index}.h5") as file:
            file["100%"] = 10 * index + ramp((3,))


@fixture("earliest", "1.10", "1.12", "2.0")
def virtual_selections(file: Any) -> None:
    line, grid = select((6,)), select((4, 6))
    virtual(file, "all", (grid, SOURCES, "grid", grid))
    virtual(file, "rows", *((row((4, 6), index), SOURCES, "grid", row((4, 6), 3 - index)) for index in range(3)))
    even, odd = (select((12,), ((start,), (6,), (2,))) for start in range(2))
    pairs = select((4, 6), ((0, 1), (3, 1), (1, 1), (1, 2)))
    virtual(file, "strided", (even, SOURCES, "line", line), (odd, SOURCES, "grid", pairs))
    corners = select((4, 6), ((0, 0), (2, 2)), ((3, 4), (1, 2)))
    virtual(file, "irregular", (corners, SOURCES, "grid", select((4, 6), ((0, 3), (1, 3)), ((1, 0), (3, 1)))))
    virtual(file, "reshaped", (select((2, 3, 4)), SOURCES, "grid", grid))
    virtual(file, "far_apart", (select((70000,), ((2,), (6,), (13999,))), SOURCES, "line", line))
    virtual(
        file,
        "overlapping",
        (line, SOURCES, "line", line),
        (select((6,), ((2,), (2,))), SOURCES, "block_2", select((2,))),
    )


@fixture("1.10", "2.0")
def virtual_same_file(file: Any) -> None:
    file["line"] = ramp((6,))
    virtual(file, "twice", *((row((2, 6), index), ".", "line", select((6,))) for index in range(2)))
    virtual(file, "nested", (select((12,)), ".", "/twice", select((2, 6))))


@fixture("1.10")
def virtual_missing_sources(file: Any) -> None:
    sources = ("missing.h5", "line"), (SOURCES, "line"), (SOURCES, "missing")
    virtual(file, "rows", *((row((4, 6), index), *source, select((6,))) for index, source in enumerate(sources)))


@fixture("1.10")
def virtual_other_types(file: Any) -> None:
    names = "shorts_be", "doubles"
    virtual(file, "rows", *((row((2, 6), index), SOURCES, name, select((6,))) for index, name in enumerate(names)))


@fixture("1.10")
def virtual_strings(file: Any) -> None:
    text = h5py.string_dtype()
    words = file.create_dataset("words", data=["one", "", "three"], dtype=text)
    layout = h5py.VirtualLayout((7,), text)
    layout[4:] = layout[:3] = h5py.VirtualSource(".", words.name, words.shape, text)
    file.create_virtual_dataset("twice", layout)


def endless(start: int, stride: int, block: int) -> Any:
    return select((0,), ((start,), (ENDLESS,), (stride,), (block,)), maximum=(ENDLESS,))


@fixture("1.10", "2.0")
def virtual_unlimited(file: Any) -> None:
    rest = select((0,), ((0,), (1,), (1,), (ENDLESS,)), maximum=(ENDLESS,))
    virtual(file, "endless_block", (rest, SOURCES, "long_log", rest))
    virtual(
        file,
        "interleaved",
        (endless(0, 2, 1), SOURCES, "long_log", rest),
        (endless(1, 2, 1), SOURCES, "short_log", rest),
    )
    virtual(file, "partial_last_block", (endless(1, 3, 2), SOURCES, "long_log", endless(0, 1, 1)))


@fixture("1.10", "2.0")
def virtual_printf(file: Any) -> None:
    virtual(file, "by_dataset", (endless(0, 3, 2), SOURCES, "block_%b", select((2,))))
    virtual(file, "by_file", (endless(0, 3, 3), "virtual_part_%b.h5", "100%%", select((3,))))


@fixture()
def virtual_growing_source(file: Any) -> None:
    """The source has not reached the size that is mapped."""
    file.create_dataset("source", data=[1, 2, 3, 4], dtype="<i4", chunks=(3,), maxshape=(None,), fillvalue=7)
    virtual(file, "growing", (select((8,)), ".", "source", select((9,), ((0,), (8,)))))


@script
def virtual_misfit_sources() -> None:
    """The sources have other sizes than are mapped. libhdf5 reads only slices of these, so there is no listing."""
    with create("virtual_misfit_sources.hdf5") as file:
        file["source"] = np.array([1, 2, 3, 4], "<i4")
        file["wide"] = ramp((2, 4))
        virtual(file, "grown", (select((3,)), ".", "source", select((3,))))
        virtual(file, "widened", (select((2, 3)), ".", "wide", select((2, 3))))
        virtual(file, "all", (select((6,)), ".", "source", select((6,))))
        virtual(file, "hyperslab", (select((6,)), ".", "source", select((9,), ((0,), (6,)))))


@fixture()
def long_source_names(file: Any) -> None:
    """Each name of a source starts with a hundred times `./`, which leaves room for tests to put in another."""
    room, line = "./" * 100, select((6,))
    file["link"] = h5py.ExternalLink(room + SOURCES, "line")
    virtual(file, "virtual", (line, room + SOURCES, "line", line))
    file.create_dataset("external", (4,), "u1", external=[(room + "external_storage_b.bin", 3, 4)])


@fixture("1.10")
def virtual_chain(file: Any) -> None:
    """No `miss_N` exists. Tests rename them to `link_N`, so that each level uses the next 12 times, or to `link_00`."""
    line = select((6,))
    for level in range(4):
        virtual(file, f"link_{level:02}", *[(line, ".", f"miss_{level + 1:02}", line)] * 12)
