"""Object headers and attributes."""

from typing import Any

import h5py
import numpy as np
from h5py import h5p

import libhdf5

from .build import ALWAYS_DENSE, CREATION_ORDER, commit, group, ramp
from .registry import fixture


@fixture("earliest", "1.8")
def header_continuations(file: Any) -> None:
    """Two headers that grow in turn, so that neither can be extended in place."""
    objects = [file.create_dataset("dataset", data=ramp((3,))), file.create_group("group")]
    for index in range(7):
        for owner in objects:
            owner.attrs[f"attribute_{index}"] = ramp((10 + 3 * index,), "<i8")
    for owner in objects:
        del owner.attrs["attribute_2"]
        libhdf5.call("H5Oset_comment", owner.id, b"A comment message")


@fixture("1.8")
def header_times(file: Any) -> None:
    group(file, "timed", obj_track_times=True)["values"] = ramp((3,))


@fixture("earliest", "1.8")
def committed_datatypes(file: Any) -> None:
    point = commit(file, "point", [("x", "<f4"), ("y", ">i2")])
    point.attrs["note"] = "an attribute of a datatype"
    points = np.array([(0.5, 1), (-2.25, 300)], point.dtype)
    file.create_dataset("points", data=points, dtype=point).attrs.create("origin", points[:1], dtype=point)
    file.create_dataset("of_unnamed_type", data=ramp((3,)), dtype=commit(file, "unnamed", ">u2"))
    del file["unnamed"]


@fixture("earliest", "1.8")
def attributes_compact(file: Any) -> None:
    file.attrs.update(scalar=1.5, matrix=ramp((2, 3), ">i2"), text="Tromsø", fixed=np.bytes_("fixed"), größe=True)
    file.attrs.update(null=h5py.Empty("<f4"), empty=np.zeros((0, 3)))


@fixture("1.8")
def attributes_dense(file: Any) -> None:
    for index in range(60):
        file.attrs[f"attribute_{index}"] = f"text {index}" if index % 3 else ramp((index // 3,), "<u2")
    del file.attrs["attribute_7"]


@fixture("1.8")
def attributes_huge(file: Any) -> None:
    file.attrs.update(over_64_kib=ramp((17000,)), over_4_kib=ramp((1100,)), small=1)


@fixture("1.8")
def attribute_creation_order(file: Any) -> None:
    """On each group the order of creation is z, x, w, y."""
    for order, flags in {"indexed": CREATION_ORDER, "tracked": h5p.CRT_ORDER_TRACKED}.items():
        for size, limits in {"compact": (8, 6), "dense": ALWAYS_DENSE}.items():
            attributes = group(file, f"{size}_{order}", attr_creation_order=flags, attr_phase_change=limits).attrs
            for value, name in enumerate("zxwy"):
                attributes[name] = value


@fixture("earliest", "1.8")
def dataspaces(file: Any) -> None:
    file["scalar"] = np.float32(2.5)
    file["null"] = h5py.Empty("<i2")
    file["empty"] = np.zeros((3, 0, 2), "u1")
    file["rank_32"] = ramp((2, *[1] * 30, 3))
    file.create_dataset("maximum", data=ramp((2, 3, 2)), maxshape=(2, None, 7), chunks=(2, 2, 2))
