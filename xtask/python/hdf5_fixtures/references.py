"""References, old and new, and dimension scales. Region references show the encodings of selections."""

import ctypes
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5r, h5s, h5t

import libhdf5

from .build import commit, ramp, typed
from .registry import create, fixture, script


def targets(file: Any) -> list[str]:
    file["group/grid"] = ramp((6, 8))
    file["group/grid"].attrs["units"] = "m"
    commit(file, "type", "<i2")
    return ["/", "/group", "/group/grid", "/type"]


def regions(grid: Any) -> list[Any]:
    """All, none, points, a block, a strided hyperslab and a union of blocks: 48, 0, 3, 6, 12 and 10 elements."""
    spaces = whole, none, points, block, strided, union = [grid.id.get_space() for _ in range(6)]
    whole.select_all()
    none.select_none()
    points.select_elements([(5, 7), (0, 1), (2, 2)])
    block.select_hyperslab((1, 2), (1, 1), block=(2, 3))
    strided.select_hyperslab((0, 1), (3, 2), (2, 4), (1, 2))
    union.select_hyperslab((0, 0), (2, 2))
    union.select_hyperslab((3, 4), (2, 3), op=h5s.SELECT_OR)
    return spaces


@fixture("earliest", "1.10", "1.12")
def references_old(file: Any) -> None:
    objects = np.array([*(file[path].ref for path in targets(file)), h5py.Reference()], h5py.ref_dtype)
    file["objects"] = file.attrs["objects"] = objects
    grid = file["group/grid"]
    selected = [h5r.create(grid.id, b".", h5r.DATASET_REGION, space) for space in regions(grid)]
    file["regions"] = np.array([*selected, h5py.RegionReference()], h5py.regionref_dtype)
    file["in_record"] = np.array([(1, grid.ref)], [("id", "u1"), ("target", h5py.ref_dtype)])


@script
def references_new() -> None:
    def store(name: str, function: str, calls: list[tuple[Any, ...]]) -> None:
        """The last reference of each dataset stays null."""
        buffers = [ctypes.create_string_buffer(libhdf5.REFERENCE_SIZE) for _ in range(len(calls) + 1)]
        for arguments, buffer in zip(calls, buffers, strict=False):
            libhdf5.call(function, file.id, *arguments, libhdf5.DEFAULT, buffer)
        stored = libhdf5.predefined_type("STD_REF")
        typed(file, name, stored, np.array([buffer.raw for buffer in buffers], f"V{libhdf5.REFERENCE_SIZE}"), stored)

    with create("references_new.h5", "1.12") as file:
        store("objects", "H5Rcreate_object", [(path.encode(),) for path in targets(file)])
        store("regions", "H5Rcreate_region", [(b"group/grid", space) for space in regions(file["group/grid"])])
        store("attributes", "H5Rcreate_attr", [(b"group/grid", b"units")])
        start = file["objects"].id.get_offset()
        count = len(file["objects"])
    # An object reference takes 11 of its 18 bytes. The rest is what was in memory, which differs from run to run.
    elements = np.memmap("references_new.h5", "u1", "r+", offset=start, shape=(count, 18))
    elements[:, 11:] = 0
    elements.flush()


@fixture()
def dimension_scales(file: Any) -> None:
    """The first axis has two scales and a label, the second only a label, the third a scale without a name."""
    axes = file.create_dataset("cube", data=ramp((2, 3, 4))).dims
    for name, title, axis in ("seconds", "time in seconds", 0), ("steps", "time step", 0), ("x", "", 2):
        scale = file.create_dataset(name, data=ramp((file["cube"].shape[axis],), "<f8"))
        scale.make_scale(title)
        axes[axis].attach_scale(scale)
    axes[0].label, axes[1].label = "time", "y"


@script
def references_in_sequences() -> None:
    """Here references have other sizes than elsewhere. libhdf5 cannot follow them, so this file has no listing."""
    path = Path("references_in_sequences.hdf5")
    with create(path.name, sizes=(4, 4)) as file:
        axis = file.create_dataset("line", data=ramp((2,))).dims[0]
        references = (ctypes.c_char * libhdf5.REFERENCE_SIZE * 2)()
        for name, reference in zip(("first", "second"), references, strict=True):
            file.create_dataset(name, data=ramp((2,))).make_scale()
            axis.attach_scale(file[name])
            libhdf5.call("H5Rcreate_object", file.id, name.encode(), libhdf5.DEFAULT, reference)
        stored = h5t.vlen_create(libhdf5.predefined_type("STD_REF"))
        typed(file, "new", stored, np.array([(2, ctypes.addressof(references))], "u8,u8"), stored)
    # After the two packed references of 14 bytes comes what was in memory, which differs from run to run.
    raw = bytearray(path.read_bytes())
    items = raw.index(b"\x02\x00\x04", raw.index(b"GCOL"))
    raw[items + 28 : items + 128] = bytes(100)
    path.write_bytes(raw)


@script
def references_unlimited() -> None:
    """Two of every three rows, however many there are. libhdf5 counts no elements in that, so there is no listing."""
    with create("references_unlimited.hdf5", "1.10") as file:
        log = file.create_dataset("log", data=ramp((5, 2)), maxshape=(None, 2))
        rows = log.id.get_space()
        rows.select_hyperslab((1, 0), (h5s.UNLIMITED, 1), (3, 1), (2, 2))
        file["rows"] = h5r.create(log.id, b".", h5r.DATASET_REGION, rows)
