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

from .. import _native
from .._native import Node
from .._origin import Origin, anchored, appends
from ._errors import reword_opening
from ._streams import readable

GROUP, DATASET, DATATYPE = range(3)
NO_LOCKS, BEST_EFFORT, REQUIRED = range(3)
# So many files stay open after a virtual dataset has written to them. Closing one commits it, which is slow.
_MAX_OPEN_SOURCES = 64


@dataclasses.dataclass(slots=True)
class Access:
    """The options that hold for a file and for those that its links lead to."""

    # All or none, a folder, or None for the default.
    other_files: bool | str | None = None
    locking: int = BEST_EFFORT
    swmr: bool = False
    cache_bytes: int = 0
    # None syncs a file that existed, unless the environment says otherwise.
    sync: bool | None = None
    # The path that a file in memory stands for.
    location: str | None = None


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
    # Whether a new file gets its name only at its first flush.
    appears_whole: bool = False


@dataclasses.dataclass(eq=False)
class Writing:
    """What the openings of a file that is being written share."""

    writer: _native.Writer
    key: Hashable
    access: Access
    has_path: bool
    is_swmr: bool = False
    # The files to which the program has made external links.
    linked_names: set[bytes] = dataclasses.field(default_factory=set)
    # The owner's address, the old name and the new one of each attribute that was renamed. Open attributes follow it.
    attribute_renames: list[tuple[int, bytes, bytes]] = dataclasses.field(default_factory=list)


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
    # The roots of the files that its virtual datasets have written to, by path.
    sources: dict[str, Node] | None = None


_lock = threading.RLock()
_writings: weakref.WeakValueDictionary[Hashable, Writing] = weakref.WeakValueDictionary()
_readings: weakref.WeakValueDictionary[Hashable, OpenFile] = weakref.WeakValueDictionary()
# The files that a parent was writing when it forked this process.
_written_by_parent: set[Hashable] = set()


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
        root = _start_reader(origin, state)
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
            if mode == "w":
                reason = "create file (unable to truncate a file which is already open)"
            else:
                reason = "open file (file is already open for read-only)"
            raise OSError(f"Unable to synchronously {reason}: {filename!r}")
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
        writer = start_writer(origin, mode, size, access, creation)
        _finish_with_worker()
        key, _ = _look_at(origin)
        writing = _writings[key] = Writing(writer, key, access, isinstance(origin, str))
        return writer.root(OpenFile(anchored(origin), filename, access, key, writing), is_for_reading=False)


def _start_reader(origin: Origin, state: OpenFile) -> Node:
    try:
        return _native.open_reader(origin, state.access, state)
    except OSError as error:
        if not (isinstance(error, BlockingIOError) and state.key in _written_by_parent):
            if isinstance(origin, str):
                reword_opening(error, "r")
            raise
    # The lock is the parent's, whose flushes a reader can follow without one.
    return _native.open_reader(origin, dataclasses.replace(state.access, locking=NO_LOCKS), state)


def start_writer(origin: Origin, mode: str, size: int | None, access: Access, creation: Creation) -> _native.Writer:
    """A writer that no other opening knows of yet. `size` is that of a file-like object."""
    stream = None
    if not isinstance(origin, str | tuple):
        stream = origin
        if appends(origin):
            raise OSError("Unable to write to a stream in append mode, where every change would land at the end")
        if size and mode == "x":
            raise FileExistsError("Unable to create a file in a file-like object that is not empty")
        if size and mode == "w":
            origin.truncate(0)
        if mode != "r+":
            origin = readable(origin)
    if mode == "r+":
        creation = dataclasses.replace(creation, userblock_size=0, page_size=None, keeps_free_space=False)
    try:
        return _native.Writer(origin, stream, mode, access, creation)
    except OSError as error:
        if isinstance(origin, str):
            reword_opening(error, mode)
        raise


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


def refuse_live_file(root: Node) -> None:
    """Closes a reader and fails where libhdf5 would, because another process is writing a file of the newest format.

    If that writer is in SWMR mode, programs such as silx take the words of the error as the sign to use `swmr=True`.
    """
    state = root.state
    if state.writing or state.access.swmr or state.key in _written_by_parent or not root.has_marking_writer():
        return
    close_file(root)
    try:
        # Only a writer in SWMR mode admits a reader that locks.
        _native.open_reader(state.origin, Access(), state).close_file()
        reason = "file is already open for write"
    except BlockingIOError:
        reason = "another process is writing it"
    raise OSError(f"Unable to synchronously open file ({reason}; swmr=True reads it all the same): {state.filename!r}")


def open_source(holder: OpenFile, path: str) -> Node:
    """The root of a file that a virtual dataset writes to. It is flushed, rolled back and closed with the `holder`."""
    sources = holder.sources = holder.sources or {}
    if (root := sources.get(path)) is None:
        if len(sources) >= _MAX_OPEN_SOURCES:
            close_file(sources.pop(next(iter(sources))))
        root = sources[path] = open_file(path, path, "r+", dataclasses.replace(holder.access, location=None))
    return root


def _sources_of(node: Node) -> list[Node]:
    return list(sources.values()) if node.is_open and (sources := node.state.sources) else []


def close_file(node: Node) -> None:
    """Closes the opening that `node` belongs to, with all its objects."""
    if sources := _sources_of(node):
        node.state.sources = None
        # Each is closed, whatever becomes of the others.
        with contextlib.ExitStack() as closing:
            for file in node, *sources:
                closing.callback(close_file, file)
        return
    with node, _lock:
        if node.is_open and _readings.get((state := node.state).key) is state:
            del _readings[state.key]
        node.close_file()


def flush(node: Node) -> None:
    """Flushes the file of `node`, if it is being written."""
    if not node.is_open:
        raise RuntimeError("Unable to synchronously flush file (invalid identifier: the file is closed)")
    for source in _sources_of(node):
        flush(source)
    if writing := node.state.writing:
        writing.writer.flush()


def rollback(node: Node) -> None:
    """Returns the file of `node` to its last flush, if it is being written."""
    if not node.is_open:
        raise RuntimeError("Unable to roll the file back (it is closed)")
    for source in _sources_of(node):
        rollback(source)
    if writing := node.state.writing:
        writing.writer.rollback()


def start_swmr(node: Node) -> None:
    """Lets other processes follow the file of `node`."""
    writing = node.state.writing
    if not writing or writing.is_swmr:
        raise RuntimeError("Unable to start SWMR writing (the file is read-only, or in that mode already)")
    writing.writer.start_swmr()
    writing.is_swmr = True


def others_being_written(node: Node) -> list[_native.Writer]:
    """The writers of other files, in which the sources of a virtual dataset may lie."""
    count = len(_writings)
    own = node.state.writing if count else None
    if not count or (count == 1 and own and _writings.get(own.key) is own):
        return []
    with _lock:
        others = (writing for writing in _writings.values() if writing is not own and writing.has_path)
        return [writing.writer for writing in others if writing.writer.is_open]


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
    _written_by_parent.update(_writings)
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
