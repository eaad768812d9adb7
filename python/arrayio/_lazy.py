"""Opens a file of any format, and reads only what is sliced."""

import math
import uuid
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native, h5
from ._numpy import NPY_MAGIC, ZIP_MAGIC, NpzFile, dtype_of, peek
from ._origin import FileArgument, Origin, anchored, origin_of


class LazyArray:
    """An `.npy` file or a member of an `.npz` archive. Indexing it reads, as with an HDF5 dataset.

    It also takes negative steps, and can be pickled.
    """

    def __init__(self, array: _native.Array, origin: Origin, member: str | None) -> None:
        self._array: _native.Array | None = array
        self._place = origin, member
        self._token = uuid.uuid4().hex
        self.shape = array.shape
        self.dtype = dtype_of(array.descr)
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self.nbytes = self.size * self.dtype.itemsize

    def _read(self, key: Any) -> NDArray[Any]:
        if self._array is None:
            raise ValueError("The file is closed")
        return self._array.read(key, self.dtype)

    def __getitem__(self, key: Any) -> Any:
        values = self._read(key)
        return values if values.ndim or key is ... else values[()]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("A stored array cannot be read without a copy")
        return np.asarray(self._read(()), dtype)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def close(self) -> None:
        """Lets go of the file."""
        self._array = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, _portable(*self._place)

    def __dask_tokenize__(self) -> str:
        return self._token

    def __repr__(self) -> str:
        return f"<LazyArray: shape {self.shape}, type {self.dtype}>"


class LazyArchive(NpzFile):
    """An `.npz` archive as a mapping from names to `LazyArray`s. Members that are no arrays come as bytes."""

    def __init__(self, archive: _native.Archive, origin: Origin) -> None:
        super().__init__(archive)
        self._origin = origin

    def __getitem__(self, name: str) -> Any:
        member = self._member(name)
        return member if isinstance(member, bytes) else LazyArray(member, self._origin, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, _portable(self._origin, None)


def open(
    file: FileArgument, *, storage_options: Mapping[str, object] | None = None, locking: bool | None = None
) -> Any:
    """Opens a path, a URL or a file-like object for reading. Its content tells its format.

    The result is a `LazyArray` for `.npy`, a `LazyArchive` for `.npz`, and an `h5.File` for HDF5. `storage_options`
    are settings for a URL, such as `{"aws_region": "eu-north-1"}`. `locking=False` reads an HDF5 file that is being
    written.
    """
    opened = _open_numpy(anchored(origin_of(file, storage_options)))
    return h5.File(file, storage_options=storage_options, locking=locking) if opened is None else opened


def _open_numpy(origin: Origin) -> LazyArray | LazyArchive | None:
    if not isinstance(origin, str | tuple) and hasattr(origin, "read") and (position := origin.tell()):
        if (start := peek(origin)) == NPY_MAGIC:
            raise ValueError("An array in the middle of a stream cannot be opened lazily: use arrayio.load")
        if start.startswith(ZIP_MAGIC + b"\3\4"):
            return LazyArchive(_native.open_archive_at(origin, position), origin)
    opened = _native.open_any(origin)
    if isinstance(opened, _native.Archive):
        return LazyArchive(opened, origin)
    return opened and LazyArray(opened, origin, None)


def _portable(origin: Origin, member: str | None) -> tuple[Origin, str | None]:
    if not isinstance(origin, str | tuple):
        raise TypeError("What was opened from a file-like object cannot be pickled")
    return origin, member


def _reopen(origin: Origin, member: str | None) -> Any:
    opened = _open_numpy(origin)
    if opened is None:
        raise ValueError("The file has been replaced by one of another format")
    return opened if member is None else opened[member]
