"""Files."""

import functools
import io
import os
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, Unpack

from ... import _native
from ..._origin import FileArgument, Origin, PathLike
from .. import _openings
from .._drivers import DRIVER_OPTIONS, SUPERBLOCK_VERSIONS, DriverOptions, libver_bounds, place, user_block_size
from .._ids import ObjectID
from .._openings import Access, Creation
from .._other_files import bound_of
from .._storage import flag, tracks_order
from ..h5f import FileID
from .group import Group

_MODES = {"r": "r", "r+": "r+", "w": "w", "w-": "x", "x": "x", "a": "a"}


class File(Group):
    """An HDF5 file, which is also its root group.

    `name` is a path, a file-like object, or for reading an `https://` or `s3://` URL. `mode` is `r` to read, `r+` to
    change, `w` to create or replace, `x` to create only, or `a` to change or create. Mode `w` discards an existing file
    at once. Use it in a `with` block, which commits even on an exception:

        with File("run.h5", "w") as file:
            file["x"] = [1, 2, 3]

    The options are h5py's. The most useful are these:

    - `libver="latest"` writes the newest format, which SWMR needs, and `swmr=True` reads a file that grows.
    - `track_order=True` lists the root's members and attributes in the order in which they were made.
    - `locking=False` neither takes nor respects a lock.
    - `driver="core", backing_store=False` keeps all changes in memory.
    - `rdcc_nbytes` enlarges the cache of decoded chunks beyond its 36 MiB.

    These are not in h5py:

    - `sync` says whether each flush waits for the disk, so that it survives a power cut and not only a crash of the
      program. By default it does in modes `r+` and `a` on an existing file, unless the variable `ARRAYIO_SYNC` is `0`.
      A new file, which mode `w` always makes, needs `sync=True`.
    - `other_files` says which files its links and sources may lead to: by default those in or below its own folder,
      or else those below the folder that you give, all for `True`, and none for `False`, whatever else is set.
    - `storage_options` are settings for a URL, such as `{"aws_region": "eu-north-1"}`. s3fs's `key`, `secret`, `token`,
      `anon`, `requester_pays`, `endpoint_url` and `client_kwargs` work too.

    These hints have no effect: `rdcc_nslots`, `rdcc_w0`, `page_buf_size`, `min_meta_keep`, `min_raw_keep`,
    `fs_threshold`, `block_size`, and an `fs_strategy` of `fsm`, `aggregate` or `none`. The driver `stdio`, and `core`
    with a backing store, work on the file directly. `split`, `family`, `direct` and `mpio` are errors.

    Other files
    -----------
    A file that is not allowed is a `PermissionError`, and `items()` and `values()` give `None` for a link to it, with a
    warning. Relative names start at this file's folder. A URL or a file-like object has no folder.

    The variable `ARRAYIO_OTHER_FILES` sets the default of `other_files`: a folder, `anywhere`, `never` or `own-folder`.
    As in libhdf5, the folders in `HDF5_EXT_PREFIX`, `HDF5_VDS_PREFIX` and `HDF5_EXTFILE_PREFIX` are searched first for
    links, virtual sources and external storage. They are allowed too. So is a file that the program itself names in a
    new link, mapping or external dataset, until this file is closed.

    Threads and processes
    ---------------------
    Each call is atomic. The GIL is released during I/O, and Ctrl-C ends a long read. A signal handler may flush or
    close the file. Files that are still open at exit are closed after all exit handlers, and a failure then makes the
    exit status 1.

    Files, groups and datasets in mode `r` can be pickled. A pickle holds the path or URL and the `storage_options`,
    with any secret keys in them. A subclass keeps its own way of pickling.

    `os.fork` waits for the calls of other threads. The child can use the objects of files in mode `r`, but not those of
    a file that is being written. It can open that file in mode `r`, and read what has been flushed.

    A file that another process is writing with arrayio can be read with `locking=False`, which shows its last flush.
    Once the writer has set `swmr_mode`, readers need no option, except `swmr=True` after `install()`.

    File-like objects
    -----------------
    Changes are held back until a flush, which always calls the object's `flush`. So the object's errors can come late,
    though one that is closed or unfit fails when the first elements are written. An object in append mode cannot be
    written, and one that cannot be read gets a temporary copy. Any object but `io`'s own files and `BytesIO` is called
    only from the caller's thread, so its chunks are decoded on one core.
    """

    def __init__(
        self,
        name: FileArgument | ObjectID,
        mode: str = "r",
        driver: str | None = None,
        libver: str | tuple[str, str] | None = None,
        userblock_size: int | None = None,
        swmr: bool = False,
        rdcc_nslots: int | None = None,
        rdcc_nbytes: int | None = None,
        rdcc_w0: float | None = None,
        track_order: bool | None = None,
        fs_strategy: str | None = None,
        fs_persist: bool = False,
        fs_threshold: int = 1,
        fs_page_size: int | None = None,
        page_buf_size: int | None = None,
        min_meta_keep: int = 0,
        min_raw_keep: int = 0,
        locking: bool | str | None = None,
        alignment_threshold: int = 1,
        alignment_interval: int = 1,
        meta_block_size: int | None = None,
        *,
        track_times: bool | None = False,
        sync: bool | None = None,
        other_files: bool | PathLike | None = None,
        storage_options: Mapping[str, object] | None = None,
        **kwds: Unpack[DriverOptions],
    ) -> None:
        if isinstance(name, ObjectID):
            self._node = name._node.root()
            return
        if mode not in _MODES:
            raise ValueError("Invalid mode; must be one of r, r+, w, w-, x, a")
        mode = _MODES[mode]
        if swmr and mode != "r":
            warnings.warn("swmr=True only affects read ('r') mode. To write, set swmr_mode = True later", stacklevel=2)
        page_size = _page_size(mode, fs_strategy, fs_page_size, page_buf_size)
        bounds = libver_bounds(libver)
        if userblock_size is not None and mode in ("r", "r+"):
            raise ValueError("User block may only be specified when creating a file")
        creation = None
        if mode != "r":
            creation = Creation(None if libver is None else SUPERBLOCK_VERSIONS[bounds[0]])
            creation.userblock_size = 0 if userblock_size is None else user_block_size(userblock_size)
            creation.track_order = tracks_order(track_order)
            creation.track_times = flag("track_times", track_times)
            creation.page_size = page_size
            creation.keeps_free_space = fs_persist and fs_strategy in ("fsm", "page")
            creation.meta_block_size = meta_block_size or 0
            creation.alignment = alignment_threshold, alignment_interval
        sync = None if sync is None else bool(sync)
        access = Access(
            bound_of(other_files),
            _openings.locking_of(locking),
            bool(swmr) and mode == "r",
            int(rdcc_nbytes or 0),
            sync,
        )
        origin, filename, driver = place(name, mode, driver, storage_options, kwds, access)
        self._node = _openings.open_file(origin, filename, mode, access, creation)
        if mode == "r" and _is_h5py():
            _openings.refuse_live_file(self._node)
        state = self._node.state
        state.driver = driver
        state.libver = bounds
        state.meta_block_size = meta_block_size or state.meta_block_size
        if userblock_size is not None and (found := self.userblock_size) != userblock_size:
            self.close()
            raise ValueError(
                f"Requested userblock size ({userblock_size}) does not match that of existing file ({found})"
            )

    @classmethod
    def in_memory(cls, file_image: Any = None, **kwargs: Any) -> Self:
        """A file that is never stored, empty or a copy of these bytes. `file.id.get_file_image()` gives its own."""
        kwargs.pop("block_size", None)
        file = cls(io.BytesIO(file_image or b""), "a", **kwargs)
        file._node.state.driver = "core"
        return file

    @functools.cached_property
    def _id(self) -> FileID:
        return FileID(self._node)

    @property
    def id(self) -> FileID:
        """Its low-level identifier."""
        return self._id

    @property
    def filename(self) -> str:
        """The name under which it was opened. A URL lacks what could be secret."""
        return self._node.state.filename

    @property
    def mode(self) -> str:
        """`r+` if it can be changed, and otherwise `r`."""
        return "r+" if self._node.state.writing else "r"

    @property
    def driver(self) -> str:
        """h5py's name for where it is: `sec2`, `core`, `fileobj` or `ros3`."""
        return self._node.state.driver

    @property
    def libver(self) -> tuple[str, str]:
        """The bounds on the format that were asked for."""
        return self._node.state.libver

    @property
    def userblock_size(self) -> int:
        """The bytes in front of the HDF5 data."""
        return self._node.file_facts()[1]

    @property
    def meta_block_size(self) -> int:
        """The hint that was given."""
        return self._node.state.meta_block_size

    @property
    def swmr_mode(self) -> bool:
        """Whether it is in single-writer, multiple-reader mode. A writer sets this once its datasets are made."""
        state = self._node.state
        return state.writing.is_swmr if state.writing else state.access.swmr

    @swmr_mode.setter
    def swmr_mode(self, value: bool) -> None:
        if not value:
            raise ValueError("It is not possible to forcibly switch SWMR mode off.")
        _openings.start_swmr(self._node)

    def flush(self) -> None:
        """Commits all changes so far as a whole, so that they survive a crash.

        All openings of a file in one process share one transaction. `close`, setting `swmr_mode` and
        `id.get_file_image()` commit it too, but closing an opening in mode `r` does not.

        Small writes are gathered in memory, so the error of a full disk or of a file-like object may be raised by a
        later call.
        """
        _openings.flush(self._node)

    def rollback(self) -> None:
        """Drops all changes since the last flush, or else since the opening, which in mode `w` left an empty file.

        Objects that existed then go on working. Newer ones become false, and raise an error when they are used.

        A call that fails needs no rollback: it has no effect, and the file keeps its earlier changes. A call that
        meets Ctrl-C raises it, and has happened wholly or not at all. Only these can stop halfway:

        - An assignment of over 32 MiB that is broadcast, not in C order, or to some members of records is written in
          blocks. After the first block, it tries to finish before it raises a failure or Ctrl-C. A second one stops
          it, and the exception has a note that says so.
        - `clear()` and `update()` make one call for each name.
        - A `copy` that fails in its last steps can leave new parent groups, and objects that `expand_refs` brought.
        """
        _openings.rollback(self._node)

    def close(self) -> None:
        """Flushes and closes it, with all objects that were opened through it.

        If the disk is full, the file is closed with the contents of its last flush. Call `flush()` first if you want to
        make room and try again. If a file-like object raises an exception once, the file is still saved, and the
        exception is raised afterwards.
        """
        _openings.close_file(self._node)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *args: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f'<HDF5 file "{Path(self.filename).name}" (mode {self.mode})>' if self else "<Closed HDF5 file>"


