"""The open files of the engine for xarray."""

import contextlib
import io
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from xarray.backends import CachingFileManager

from .. import _native
from .._origin import Origin, origin_of

# What the engine netcdf4 gives as the source of a file that is in memory.
_IN_MEMORY = "<xarray-in-memory-read>"
# The classic format, and those with offsets and data of 64 bits.
_NETCDF_3_SIGNATURES = (b"CDF\1", b"CDF\2", b"CDF\5")


def _is_netcdf_3(origin: Origin) -> bool:
    if isinstance(origin, tuple):
        return False
    with Path(origin).open("rb") if isinstance(origin, str) else contextlib.nullcontext(origin) as stream:
        stream.seek(0)
        return stream.read(4) in _NETCDF_3_SIGNATURES


class _Opening:
    """One opening of a file. Its descriptor is closed once neither this nor a running read has it."""

    def __init__(self, origin: Origin, locking: bool, fill_missing: bool, mode: str = "r") -> None:
        try:
            self.root = _native.NetcdfGroup(origin, locking, fill_missing)
        except OSError as error:
            if error.errno is None and _is_netcdf_3(origin):
                raise OSError(f"{error}. It is netCDF-3, which `nccopy -k nc4 IN OUT` turns into netCDF-4") from None
            raise

    def close(self) -> None:
        """xarray's cache calls this, and then drops the opening. Another thread may still be about to read."""


class _Reopener:
    """Does the job of `CachingFileManager` for URLs and file-like objects, which take none of our descriptors."""

    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments
        self._opening: _Opening | None = None

    def acquire(self) -> _Opening:
        opening = self._opening = self._opening or _Opening(*self._arguments)
        return opening

    def close(self) -> None:
        self._opening = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Reopener, self._arguments


class File:
    """A file that opens again after it was pickled, closed, or pushed out of xarray's cache of open files.

    It takes the options of the engine netcdf4. Of those, `format`, `clobber`, `persist` and `autoclose` concern only
    writing there too.
    """

    def __init__(
        self,
        file: Any,
        *,
        storage_options: Mapping[str, object] | None = None,
        locking: bool = True,
        fill_missing: bool = False,
        auto_complex: bool | None = None,
        lock: Any = None,
        mode: str = "r",
        diskless: bool = False,
        format: str | None = None,
        clobber: bool = True,
        persist: bool = False,
        autoclose: bool = False,
    ) -> None:
        if mode != "r":
            raise ValueError(f"the engine arrayio only reads, so mode cannot be {mode!r}")
        is_content = isinstance(file, bytes | bytearray | memoryview)
        origin = origin_of(io.BytesIO(file) if is_content else file, storage_options)
        self.is_remote = isinstance(origin, tuple)
        self.source = _IN_MEMORY
        if isinstance(origin, tuple):
            self.source = _native.redact(origin[0])
        elif isinstance(origin, str):
            self.source = os.path.normpath(Path(origin).expanduser().absolute())
            origin = io.BytesIO(Path(self.source).read_bytes()) if diskless else self.source
        self.finds_complex = bool(auto_complex)
        self._lock = lock or contextlib.nullcontext()
        self._manager: CachingFileManager[_Opening] | _Reopener
        if isinstance(origin, str):
            # Once it has been pickled, the manager passes a mode on even if it was given none.
            self._manager = CachingFileManager(_Opening, origin, locking, fill_missing, mode=mode)
        else:
            self._manager = _Reopener(origin, locking, fill_missing)

    @contextlib.contextmanager
    def root(self) -> Iterator[_native.NetcdfGroup]:
        with self._lock:
            yield self._manager.acquire().root

    def close(self) -> None:
        self._manager.close()


class Closer:
    """Closes a dataset's files. Once the values are loaded nothing else leads there, so its pickle has no keys."""

    def __init__(self, *closers: Callable[[], object]) -> None:
        self._closers = closers

    def __call__(self) -> None:
        for close in self._closers:
            close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Closer, ()
