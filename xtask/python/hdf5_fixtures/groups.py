"""Groups and links, and the heaps and B-trees that hold them."""

import ctypes
from typing import Any

import h5py
from h5py import h5g

import libhdf5

from .build import ALWAYS_DENSE, CREATION_ORDER, group, ramp
from .registry import create, fixture, script

LONGEST_MANAGED_LINK = 4096
USER_LINK_TYPE = 77


def aliases(parent: Any, target: Any, count: int) -> None:
    """Hard links, made out of name order."""
    for index in range(count):
        parent[f"{index * 7919 % count:x}"] = target


@fixture(sym_k=(2, 2))
def symbol_table_deep(file: Any) -> None:
    """Small nodes give a B-tree of four levels; the local heap moves as it grows and has free blocks."""
    file["a"] = 1
    many = file.create_group("many")
    aliases(many, file["a"], 150)
    del many["10"], many["4f"]
    file.create_group("empty")


@fixture("earliest", "1.8")
def links(file: Any) -> None:
    file["data/values"] = ramp((3,))
    file["data/again"] = file["data/values"]
    file["data/parent"] = file["/"]
    file["data/itself"] = file["data"]
    soft = {"absolute": "/data/values", "relative": "data/values", "chain": "relative", "group": "/data"}
    for name, target in (soft | {"dangling": "/nowhere", "ping": "/soft_pong", "pong": "/soft_ping"}).items():
        file[f"soft_{name}"] = h5py.SoftLink(target)
    for name in "größe", "温度", "with space", "long" * 70:
        file[f"names/{name}"] = file["data/values"]
    file["names"][b"latin1_\xe9"] = file["data/values"]


@fixture()
def external_links(file: Any) -> None:
    file["dataset"] = h5py.ExternalLink("links_1_8.h5", "/data/values")
    file["group"] = h5py.ExternalLink("links_earliest.h5", "/data")
    file["soft_link"] = h5py.ExternalLink("links_1_8.h5", "/soft_chain")
    file["missing_file"] = h5py.ExternalLink("missing.h5", "/data")
    file["missing_object"] = h5py.ExternalLink("links_1_8.h5", "/nowhere")
    file["cycle"] = h5py.ExternalLink("external_links.h5", "/cycle")


@fixture("1.8")
def user_defined_link(file: Any) -> None:
    traverse = ctypes.CFUNCTYPE(ctypes.c_int64)(lambda: -1)
    # H5L_class_t: version and type, a comment, and six callbacks, of which only the fourth is required.
    link_class = (ctypes.c_void_p * 8)(1 | USER_LINK_TYPE << 32)
    link_class[5] = ctypes.cast(traverse, ctypes.c_void_p)
    libhdf5.call("H5Lregister", link_class)
    libhdf5.call("H5Lcreate_ud", file.id, b"custom", USER_LINK_TYPE, b"payload", 7, libhdf5.DEFAULT, libhdf5.DEFAULT)
    libhdf5.call("H5Lunregister", USER_LINK_TYPE)
    file["ordinary"] = 1


@fixture("1.8")
def link_creation_order(file: Any) -> None:
    """In each group the order of creation is z, y, x, ..., with y deleted and made again at the end."""
    file["a"] = 1
    orders = {"indexed": CREATION_ORDER, "tracked": h5py.h5p.CRT_ORDER_TRACKED}
    for order, flags in orders.items():
        for size, names in ("compact", "zyxw"), ("dense", "zyxwvutsrqpo"):
            parent = group(file, f"{size}_{order}", link_creation_order=flags)
            for name in names:
                parent[name] = file["a"]
            del parent["y"]
            parent["y"] = file["a"]


@fixture("1.8")
def dense_links_deep(file: Any) -> None:
    """The name index is a version 2 B-tree of depth 2, the heap's root an indirect block."""
    file["a"] = 1
    aliases(file.create_group("many"), file["a"], 1300)


def long_links(parent: Any, count: int, length: int) -> None:
    for index in range(count):
        parent[f"link_{index}"] = h5py.SoftLink(f"/{index}".ljust(length, "x"))


@fixture("1.8")
def heap_nested_indirect(file: Any) -> None:
    """Only the first and the last links stay, and with them few of the heap's direct blocks."""
    parent, count = group(file, "links", link_phase_change=ALWAYS_DENSE), 200
    long_links(parent, count, 3000)
    for index in range(1, count - 2):
        del parent[f"link_{index}"]


@fixture("1.8")
def heap_filtered(file: Any) -> None:
    long_links(group(file, "direct_root", link_phase_change=ALWAYS_DENSE, deflate=6), 3, 20)
    long_links(group(file, "indirect_root", link_phase_change=ALWAYS_DENSE, deflate=6), 20, 100)


@fixture("1.8", sizes=(2, 8))
def heap_tiny_objects(file: Any) -> None:
    """With two-byte offsets a link with a one-letter name fits into its heap id."""
    file["a"] = 1
    parent = group(file, "links", link_phase_change=ALWAYS_DENSE)
    for name in "x", "y", "managed":
        parent[name] = file["a"]


@script
def heap_huge_objects() -> None:
    """A heap id holds a huge object's address and length if they fit, and otherwise a key of a B-tree."""
    kinds: dict[str, Any] = {
        "indirect": ((8, 8), {}),
        "indirect_filtered": ((8, 8), {"deflate": 6}),
        "direct": ((2, 4), {}),
    }
    for name, (sizes, filters) in kinds.items():
        with create(f"heap_huge_{name}.h5", "1.8", sizes=sizes) as file:
            long_links(group(file, "links", link_phase_change=ALWAYS_DENSE, **filters), 2, LONGEST_MANAGED_LINK)


@fixture("1.8")
def anonymous_group(file: Any) -> None:
    """An object that only a reference leads to."""
    hidden = h5py.Group(h5g.create(file.id, None, gcpl=libhdf5.properties(h5py.h5p.GROUP_CREATE)))
    libhdf5.call("H5Oincr_refcount", hidden.id)
    file["reference"] = hidden.ref