def _is_h5py() -> bool:
    """Whether this package has taken h5py's name."""
    return sys.modules.get("h5py._hl.files") is sys.modules[__name__]


def _page_size(mode: str, strategy: str | None, size: int | None, page_buffer: int | None) -> int | None:
    creates = mode in ("w", "x")
    if strategy is not None and not creates:
        raise ValueError("Unable to set file space strategy of an existing file")
    if strategy not in (None, "fsm", "page", "aggregate", "none"):
        raise ValueError("Invalid file space strategy")
    if strategy != "page":
        if page_buffer and creates:
            raise OSError("Unable to create file (page buffering requires fs_strategy='page')")
        return None
    size = 4096 if size is None else size
    if size < 512:
        raise ValueError("Cannot set file space page size to less than 512")
    if page_buffer and page_buffer < size:
        raise OSError("Unable to create file (the page buffer is smaller than a page)")
    return size


def reopen(origin: Origin, filename: str, access: Access, path: str | bytes | None, cls: Any = None) -> Any:
    """Unpickles a file, or the object at `path` in it, as an instance of `cls`."""
    file = File._of(_openings.open_file(origin, filename, "r", access))
    found = file if path is None else file[path]
    return found if cls is None else cls._of(found._node)


def is_hdf5(fname: PathLike) -> bool:
    """Whether there is an HDF5 file at this path."""
    path = os.fsdecode(fname)
    return Path(path).is_file() and _native.is_hdf5(path)


def registered_drivers() -> frozenset[str]:
    """The values that the option `driver` can have."""
    return frozenset(DRIVER_OPTIONS)
