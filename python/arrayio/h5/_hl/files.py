"""Files."""

import functools
import io
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from ... import _native
from ..._origin import Origin, PathLike, origin_of
from .. import _openings
from .._ids import ObjectID
from .._openings import Access, Creation
from .._storage import flag, tracks_order
from ..h5f import FileID
from .group import Group

_MODES = {"r": "r", "r+": "r+", "w": "w", "w-": "x", "x": "x", "a": "a"}
# The version of the superblock that each writes.
_LIBVERS = {"earliest": 0, "v108": 2, "v110": 3, "v112": 3, "v114": 3, "v200": 3}
_DRIVER_OPTIONS = {
    "sec2": (),
    "stdio": (),
    "fileobj": (),
    "core": ("backing_store", "block_size"),
    "ros3": ("aws_region", "secret_id", "secret_key", "session_token"),
}
_S3_SETTINGS = {
    "aws_region": "aws_region",
    "secret_id": "aws_access_key_id",
    "secret_key": "aws_secret_access_key",
    "session_token": "aws_session_token",
}
_LEAST_USER_BLOCK = 512


class File(Group):
    """An HDF5 file, which is also its root group.

    `name` is a path, a file-like object, or for reading an `https://` or `s3://` URL. `mode` is `r` to read, `r+` to
    change, `w` to create or replace, `x` to create only, or `a` to change or create. The options are h5py's, and:

    - `sync` says whether each flush survives a power cut, not only a crash of the program. By default it does in a file
      that existed, unless the variable `ARRAYIO_SYNC` is `0`.
    - `other_files` says which files its links and sources may lead to: by default those in or below its own folder,
      or else those below the folder that you give, all for `True`, and none for `False`.
    - `storage_options` are settings for a URL, such as `{"aws_region": "eu-north-1"}`.
    """

    def __init__(
        self,
        name: Any,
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
        **kwds: Any,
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
        bounds = _bounds(libver)
        creation = None
        if mode != "r" or userblock_size is not None:
            creation = Creation(None if libver is None else _LIBVERS[bounds[0]], _user_block(userblock_size, mode))
            creation.track_order = tracks_order(track_order)
            creation.track_times = flag("track_times", track_times)
            creation.page_size = page_size
            creation.keeps_free_space = fs_persist and fs_strategy in ("fsm", "page")
            creation.meta_block_size = meta_block_size or 0
            creation.alignment = alignment_threshold, alignment_interval
        if other_files is not None and not isinstance(other_files, bool):
            other_files = str(Path(os.fsdecode(other_files)).absolute())
        sync = None if sync is None else bool(sync)
        access = Access(
            other_files, _openings.locking_of(locking), bool(swmr) and mode == "r", int(rdcc_nbytes or 0), sync
        )
        origin, filename, driver = _place(name, mode, driver, storage_options, kwds)
        self._node = _openings.open_file(origin, filename, mode, access, creation)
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
        writing = self._node.state.writing
        if not writing or writing.is_swmr:
            raise RuntimeError("Unable to start SWMR writing (the file is read-only, or in that mode already)")
        writing.writer.start_swmr()
        writing.is_swmr = True

    def flush(self) -> None:
        """Makes all changes so far survive a crash, as a whole."""
        _openings.flush(self._node)

    def rollback(self) -> None:
        """Drops all changes since the last flush or the opening. Objects that were made since become invalid."""
        _openings.rollback(self._node)

    def close(self) -> None:
        """Flushes and closes it, with all objects that were opened through it."""
        _openings.close_file(self._node)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *args: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f'<HDF5 file "{Path(self.filename).name}" (mode {self.mode})>' if self else "<Closed HDF5 file>"


def _bounds(libver: str | tuple[str, str] | None) -> tuple[str, str]:
    low, high = ("earliest", "latest") if libver is None else (libver, "latest") if isinstance(libver, str) else libver
    low, high = (bound.replace("latest", "v200") for bound in (low, high))
    if _LIBVERS[low] > _LIBVERS[high] or high == "earliest":
        raise ValueError(f"Invalid bounds for libver: {libver}")
    return low, high


def _user_block(size: Any, mode: str) -> int:
    if size is None:
        return 0
    if mode in ("r", "r+"):
        raise ValueError("User block may only be specified when creating a file")
    if not isinstance(size, int) or (size and (size < _LEAST_USER_BLOCK or size.bit_count() > 1)):
        raise ValueError(f"User block size must be zero, or a power of two from {_LEAST_USER_BLOCK} on")
    return size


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


def _place(
    name: Any, mode: str, driver: str | None, storage_options: Mapping[str, object] | None, options: dict[str, Any]
) -> tuple[Origin, str, str]:
    """Where the file is, its `filename`, and its `driver`."""
    if driver is not None and driver not in _DRIVER_OPTIONS:
        raise ValueError(f"Unknown driver type {driver!r}: arrayio has {', '.join(_DRIVER_OPTIONS)}")
    for option in options:
        if option not in _DRIVER_OPTIONS[driver or "sec2"]:
            raise TypeError(f"{option!r} is an invalid keyword argument for this function")
    if driver == "ros3":
        name = os.fsdecode(name)
        settings = {_S3_SETTINGS[key]: os.fsdecode(value) for key, value in options.items() if value}
        storage_options = {**settings, **(storage_options or {})}
        if not any("key" in setting for setting in storage_options):
            storage_options = {"aws_skip_signature": "true", **storage_options}
    origin = origin_of(name, storage_options)
    if isinstance(origin, tuple):
        if driver not in (None, "ros3"):
            raise ValueError("The driver for a URL is 'ros3'")
        return origin, _native.redact(origin[0]), "ros3"
    if not isinstance(origin, str):
        if driver not in (None, "fileobj"):
            raise ValueError("Driver must be 'fileobj' for file-like object if specified.")
        return origin, repr(origin), "fileobj"
    if driver in ("fileobj", "ros3"):
        raise ValueError(f"The driver {driver!r} does not take a path")
    if driver == "core" and mode != "r" and not options.get("backing_store", True):
        is_loaded = mode == "r+" or (mode == "a" and Path(origin).exists())
        return io.BytesIO(Path(origin).read_bytes() if is_loaded else b""), origin, driver
    return origin, origin, driver or "sec2"


def reopen(origin: Origin, filename: str, access: Access, path: str | bytes | None) -> Any:
    """Unpickles a file, or the object at `path` in it."""
    file = File._of(_openings.open_file(origin, filename, "r", access))
    return file if path is None else file[path]


def is_hdf5(fname: PathLike) -> bool:
    """Whether there is an HDF5 file at this path."""
    path = os.fsdecode(fname)
    return Path(path).is_file() and _native.is_hdf5(path)


def registered_drivers() -> frozenset[str]:
    """The values that the option `driver` can have."""
    return frozenset(_DRIVER_OPTIONS)
