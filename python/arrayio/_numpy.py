"""NumPy's functions for its own files."""

import ast
import functools
import os
import sys
from collections.abc import Iterator, Mapping
from typing import IO, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._origin import FileArgument, Origin, origin_of

NPY_MAGIC = b"\x93NUMPY"
ZIP_MAGIC = b"PK"
_ZLIB_DEFAULT_LEVEL = 6
# The magic, the version and the length of the header.
_PREAMBLE_SIZE = 10


@functools.lru_cache(maxsize=64)
def _parse(descr: str) -> Any:
    return ast.literal_eval(descr) if descr[0] in "[('" else descr


def dtype_of(descr: str) -> np.dtype[Any]:
    """The dtype that a header's `descr` stands for."""
    return np.lib.format.descr_to_dtype(_parse(descr))


def _checked_dtype(max_header_size: int | None, descr: str, data_offset: int) -> np.dtype[Any]:
    if max_header_size is not None and (size := data_offset - _PREAMBLE_SIZE) > max_header_size:
        raise ValueError(f"Header info length ({size}) is over max_header_size ({max_header_size})")
    return dtype_of(descr)


def _read(array: _native.Array, max_header_size: int | None) -> NDArray[Any]:
    values = array.in_stored_order().read((), _checked_dtype(max_header_size, array.descr, array.data_offset))
    return values.T if array.fortran_order else values


class _Members:
    """The members of an archive as attributes."""

    def __init__(self, archive: Mapping[str, Any]) -> None:
        self._archive = archive

    def __getattribute__(self, name: str) -> Any:
        archive = super().__getattribute__("_archive")
        return archive[name] if name in archive else super().__getattribute__(name)

    def __dir__(self) -> list[str]:
        return list(super().__getattribute__("_archive"))


class NpzFile(Mapping[str, Any]):
    """The members of an `.npz` archive, each read when it is asked for: `archive["x"]`, or `archive.f.x`.

    `files` lists their names. Close it, or use it in a `with` block.
    """

    def __init__(self, archive: _native.Archive, max_header_size: int | None = None) -> None:
        self._archive: _native.Archive | None = archive
        self.max_header_size = max_header_size
        self.files = archive.names()
        self._names = frozenset(self.files)

    @property
    def f(self) -> Any:
        """Has the members as attributes."""
        return _Members(self)

    def _member(self, name: str) -> _native.Array | bytes:
        if self._archive is None:
            raise ValueError("The archive is closed")
        if name not in self:
            raise KeyError(f"{name} is not a file in the archive")
        return self._archive.member(name)

    def __getitem__(self, name: str) -> Any:
        member = self._member(name)
        return member if isinstance(member, bytes) else _read(member, self.max_header_size)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name in self._names or name.removesuffix(".npy") in self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        """Lets go of the file."""
        self._archive = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__} with keys: {self.files}"


def load(
    file: FileArgument,
    mmap_mode: Literal["r", "r+", "c", "readonly", "readwrite", "copyonwrite"] | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Literal["ASCII", "latin1", "bytes"] = "ASCII",
    *,
    max_header_size: int | None = None,
    storage_options: Mapping[str, object] | None = None,
) -> Any:
    """Reads the array of an `.npy` file, or opens an `.npz` archive as an `NpzFile`.

    `file` is a path, a URL, or a stream, which is left after the array. Nothing is ever unpickled: an array of objects
    is a `ValueError`, whatever `allow_pickle` says, and `fix_imports` and `encoding` have nothing to apply to.

    `mmap_mode` maps an `.npy` file instead: `r` to read, `r+` to change it, `c` to change only the copy in memory.
    A header over `max_header_size` bytes is a `ValueError`, unless `allow_pickle` is set, as in NumPy.
    `storage_options` are settings for a URL, such as `{"aws_region": "eu-north-1"}`.
    """
    if encoding not in ("ASCII", "latin1", "bytes"):
        raise ValueError("encoding must be 'ASCII', 'latin1', or 'bytes'")
    max_header_size = None if allow_pickle else max_header_size
    origin = origin_of(file, storage_options)
    if mmap_mode not in (None, "r", "r+", "c", "readonly", "readwrite", "copyonwrite") or (
        mmap_mode and not isinstance(origin, str)
    ):
        raise ValueError("mmap_mode is 'r', 'r+' or 'c', and needs a path")
    if not isinstance(origin, str | tuple):
        # An archive is read from its end, so a stream that cannot seek holds none.
        if peek(origin).startswith(ZIP_MAGIC):
            return NpzFile(_native.open_archive_at(origin, origin.tell()), max_header_size)
        values, is_transposed = _native.load_next(origin, functools.partial(_checked_dtype, max_header_size))
        return values.T if is_transposed else values
    is_usual = isinstance(origin, str) and not mmap_mode and max_header_size is None and not origin.endswith(".npz")
    if is_usual and (plain := _native.load_plain(str(origin))) is not None:
        return plain
    opened = _native.open_any(origin)
    if opened is None:
        raise ValueError("This is an HDF5 file: use arrayio.open or arrayio.h5.File")
    if isinstance(opened, _native.Archive):
        return NpzFile(opened, max_header_size)
    if mmap_mode and isinstance(origin, str):
        order: Literal["C", "F"] = "F" if opened.fortran_order else "C"
        dtype = _checked_dtype(max_header_size, opened.descr, opened.data_offset)
        with open(origin, "r+b" if mmap_mode in ("r+", "readwrite") else "rb", opener=_open_as_ours) as mapped:
            return np.memmap(mapped, dtype, mmap_mode, opened.data_offset, opened.shape, order)
    return _read(opened, max_header_size)


