"""The files that this process has open. All openings of a file that is being written share one writer."""

import atexit
import contextlib
import dataclasses
import functools
import os
import sys
import threading
import weakref
from collections.abc import Hashable
from typing import Any

from .. import _native
from .._native import Node
from .._origin import Origin, anchored, appends

GROUP, DATASET, DATATYPE = range(3)
NO_LOCKS, BEST_EFFORT, REQUIRED = range(3)
_MAX_LINKED_FILES = 64


@dataclasses.dataclass(slots=True)
class Access:
    """The options that hold for a file and for those that its links lead to."""

    # All or none, a folder, or None for the file's own.
    other_files: bool | str | None = None
    locking: int = BEST_EFFORT
    swmr: bool = False
    cache_bytes: int = 0
    # None syncs a file that existed, unless the environment says otherwise.
    sync: bool | None = None


@dataclasses.dataclass(slots=True)
class Creation:
    """The options for what is written."""

    # The least version of the superblock, or None for that of the file.
    format: int | None = None
    userblock_size: int = 0
    track_order: bool = False
    track_times: bool = False
    # The least size of the data that is aligned, and the interval.
    alignment: tuple[int, int] = (1, 1)
    meta_block_size: int = 0
    page_size: int | None = None
    keeps_free_space: bool = False


@dataclasses.dataclass(eq=False)
class Writing:
    """What the openings of a file that is being written share."""

    writer: _native.Writer
    key: Hashable
    access: Access
    has_path: bool
    is_swmr: bool = False


@dataclasses.dataclass(eq=False)
class OpenFile:
    """One opening. It lives until it is closed, or until nothing that was opened through it is left."""

    origin: Origin
    filename: str
    access: Access
    key: Hashable
    writing: Writing | None = None
    driver: str = "sec2"
    libver: tuple[str, str] = ("earliest", "v200")
    meta_block_size: int = 2048
    # Tells Dask that a file which was opened again may have changed.
    token: str = ""


_lock = threading.RLock()
_writings: weakref.WeakValueDictionary[Hashable, Writing] = weakref.WeakValueDictionary()
_readings: weakref.WeakValueDictionary[Hashable, OpenFile] = weakref.WeakValueDictionary()


def locking_of(option: object) -> int:
    """The option `locking`."""
    if option in (None, "best-effort"):
        return BEST_EFFORT
    if option not in (True, False, "true", "false"):
        raise ValueError(f"Unsupported locking value: {option}")
    return REQUIRED if option in (True, "true") else NO_LOCKS


def open_file(origin: Origin, filename: str, mode: str, access: Access, creation: Creation | None = None) -> Node:
    """The root group. `mode` is `r`, `r+`, `w`, `x` or `a`."""
    if mode == "r":
        key, _ = _look_at(origin)
        state = OpenFile(anchored(origin), filename, access, key)
        if key in _writings:
            with _lock:
                if (writing := _writings.get(key)) and writing.writer.is_open:
                    return _share(writing, state, is_for_reading=True)
        if reading := _readings.get(key):
            _check_locking(state, reading.access)
        root = _native.open_reader(origin, access, state)
        _readings.setdefault(key, state)
        return root
    with _lock:
        key, size = _look_at(origin)
        if not isinstance(origin, str | tuple):
            size = _native.length_of(origin)
        writing = _writings.get(key)
        if writing and not writing.writer.is_open:
            writing = None
        if (writing and mode == "w") or (key in _readings and mode != "x"):
            held = "already open" if writing else "already open for read-only"
            raise OSError(f"Unable to open {filename!r} with mode {mode!r} (the file is {held})")
        if writing and mode != "x":
            return _share(writing, OpenFile(anchored(origin), filename, access, key), is_for_reading=False)
        # Whether a file is still missing or empty is decided under its lock, since another process may be quicker.
        if mode in ("a", "r+") and size == 0:
            mode = "a"
        elif mode == "a" and size:
            mode = "r+"
        creation = creation or Creation()
        if mode != "r+" and creation.format is None:
            creation = dataclasses.replace(creation, format=0)
        writer = _start_writer(origin, mode, size, access, creation)
        _finish_with_worker()
        key, _ = _look_at(origin)
        writing = _writings[key] = Writing(writer, key, access, isinstance(origin, str))
        return writer.root(OpenFile(anchored(origin), filename, access, key, writing), is_for_reading=False)


