"""Objects of any kind.

Unlike in h5py, missing groups on a path are always made, and `get_info` lacks `hdr` and `meta_size`. In a group that
does not track the order of creation, `INDEX_CRT_ORDER` goes by name.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from .._native import Node
from . import _paths
from ._ids import ObjectID
from ._listing import links_of, pick
from ._missing import refuse_others
from ._properties import PropCopyID
from ._types import TypeID
from .h5 import INDEX_NAME, ITER_INC
from .h5d import DatasetID
from .h5g import GroupID

TYPE_GROUP, TYPE_DATASET, TYPE_NAMED_DATATYPE = range(3)
COPY_SHALLOW_HIERARCHY_FLAG = 1
COPY_EXPAND_SOFT_LINK_FLAG = 2
COPY_EXPAND_EXT_LINK_FLAG = 4
COPY_EXPAND_REFERENCE_FLAG = 8
COPY_WITHOUT_ATTR_FLAG = 16
_COPY_OPTIONS = {
    "shallow": COPY_SHALLOW_HIERARCHY_FLAG,
    "expand_soft": COPY_EXPAND_SOFT_LINK_FLAG,
    "expand_external": COPY_EXPAND_EXT_LINK_FLAG,
    "expand_refs": COPY_EXPAND_REFERENCE_FLAG,
    "without_attrs": COPY_WITHOUT_ATTR_FLAG,
}


class ObjInfo(NamedTuple):
    """The place, kind and times of an object, and the numbers of its hard links and of its attributes."""

    fileno: Hashable
    addr: int
    type: int
    atime: int
    mtime: int
    ctime: int
    btime: int
    rc: int
    num_attrs: int


def _id_of(node: Node) -> Any:
    if node.kind == TYPE_NAMED_DATATYPE:
        return TypeID._of(node.description(), node)
    return GroupID(node) if node.kind == TYPE_GROUP else DatasetID(node)


def _node_at(loc: ObjectID, name: bytes) -> Node:
    return loc._node if name == b"." else _paths.open_at(loc._node, name)


def _info_of(node: Node) -> ObjInfo:
    return ObjInfo(node.state.key, node.address, node.kind, *node.times(), node.link_count(), node.attr_count())


def open(loc: ObjectID, name: bytes, lapl: None = None) -> Any:
    """The `GroupID`, `DatasetID` or `TypeID` at a path from `loc`."""
    return _id_of(_node_at(loc, name))


def exists_by_name(loc: ObjectID, name: bytes, lapl: None = None) -> bool:
    """Whether the path leads to an object."""
    try:
        _node_at(loc, name)
    except KeyError:
        return False
    return True


def get_info(
    loc: ObjectID,
    name: bytes | None = None,
    index: int = -1,
    *,
    obj_name: bytes = b".",
    index_type: int = INDEX_NAME,
    order: int = ITER_INC,
    lapl: None = None,
) -> ObjInfo:
    """Describes `loc`, the object at the path `name`, or the member of the group `obj_name` with this `index`."""
    if index < 0:
        return _info_of(_node_at(loc, name or b"."))
    if name is not None:
        raise TypeError("At most one of name or index may be specified")
    group = _node_at(loc, obj_name)
    return _info_of(_paths.open_at(group, pick(links_of(group, index_type, order), index)[0]))


def link(obj: ObjectID, loc: ObjectID, name: bytes, lcpl: object = None, lapl: None = None) -> None:
    """Gives `obj` a name, at a path from `loc`."""
    _paths.call_at(loc._node, Node.hard_link, name, obj._node)


def copy(
    src_loc: ObjectID,
    src_name: bytes,
    dst_loc: ObjectID,
    dst_name: bytes,
    copypl: PropCopyID | None = None,
    lcpl: object = None,
) -> None:
    """Copies an object, to any file. `copypl` holds the `COPY` flags."""
    flags = copypl.get_copy_object() if copypl else 0
    options = {option: bool(flags & flag) for option, flag in _COPY_OPTIONS.items()}
    _paths.copy(_node_at(src_loc, src_name), dst_loc._node, dst_name, options)


def get_comment(loc: ObjectID, comment: object = None, *, obj_name: bytes = b".", lapl: None = None) -> bytes:
    """The comment of an object, which may be empty. As in h5py, `comment` plays no part."""
    return _node_at(loc, obj_name).comment()


def set_comment(loc: ObjectID, comment: bytes, *, obj_name: bytes = b".", lapl: None = None) -> None:
    """Sets the comment of an object."""
    _node_at(loc, obj_name).set_comment(comment)


def visit(
    loc: ObjectID,
    func: Callable[..., Any],
    *,
    idx_type: int = INDEX_NAME,
    order: int = ITER_INC,
    obj_name: bytes = b".",
    lapl: None = None,
    info: bool = False,
) -> Any:
    """Calls `func(path)`, or `func(path, info)`, once for each object below, until it returns something."""
    links = _paths.walk(_node_at(loc, obj_name), functools.partial(links_of, index_type=idx_type, order=order))
    return _paths.first_result(func(path, _info_of(node)) if info else func(path) for path, node in links if node)


refuse_others(globals())