def _open_as_ours(path: str, flags: int) -> int:
    """The library knows its own descriptors by this flag, and replaces their file instead of overwriting it."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def peek(stream: IO[bytes]) -> bytes:
    """Enough of what comes next to tell its format, or nothing if the stream cannot seek."""
    if not getattr(stream, "seekable", lambda: hasattr(stream, "seek"))():
        return b""
    start = stream.read(len(NPY_MAGIC))
    stream.seek(-len(start), os.SEEK_CUR)
    return start


def _has_masked_values(values: object) -> bool:
    """Also in a list of arrays. Importing `numpy.ma` is slow, and until a program has done so nothing is masked."""
    if "numpy.ma" not in sys.modules:
        return False
    if isinstance(values, list | tuple):
        may_nest = any(issubclass(kind, list | tuple | np.ma.MaskedArray) for kind in set(map(type, values)))
        return may_nest and any(map(_has_masked_values, values))
    # A mask of records has a byte for each member.
    return isinstance(values, np.ma.MaskedArray) and b"\1" in np.ma.getmask(values).tobytes()


def _item(values: ArrayLike) -> tuple[NDArray[Any], str, bool]:
    if type(values) is not np.ndarray and _has_masked_values(values):
        raise ValueError("A mask cannot be saved: save `array.filled(value)`, or `array.data` and `array.mask`")
    array = np.asarray(values)
    if array.dtype.hasobject:
        raise ValueError("Object arrays cannot be saved, since they would have to be pickled")
    descr = array.dtype.str if array.dtype.isbuiltin == 1 else np.lib.format.dtype_to_descr(array.dtype)
    return np.asarray(array, order="C"), repr(descr), array.flags.fnc


def _destination(file: FileArgument, suffix: str) -> Origin:
    origin = origin_of(file)
    return origin + suffix if isinstance(origin, str) and not origin.endswith(suffix) else origin


def save(file: FileArgument, arr: ArrayLike, allow_pickle: bool = False) -> None:
    """Writes an `.npy` file, which appears whole or not at all. A path gets the suffix if it lacks it.

    An array of objects is a `ValueError`, whatever `allow_pickle` says, and so is one with masked values.
    """
    _native.save(_destination(file, ".npy"), _item(arr))


def savez(file: FileArgument, *args: ArrayLike, allow_pickle: bool = False, **kwds: ArrayLike) -> None:
    """Writes an `.npz` archive, as `save` does. Arrays without a keyword are named `arr_0`, `arr_1` and so on."""
    _save_archive(file, args, kwds, None)


def savez_compressed(file: FileArgument, *args: ArrayLike, allow_pickle: bool = False, **kwds: ArrayLike) -> None:
    """Like `savez`, with each array deflated on all cores."""
    _save_archive(file, args, kwds, _ZLIB_DEFAULT_LEVEL)


def _save_archive(
    file: FileArgument, unnamed: tuple[ArrayLike, ...], named: dict[str, ArrayLike], level: int | None
) -> None:
    numbered = {f"arr_{number}": array for number, array in enumerate(unnamed)}
    if clashes := numbered.keys() & named.keys():
        raise ValueError(f"Cannot use un-named variables and keyword {min(clashes)}")
    items = [(name, _item(array)) for name, array in (named | numbered).items()]
    _native.save_archive(_destination(file, ".npz"), items, level)