def _start_writer(origin: Origin, mode: str, size: int | None, access: Access, creation: Creation) -> _native.Writer:
    if not isinstance(origin, str | tuple):
        if appends(origin):
            raise OSError("Unable to write to a stream in append mode, where every change would land at the end")
        if size and mode == "x":
            raise FileExistsError("Unable to create a file in a file-like object that is not empty")
        if size and mode == "w":
            origin.truncate(0)
    if mode == "r+":
        creation = dataclasses.replace(creation, userblock_size=0, page_size=None, keeps_free_space=False)
    return _native.Writer(origin, mode, access, creation)


def _look_at(origin: Origin) -> tuple[Hashable, int | None]:
    """What tells the file from others, and its size if it is at a path and exists."""
    if not isinstance(origin, str):
        return origin[0] if isinstance(origin, tuple) else object(), None
    try:
        status = os.stat(origin)
    except OSError:
        return origin, None
    return (status.st_dev, status.st_ino), status.st_size


def _check_locking(state: OpenFile, earlier: Access) -> None:
    if state.access.locking != earlier.locking:
        raise OSError(f"Unable to open {state.filename!r} (it is open already, and the file locking flags don't match)")


def _share(writing: Writing, state: OpenFile, is_for_reading: bool) -> Node:
    _check_locking(state, writing.access)
    if state.access.sync and not writing.writer.is_synced:
        raise OSError(f"Unable to open {state.filename!r} with sync=True (it is open already without)")
    state.writing = writing
    return writing.writer.root(state, is_for_reading)


def close_file(node: Node) -> None:
    """Closes the opening that `node` belongs to, with all its objects."""
    with node, _lock:
        if node.is_open and _readings.get((state := node.state).key) is state:
            del _readings[state.key]
        node.close_file()


def flush(node: Node) -> None:
    """Flushes the file of `node`, if it is being written."""
    if not node.is_open:
        raise RuntimeError("Unable to flush the file (it is closed)")
    if writing := node.state.writing:
        writing.writer.flush()


def rollback(node: Node) -> None:
    """Returns the file of `node` to its last flush, if it is being written."""
    if not node.is_open:
        raise RuntimeError("Unable to roll the file back (it is closed)")
    if writing := node.state.writing:
        writing.writer.rollback()


def others_being_written(node: Node) -> list[_native.Writer]:
    """The writers of other files, in which the sources of a virtual dataset may lie."""
    if not _writings:
        return []
    own = node.state.writing
    with _lock:
        others = (writing for writing in _writings.values() if writing is not own and writing.has_path)
        return [writing.writer for writing in others if writing.writer.is_open]


def cross_links(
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
    own_path = holder.origin if isinstance(holder.origin, str) else None
    found = _native.locate(own_path, name, holder.access.other_files)
    if found is None:
        raise KeyError(f"Unable to open object (can't open the external file {os.fsdecode(name)!r})")
    path = str(found)
    access = dataclasses.replace(holder.access, **overrides)
    if access.other_files is None and own_path:
        access.other_files = os.path.dirname(own_path)
    if mode == "r+" or (mode is None and holder.writing):
        wants_swmr = overrides.get("swmr", holder.writing and holder.writing.is_swmr)
        access.swmr = False
        if mode == "r+" or wants_swmr:
            root = open_file(path, path, "r+", access)
            if wants_swmr and (writing := root.state.writing) and not writing.is_swmr:
                writing.writer.start_swmr()
                writing.is_swmr = True
            return root
        # Most programs only read there, which a file that they may not change allows.
        with contextlib.suppress(OSError):
            if os.path.getsize(path):
                return open_file(path, path, "r+", access)
    return open_file(path, path, "r", access)


def _finish_all() -> None:
    for writing in list(_writings.values()):
        writing.writer.finish_at_exit()


@functools.cache
def _finish_with_worker() -> None:
    """A forked worker of `multiprocessing` runs no exit handlers but that package's own."""
    if (util := sys.modules.get("multiprocessing.util")) and util.process.parent_process():
        util.Finalize(None, _finish_all, exitpriority=-1000)


class _Finisher:
    """Finishes the files that are still open once all exit handlers have run, any of which may write to them.

    `atexit` runs those that were registered earlier after ours, but lets go of our argument only when all are done.
    """

    def __del__(self) -> None:
        _finish_all()


atexit.register(id, _Finisher())


def _forget_parent() -> None:
    global _lock
    _native.after_fork_in_child()
    _lock = threading.RLock()
    _writings.clear()
    _finish_with_worker.cache_clear()


def _count_other_callers() -> int:
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    return sum(str(frame.f_globals.get("__name__")).startswith("arrayio.") for frame in frames.values())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=functools.partial(_native.before_fork, _count_other_callers),
        after_in_parent=_native.after_fork_in_parent,
        after_in_child=_forget_parent,
    )
