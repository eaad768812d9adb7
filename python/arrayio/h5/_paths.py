"""Follows paths from a group. The extension stays in one file, so a call that fails may have met an external link."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from .. import _native
from .._native import Node, Reference
from ._errors import StaleReferenceError
from ._openings import GROUP, OpenFile, open_file, start_swmr
from ._other_files import allows_none, is_default
from .h5py_warnings import H5pyWarning

_T = TypeVar("_T")
_REFUSALS = (KeyError, OSError, RuntimeError, ValueError)
_MAX_LINKED_FILES = 64
_KIND_NAMES = ("group", "dataset", "named datatype")


def call_at(group: Node, call: Callable[..., _T], path: Any, *arguments: Any) -> _T:
    """Calls a method of `Node` for a path, in the file that holds its last link."""
    try:
        return call(group, path, *arguments)
    except _REFUSALS:
        beyond = path and _cross_links(group, path, follow_last=False)
        if not beyond:
            raise
    return call(*beyond, *arguments)


def open_at(group: Node, path: str | bytes, **options: Any) -> Node:
    """The object at a path. The options are a `mode` and fields of `Access`, for the files behind links."""
    try:
        return group.open(path)
    except _REFUSALS:
        beyond = _cross_links(group, path, follow_last=True, **options)
        if not beyond:
            raise
    return Node.open(*beyond)


def open_kind(group: Node, path: str | bytes, kind: int) -> Node:
    """The object at a path, which has to be of this kind."""
    node = open_at(group, path)
    if node.kind != kind:
        name = _KIND_NAMES[kind]
        raise (ValueError if kind == GROUP else KeyError)(f"Unable to synchronously open {name} (not a {name})")
    return node


def dereference(node: Node, reference: Reference) -> Node:
    """The object that a reference points to, in the file of `node`."""
    try:
        return node.dereference(reference)
    except OSError as error:
        if type(error) is not OSError or error.errno is not None:
            raise
        raise StaleReferenceError(f"Unable to open object by token ({error})") from error


def contains(group: Node, path: Any) -> bool:
    """Whether there is a link at this path, which need not lead anywhere."""
    try:
        return call_at(group, Node.contains, path)
    except KeyError:
        return False


def move(group: Node, old: str | bytes, new_group: Node, new: str | bytes) -> None:
    """Renames a link, within its file."""
    try:
        group.rename(old, new_group, new)
    except _REFUSALS:
        source = _cross_links(group, old, follow_last=False)
        destination = _cross_links(new_group, new, follow_last=False)
        if not source or not destination:
            raise
        source[0].rename(source[1], *destination)


def link_to_file(group: Node, path: str | bytes, filename: bytes, target: str | bytes) -> None:
    """Makes an external link. The program has chosen the file itself, so it may follow the link wherever that is."""
    group.external_link(path, filename, target)
    if writing := group.state.writing:
        writing.linked_names.add(filename)


def walk(top: Node, list_links: Any = Node.entries) -> Iterator[tuple[bytes, Node | None]]:
    """Each link below, depth first, with its object if this is the first hard link to it.

    `list_links` gives the names in a group, each with its address if it is a hard link.
    """
    seen = {top.address}
    stack = [(b"", top, iter(list_links(top)))]
    while stack:
        prefix, group, entries = stack[-1]
        for name, address in entries:
            try:
                node = None if address is None or address in seen else group.open(name)
            except KeyError:
                # Another thread, or the visitor itself, has removed it since it was listed.
                if group.is_open and not group.contains(name):
                    continue
                raise
            yield prefix + name, node
            if node is not None:
                seen.add(address)
                if node.kind == GROUP:
                    stack.append((prefix + name + b"/", node, iter(list_links(node))))
                    break
        else:
            stack.pop()


def first_result(results: Iterator[Any]) -> Any:
    """The first that is not `None`, with which a visitor ends a walk."""
    for result in results:
        if result is not None:
            return result
    return None


def copy(source: Node, group: Node, path: str | bytes, options: dict[str, bool]) -> None:
    """Copies an object to a path from `group`, and warns of what the copy loses."""
    if not path or contains(group, path):
        raise RuntimeError(f"Unable to synchronously copy object (destination object already exists): {path!r}")
    for note in call_at(group, Node.copy, path, source, options):
        warnings.warn(note, H5pyWarning, 3)


def duplicate(start: Node, source: str | None, group: Node, path: str) -> bool:
    """A quicker `copy` within one file, for objects that stand alone. It tells whether it has made the copy."""
    notes = start.try_duplicate(source, group, path)
    for note in notes or ():
        warnings.warn(note, H5pyWarning, 3)
    return notes is not None


def _cross_links(
    node: Node, path: str | bytes, follow_last: bool, mode: str | None = None, **access: Any
) -> tuple[Node, bytes] | None:
    """If `path` leads through external links: the root of the file that it ends in, and the path there."""
    if not node.is_open:
        return None
    beyond = None
    for _ in range(_MAX_LINKED_FILES):
        link = node.external_link_on(path, follow_last)
        if link is None:
            return beyond
        filename, path = link
        node = _open_linked(node.state, filename, mode, access)
        beyond = node, path
    raise RuntimeError("Special link traversal failed (too many links)")


def _open_linked(holder: OpenFile, name: bytes, mode: str | None, overrides: dict[str, Any]) -> Node:
    own_path = holder.origin if isinstance(holder.origin, str) else holder.access.location
    bound = holder.access.other_files
    is_own_choice = holder.writing is not None and name in holder.writing.linked_names and not allows_none(bound)
    found = _native.locate(own_path, name, is_own_choice or bound)
    if found is None:
        raise KeyError(f"Unable to synchronously open object (can't open the external file {os.fsdecode(name)!r})")
    path = str(found)
    access = dataclasses.replace(holder.access, location=None, **overrides)
    if own_path and is_default(bound) and not is_own_choice:
        access.other_files = os.path.dirname(own_path)
    if mode == "r+" or (mode is None and holder.writing):
        wants_swmr = overrides.get("swmr", holder.writing and holder.writing.is_swmr)
        access.swmr = False
        if mode == "r+" or wants_swmr:
            root = open_file(path, path, "r+", access)
            if wants_swmr and (writing := root.state.writing) and not writing.is_swmr:
                start_swmr(root)
            return root
        # Most programs only read there, which a file that they may not change allows.
        with contextlib.suppress(OSError):
            if os.path.getsize(path):
                return open_file(path, path, "r+", access)
    return open_file(path, path, "r", access)
