"""The properties with which a file is made and opened."""

import io
import os
from typing import Any

from .._native import Node
from . import _drivers, _openings, h5fd
from ._openings import BEST_EFFORT, NO_LOCKS, REQUIRED, Access, Creation
from ._properties import DEFAULT_CHUNK_CACHE, PropGCID, PropInstanceID

CLOSE_DEFAULT, CLOSE_WEAK, CLOSE_SEMI, CLOSE_STRONG = range(4)
_DRIVER_IDS = {"sec2": h5fd.SEC2, "stdio": h5fd.STDIO, "core": h5fd.CORE, "fileobj": h5fd.fileobj_driver}
_LIBVERS = list(_drivers.SUPERBLOCK_VERSIONS)


class PropFCID(PropGCID):
    """The properties with which a file and its root group are made."""

    _user_block = 0
    _superblock_version = 0

    def _take_from(self, node: Node) -> None:
        super()._take_from(node)
        self._superblock_version, self._user_block, _ = node.file_facts()

    def get_version(self) -> tuple[int, int, int, int]:
        """The version of the superblock, and three others that are always zero."""
        return self._superblock_version, 0, 0, 0

    def get_userblock(self) -> int:
        """The bytes in front of the HDF5 data."""
        return self._user_block

    def set_userblock(self, size: int) -> None:
        """Leaves room in front of the HDF5 data: none, or a power of two from 512 bytes on."""
        self._user_block = _drivers.user_block_size(size)


class PropFAID(PropInstanceID):
    """The properties with which a file is opened."""

    _driver = "sec2"
    _has_backing_store = True
    _core_increment = 64 << 10
    _stream: Any = None
    _image: bytes | None = None
    _libver = "earliest", "v200"
    _chunk_cache = DEFAULT_CHUNK_CACHE
    _locking = BEST_EFFORT
    _alignment = 1, 1
    _meta_block_size: int | None = None
    _sieve_size = 64 << 10
    _close_degree = CLOSE_WEAK

    @classmethod
    def _of(cls, node: Node) -> "PropFAID":
        made = cls()
        state = node.state
        made._driver = state.driver
        made._has_backing_store = isinstance(state.origin, str)
        made._libver = state.libver
        made._locking = state.access.locking
        made._meta_block_size = state.meta_block_size
        slots, size, preference = DEFAULT_CHUNK_CACHE
        made._chunk_cache = slots, state.access.cache_bytes or size, preference
        return made

    def _open(self, name: bytes, mode: str, swmr: bool, fcpl: PropFCID) -> Node:
        access = Access(None, self._locking, swmr, self._chunk_cache[1])
        options: Any = {"backing_store": self._has_backing_store} if self._driver == "core" else {}
        if self._driver == "fileobj":
            options["fileobj"] = self._stream
        origin, filename, driver = _drivers.place(name, mode, self._driver, None, options, access)
        if self._image is not None:
            if driver != "core" or (self._has_backing_store and mode != "r"):
                raise ValueError("A file image needs the driver core, and to be changed no backing store")
            origin = io.BytesIO(self._image)
        low = self._libver[0]
        creation = Creation(None if low == "earliest" else _drivers.SUPERBLOCK_VERSIONS[low], fcpl.get_userblock())
        creation.track_order = bool(fcpl.get_link_creation_order() or fcpl.get_attr_creation_order())
        creation.track_times = fcpl.get_obj_track_times()
        creation.alignment = self._alignment
        creation.meta_block_size = self._meta_block_size or 0
        root = _openings.open_file(origin, os.fsdecode(filename), mode, access, creation)
        root.state.driver = driver
        root.state.libver = self._libver
        return root

    def get_driver(self) -> int:
        """`h5fd.SEC2`, `h5fd.CORE` and so on."""
        return _DRIVER_IDS.get(self._driver, h5fd.ROS3D)

    def set_fapl_sec2(self) -> None:
        """Works on the file directly, which is the default."""
        self._driver = "sec2"

    def set_fapl_stdio(self) -> None:
        """The same as `set_fapl_sec2`."""
        self._driver = "stdio"

    def set_fapl_core(self, block_size: int = 64 << 10, backing_store: bool = True) -> None:
        """Without `backing_store`, changes stay in memory and are never stored."""
        self._driver = "core"
        self._core_increment = block_size
        self._has_backing_store = bool(backing_store)

    def get_fapl_core(self) -> tuple[int, bool]:
        """What `set_fapl_core` was given."""
        return self._core_increment, self._has_backing_store

    def set_fileobj_driver(self, driver_id: int, fileobj: Any) -> None:
        """Works on a file-like object. `driver_id` is `h5fd.fileobj_driver`."""
        self._driver = "fileobj"
        self._stream = fileobj

    def set_file_image(self, image: Any) -> None:
        """Has the driver `core` start from a copy of these bytes."""
        self._image = None if image is None else bytes(image)

    def get_libver_bounds(self) -> tuple[int, int]:
        """The oldest and the newest format that may be written, as `h5f.LIBVER` constants."""
        return _LIBVERS.index(self._libver[0]), _LIBVERS.index(self._libver[1])

    def set_libver_bounds(self, low: int, high: int) -> None:
        """Sets what `get_libver_bounds` gives."""
        self._libver = _drivers.libver_bounds((_LIBVERS[low], _LIBVERS[high]))

    def get_cache(self) -> tuple[int, int, int, float]:
        """Zero, and the slots, the bytes and the preference of the chunk cache."""
        return 0, *self._chunk_cache

    def set_cache(self, mdc: int, rdcc: int, rdcc_nbytes: int, rdcc_w0: float) -> None:
        """`rdcc_nbytes` can enlarge the cache that all datasets share. The others are hints without effect."""
        self._chunk_cache = rdcc, rdcc_nbytes, rdcc_w0

    def get_file_locking(self) -> tuple[bool, bool]:
        """Whether the file is locked, and whether a file system without locks is used all the same."""
        return self._locking != NO_LOCKS, self._locking == BEST_EFFORT

    def set_file_locking(self, use_file_locking: bool, ignore_when_disabled: bool) -> None:
        """Sets what `get_file_locking` gives."""
        self._locking = NO_LOCKS if not use_file_locking else BEST_EFFORT if ignore_when_disabled else REQUIRED

    def get_alignment(self) -> tuple[int, int]:
        """What was set."""
        return self._alignment

    def set_alignment(self, threshold: int, alignment: int) -> None:
        """Starts elements of `threshold` bytes or more at a multiple of `alignment`."""
        self._alignment = threshold, alignment

    def get_meta_block_size(self) -> int:
        """What was set."""
        return self._meta_block_size or 2048

    def set_meta_block_size(self, size: int) -> None:
        """Keeps the first bytes of a new file for metadata."""
        self._meta_block_size = size

    def get_sieve_buf_size(self) -> int:
        """What was set."""
        return self._sieve_size

    def set_sieve_buf_size(self, size: int) -> None:
        """A hint without effect."""
        self._sieve_size = size

    def get_fclose_degree(self) -> int:
        """What was set."""
        return self._close_degree

    def set_fclose_degree(self, close_degree: int) -> None:
        """With `h5f.CLOSE_STRONG`, closing the file's identifier closes its objects too."""
        if close_degree not in (CLOSE_DEFAULT, CLOSE_WEAK, CLOSE_STRONG):
            raise ValueError("arrayio has the degrees CLOSE_DEFAULT, CLOSE_WEAK and CLOSE_STRONG")
        self._close_degree = close_degree
