"""Groups.

Unlike in h5py, missing groups on a path are always made.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from .._native import Node
from . import _paths
from ._ids import ObjectID
from ._listing import as_bytes, pick
from ._missing import refuse_others
from ._openings import GROUP
from ._properties import PropGCID
from .h5l import LinkProxy

__all__ = ["GROUP"]

DATASET, TYPE, LINK = 1, 2, 3
LINK_HARD, LINK_SOFT = range(2)


class GroupStat(NamedTuple):
    """`fileno` and `objno` together tell an object from all others. `type` is `GROUP`, `DATASET`, `TYPE` or `LINK`."""

    fileno: Hashable
    objno: tuple[int, int]
    nlink: int
    type: int
    mtime: int
    linklen: int


class GroupID(ObjectID):
    """The `id` of a group. It has the length of its links, and iterates over their names."""

    @property
    def links(self) -> LinkProxy:
        """The calls of `h5l`."""
        return LinkProxy(self._node)

    def get_create_plist(self) -> PropGCID:
        """The properties with which it was made."""
        return PropGCID._of(self._node)

    def get_num_objs(self) -> int:
        """The number of its links."""
        return self._node.count()

    __len__ = get_num_objs

    def __iter__(self) -> Iterator[bytes]:
        return map(as_bytes, self._node.names())

    def __contains__(self, name: bytes) -> bool:
        return _paths.contains(self._node, name)

    def get_objname_by_idx(self, idx: int) -> bytes:
        """The name of a link, by its number in the order of the names."""
        return pick(self._node.entries(), idx)[0]

    def get_objtype_by_idx(self, idx: int) -> int:
        """`GROUP`, `DATASET` or `TYPE` for the object of a hard link, and otherwise `LINK`."""
        return get_objinfo(self, self.get_objname_by_idx(idx), follow_link=False).type

    def get_linkval(self, name: bytes) -> Any:
        """The path of a soft link."""
        return self.links.get_val(name)

    def link(
        self, current_name: bytes, new_name: bytes, link_type: int = LINK_HARD, remote: "GroupID | None" = None
    ) -> None:
        """Makes a hard or a soft link to `current_name`, in this group or in `remote`."""
        links = (self if remote is None else remote).links
        if link_type == LINK_HARD:
            links.create_hard(new_name, self, current_name)
        else:
            links.create_soft(new_name, current_name)

    def unlink(self, name: bytes) -> None:
        """Removes a link."""
        _paths.call_at(self._node, Node.remove, name)

    def move(self, current_name: bytes, new_name: bytes, remote: "GroupID | None" = None) -> None:
        """Renames a link, or moves it to `remote`."""
        self.links.move(current_name, self if remote is None else remote, new_name)

    def get_comment(self, name: bytes) -> bytes:
        """The comment of the object at a path, which may be empty."""
        return _paths.open_at(self._node, name).comment()

    def set_comment(self, name: bytes, comment: bytes) -> None:
        """Sets the comment of the object at a path."""
        _paths.open_at(self._node, name).set_comment(comment)


def open(loc: ObjectID, name: bytes) -> GroupID:
    """The group at a path from `loc`."""
    return GroupID(_paths.open_kind(loc._node, name, GROUP))


def create(loc: ObjectID, name: bytes | None, lcpl: object = None, gcpl: PropGCID | None = None) -> GroupID:
    """Makes a group, and any missing parents. Without a name, it lasts only if a link is made to it."""
    gcpl = gcpl or PropGCID()
    orders = bool(gcpl.get_link_creation_order()), bool(gcpl.get_attr_creation_order())
    return GroupID(_paths.call_at(loc._node, Node.create_group, name, orders, gcpl.get_obj_track_times()))


def iterate(loc: ObjectID, func: Callable[[bytes], Any], startidx: int = 0, *, obj_name: bytes = b".") -> Any:
    """Calls `func(name)` for each link from number `startidx` on, until it returns something."""
    return LinkProxy(loc._node).iterate(func, obj_name=obj_name, idx=startidx)[0]


def get_objinfo(obj: ObjectID, name: bytes = b".", follow_link: bool = True) -> GroupStat:
    """Describes `obj`, or the object at a path from it. Without `follow_link`, it may describe a link instead."""
    target = None if follow_link or name == b"." else _paths.call_at(obj._node, Node.link, name)
    if isinstance(target, bytes | tuple):
        return GroupStat(obj.fileno, (0, 0), 0, LINK, 0, LinkProxy(obj._node).get_info(name).u)
    node = obj._node if name == b"." else _paths.open_at(obj._node, name)
    return GroupStat(node.state.key, (node.address, 0), node.link_count(), node.kind, node.times()[2], 0)


refuse_others(globals())
