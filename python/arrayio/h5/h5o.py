"""Objects of any kind."""

from collections.abc import Hashable
from typing import NamedTuple

from .._native import Node
from ._ids import ObjectID
from ._missing import refuse_others
from .h5d import DatasetID
from .h5g import GroupID
from .h5t import TypeID

TYPE_GROUP, TYPE_DATASET, TYPE_NAMED_DATATYPE = range(3)


class ObjInfo(NamedTuple):
    """The place, kind and times of an object."""

    fileno: Hashable
    addr: int
    type: int
    atime: int
    mtime: int
    ctime: int
    btime: int


def _id_of(node: Node) -> ObjectID:
    return (
        GroupID(node) if node.kind == TYPE_GROUP else DatasetID(node) if node.kind == TYPE_DATASET else TypeID._of(node)
    )


def open(loc: ObjectID, name: bytes) -> ObjectID:
    """The object at a path within the file."""
    return _id_of(loc._node.open(name))


def get_info(loc: ObjectID, name: bytes | None = None) -> ObjInfo:
    """Describes the object, or the one at a path from it."""
    node = loc._node if name is None else loc._node.open(name)
    return ObjInfo(node.state.key, node.address, node.kind, *node.times())


__getattr__ = refuse_others(__name__)
