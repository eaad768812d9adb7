"""The orders in which the low-level calls list links and attributes."""

from typing import TypeVar

from .._native import Node
from .h5 import INDEX_NAME, ITER_DEC

_T = TypeVar("_T")


def as_bytes(name: str | bytes) -> bytes:
    """A name or a path as the file stores it."""
    if isinstance(name, str | bytes):
        return name.encode() if isinstance(name, str) else name
    raise TypeError(f"A name should be string or bytes, not {type(name)}")


def in_order(items: list[_T], order: int) -> list[_T]:
    """The items as `h5.ITER_INC` or `h5.ITER_DEC` has them."""
    return items[::-1] if order == ITER_DEC else items


def pick(items: list[_T], index: int) -> _T:
    """The item with this number."""
    if not 0 <= index < len(items):
        raise ValueError(f"There are {len(items)} items, so none has the number {index}")
    return items[index]


def links_of(group: Node, index_type: int, order: int) -> list[tuple[bytes, int | None]]:
    """The names in a group, each with its address if it is a hard link. Without a tracked order they go by name."""
    links = group.entries()
    if index_type != INDEX_NAME:
        orders = dict(group.creation_orders())
        links.sort(key=lambda link: orders[link[0]])
    return in_order(links, order)
