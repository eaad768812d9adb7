"""Files.

Unlike h5py, this has no `mount` or `reopen`, and no calls for the metadata cache, page buffers or the file descriptor.
"""

import gc
import io
import os
from pathlib import Path
from typing import Any

from .. import _native
from .._origin import PathLike
from . import _openings
from ._file_properties import CLOSE_DEFAULT, CLOSE_SEMI, CLOSE_STRONG, CLOSE_WEAK, PropFAID, PropFCID
from ._ids import Identified, ObjectID
from ._missing import refuse_others
from .h5g import GroupID

__all__ = ["CLOSE_DEFAULT", "CLOSE_SEMI", "CLOSE_STRONG", "CLOSE_WEAK"]

UNLIMITED = 2**64 - 1
ACC_RDONLY, ACC_RDWR, ACC_TRUNC, ACC_EXCL, ACC_SWMR_WRITE, ACC_SWMR_READ = 0, 1, 2, 4, 32, 64
LIBVER_EARLIEST, LIBVER_V18, LIBVER_V110, LIBVER_V112, LIBVER_V114, LIBVER_V200 = range(6)
LIBVER_LATEST = LIBVER_V200
SCOPE_LOCAL, SCOPE_GLOBAL = range(2)
FILE_IMAGE_OPEN_RW = 1
OBJ_FILE, OBJ_DATASET, OBJ_GROUP, OBJ_DATATYPE, OBJ_ATTR, OBJ_ALL, OBJ_LOCAL = 1, 2, 4, 8, 16, 31, 32
_OBJ_KINDS = (OBJ_GROUP, OBJ_DATASET, OBJ_DATATYPE)


class FileID(GroupID):
    """The `id` of a file, which is equal to that of its root group."""

    _closes_objects = True

    @property
    def name(self) -> bytes:
        """The name under which it was opened."""
        return get_name(self)

    def close(self) -> None:
        """Closes the file. One from `open` or `create` is only flushed, for as long as any of its objects is in use."""
        if self._closes_objects:
            _openings.close_file(self._node)
        elif self:
            try:
                _openings.flush(self._node)
            finally:
                super().close()

    def get_filesize(self) -> int:
        """Its size in bytes, with the changes that are not flushed yet."""
        return self._node.file_facts()[2]

    def get_freespace(self) -> int:
        """The bytes that it lists as free."""
        return self._node.free_space()

    def get_intent(self) -> int:
        """`ACC_RDONLY` or `ACC_RDWR`, with `ACC_SWMR_READ` or `ACC_SWMR_WRITE` in that mode."""
        state = self._node.state
        if state.writing:
            return ACC_RDWR | ACC_SWMR_WRITE * state.writing.is_swmr
        return ACC_SWMR_READ * state.access.swmr

    def get_create_plist(self) -> PropFCID:
        """The properties with which it was made."""
        return PropFCID._of(self._node)

    def get_access_plist(self) -> PropFAID:
        """The properties with which it was opened."""
        return PropFAID._of(self._node)

    def start_swmr_write(self) -> None:
        """From now on, other processes can follow its datasets as they grow."""
        _openings.start_swmr(self._node)

    def get_file_image(self) -> bytes:
        """Flushes it, and gives all its bytes."""
        with self._node:
            _openings.flush(self._node)
            origin = self._node.state.origin
            if isinstance(origin, tuple):
                raise NotImplementedError("arrayio gives no image of a file at a URL")
            if isinstance(origin, str):
                return Path(origin).read_bytes()
            origin.seek(0)
            return origin.read()


def _open(name: bytes, mode: str, flags: int, fcpl: PropFCID | None, fapl: PropFAID | None) -> FileID:
    fapl = fapl or PropFAID()
    file = FileID(fapl._open(name, mode, bool(flags & ACC_SWMR_READ), fcpl or PropFCID()))
    file._closes_objects = fapl.get_fclose_degree() == CLOSE_STRONG
    if flags & ACC_SWMR_WRITE:
        file.start_swmr_write()
    return file


def open(name: bytes, flags: int = ACC_RDWR, fapl: PropFAID | None = None) -> FileID:
    """Opens a file with `ACC_RDONLY` or `ACC_RDWR`, to which `ACC_SWMR_READ` or `ACC_SWMR_WRITE` can be added."""
    if flags not in (ACC_RDONLY, ACC_RDWR, ACC_SWMR_READ, ACC_RDWR | ACC_SWMR_WRITE):
        raise ValueError("Unable to synchronously open file (invalid file open flags)")
    return _open(name, "r+" if flags & ACC_RDWR else "r", flags, None, fapl)


def create(name: bytes, flags: int = ACC_TRUNC, fcpl: PropFCID | None = None, fapl: PropFAID | None = None) -> FileID:
    """Makes a file. `ACC_TRUNC` replaces any that is there, and `ACC_EXCL` fails instead."""
    if flags & ~ACC_SWMR_WRITE not in (0, ACC_TRUNC, ACC_EXCL):
        raise ValueError("Unable to synchronously create file (invalid flags)")
    return _open(name, "w" if flags & ACC_TRUNC else "x", flags, fcpl, fapl)


def open_file_image(image: Any, flags: int = 0) -> FileID:
    """Opens a copy of these bytes, which with `FILE_IMAGE_OPEN_RW` can be changed."""
    fapl = PropFAID()
    fapl.set_fileobj_driver(0, io.BytesIO(image))
    return open(b"file_image", ACC_RDWR if flags & FILE_IMAGE_OPEN_RW else ACC_RDONLY, fapl)


def flush(obj: ObjectID, scope: int = SCOPE_LOCAL) -> None:
    """Flushes the file that an object is in."""
    _openings.flush(obj._node)


def get_name(obj: ObjectID) -> bytes:
    """The name of the file that an object is in."""
    return os.fsencode(obj._node.state.filename)


def get_obj_ids(where: FileID | int = OBJ_ALL, types: int = OBJ_ALL) -> list[Any]:
    """The identifiers that the program has open, in one file or in all. `types` is a sum of `OBJ` constants.

    With `OBJ_LOCAL` among them, other openings of the file do not count. Attributes are never listed.
    """
    # A registry would slow down every look-up for the sake of this rare call.
    holders = (found for found in gc.get_objects() if issubclass(type(found), Identified | ObjectID))
    opened = (holder for holder in holders if "_node" in vars(holder) and holder._node.is_open)
    listed = {}
    for identifier in (holder._id if isinstance(holder, Identified) else holder for holder in opened):
        if not identifier:
            continue
        state = identifier._node.state
        is_file = isinstance(identifier, FileID)
        is_there = isinstance(where, int) or (
            state is where._node.state if types & OBJ_LOCAL else state.key == where.fileno
        )
        if is_there and types & (OBJ_FILE if is_file else _OBJ_KINDS[identifier._node.kind]):
            listed[id(state if is_file else identifier._node)] = identifier
    return list(listed.values())


def get_obj_count(where: FileID | int = OBJ_ALL, types: int = OBJ_ALL) -> int:
    """The number of identifiers that `get_obj_ids` lists."""
    return len(get_obj_ids(where, types))


def is_hdf5(name: PathLike) -> bool:
    """Whether the file at this path is HDF5. A missing one is an `OSError`."""
    return _native.is_hdf5(os.fsdecode(name))


refuse_others(globals())
