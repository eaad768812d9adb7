"""Links. A group's identifier has these calls as `links`.

In a group that does not track the order of creation, `INDEX_CRT_ORDER` goes by name.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from .._native import Node
from . import _paths
from ._descriptions import CSET_ASCII, CSET_UTF8
from ._ids import ObjectID
from ._listing import links_of
from ._missing import LowLevel, refuse_others
from .h5 import INDEX_NAME, ITER_INC

TYPE_HARD, TYPE_SOFT, TYPE_EXTERNAL = 0, 1, 64


class LinkInfo(NamedTuple):
    """`corder` is its place in the order of creation. `u` is the address of a hard link, or the bytes of any other."""

    type: int
    corder_valid: bool
    corder: int
    cset: int
    u: int


class _Describer:
    """Describes links below a group, and lists each group only once for their order of creation."""

    def __init__(self, top: Node) -> None:
        self._top = top
        self._groups: dict[bytes, tuple[Node, dict[bytes, int]]] = {}

    def __call__(self, path: bytes) -> LinkInfo:
        parent, slash, name = path.rstrip(b"/").rpartition(b"/")
        if parent not in self._groups:
            group = _paths.open_at(self._top, parent + slash or b".")
            self._groups[parent] = group, dict(group.creation_orders()) if group.tracks_order()[0] else {}
        group, orders = self._groups[parent]
        target = group.link(name)
        if target is None:
            raise RuntimeError(f"Unable to get link info (there is no link {path!r})")
        if isinstance(target, int):
            kind, value = TYPE_HARD, target
        elif isinstance(target, bytes):
            kind, value = TYPE_SOFT, len(target) + 1
        else:
            # A byte of flags comes first, and each of the two names ends with a NUL.
            kind, value = TYPE_EXTERNAL, sum(map(len, target)) + 3
        return LinkInfo(kind, name in orders, orders.get(name, 0), CSET_ASCII if name.isascii() else CSET_UTF8, value)


class LinkProxy(LowLevel):
    """The links of one group. Each name can be a path, and missing groups on it are made, whatever `lcpl` says."""

    def __init__(self, group: Node) -> None:
        self._node = group

    def create_hard(
        self, new_name: bytes, cur_loc: ObjectID, cur_name: bytes, lcpl: object = None, lapl: None = None
    ) -> None:
        """Gives the object at `cur_name` from `cur_loc` another name."""
        _paths.call_at(self._node, Node.hard_link, new_name, _paths.open_at(cur_loc._node, cur_name))

    def create_soft(self, new_name: bytes, target: bytes, lcpl: object = None, lapl: None = None) -> None:
        """Makes a link to a path in the same file."""
        _paths.call_at(self._node, Node.soft_link, new_name, target)

    def create_external(
        self, link_name: bytes, file_name: bytes, obj_name: bytes, lcpl: object = None, lapl: None = None
    ) -> None:
        """Makes a link to a path in another file."""
        _paths.call_at(self._node, _paths.link_to_file, link_name, file_name, obj_name)

    def move(self, src_name: bytes, dst_loc: ObjectID, dst_name: bytes, lcpl: object = None, lapl: None = None) -> None:
        """Moves a link to `dst_name` from `dst_loc`, within its file."""
        _paths.move(self._node, src_name, dst_loc._node, dst_name)

    def exists(self, name: bytes, *, lapl: None = None) -> bool:
        """Whether there is such a link, which need not lead anywhere."""
        return _paths.contains(self._node, name)

    def get_val(self, name: bytes, lapl: None = None) -> Any:
        """The path of a soft link, or the file and the path of an external one."""
        target = _paths.call_at(self._node, Node.link, name)
        if target is None:
            raise RuntimeError(f"Unable to get link info (there is no link {name!r})")
        if isinstance(target, int):
            raise TypeError("Link must be either a soft or external link")
        return target

    def get_info(self, name: bytes, index: int = -1, *, lapl: None = None) -> LinkInfo:
        """Describes a link."""
        return _Describer(self._node)(name)

    def iterate(
        self,
        func: Callable[..., Any],
        *,
        info: bool = False,
        idx_type: int = INDEX_NAME,
        order: int = ITER_INC,
        obj_name: bytes = b".",
        lapl: None = None,
        idx: int = 0,
    ) -> tuple[Any, int]:
        """Calls `func(name)`, or `func(name, info)`, for each link from number `idx` on, until it returns something.

        The result is that, with the number of the next link.
        """
        group = _paths.open_at(self._node, obj_name)
        describe = _Describer(group)
        links = links_of(group, idx_type, order)
        for number, (name, _) in enumerate(links[idx:], idx + 1):
            if (result := func(name, describe(name)) if info else func(name)) is not None:
                return result, number
        return None, len(links)

    def visit(
        self,
        func: Callable[..., Any],
        *,
        info: bool = False,
        idx_type: int = INDEX_NAME,
        order: int = ITER_INC,
        obj_name: bytes = b".",
        lapl: None = None,
    ) -> Any:
        """Calls `func(path)`, or `func(path, info)`, for each link at any depth, until it returns something."""
        group = _paths.open_at(self._node, obj_name)
        describe = _Describer(group)
        links = _paths.walk(group, functools.partial(links_of, index_type=idx_type, order=order))
        return _paths.first_result(func(path, describe(path)) if info else func(path) for path, _ in links)


refuse_others(globals())
