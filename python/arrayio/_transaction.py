"""A file whose changes, those from Dask's workers included, appear whole or not at all."""

import os
import threading
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ._leftovers import remove_leftovers
from ._origin import PathLike, anchored, origin_of
from ._region import Region, is_dask_array, shape_of
from .h5 import File, _openings
from .h5._drivers import SUPERBLOCK_VERSIONS, libver_bounds

if TYPE_CHECKING:
    from dask.delayed import Delayed

    from ._parallel.job import Job

__all__ = ["Region", "Transaction"]

_MODES = {"w": "w", "w-": "x", "x": "x", "a": "a", "r+": "r+"}

# The transactions that a `Delayed` is to commit, by the real path of their files. Each gives way to the next one on its
# file, since a notebook's cell that is run again still has its earlier `Delayed`.
_deferred: dict[str, "Transaction"] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_deferred.clear)


class Transaction:
    """Leaving its `with` block commits all changes to `file`, and an exception leaves the path as it was.

    `file` must not be flushed or closed, since that would commit. Other openings in this process do not share it.
    """

    def __init__(
        self, path: PathLike, mode: str, *, track_order: bool = False, libver: str | tuple[str, str] | None = None
    ) -> None:
        origin = origin_of(path)
        if not isinstance(origin, str):
            raise ValueError("The file has to be given by a local path, not by a URL or a file-like object")
        if mode not in _MODES:
            raise ValueError(f"Invalid mode {mode!r}; must be one of {', '.join(_MODES)}")
        self._real_path = os.path.realpath(origin)
        self._job: Job | None = None
        # A task can commit while another thread discards.
        self._ending = threading.RLock()
        if earlier := _deferred.get(self._real_path):
            earlier._discard()
        remove_leftovers(Path(self._real_path))
        mode = _MODES[mode]
        self.is_new = mode in ("w", "x") or (
            mode == "a" and not (Path(origin).exists() and Path(origin).stat().st_size)
        )
        creation = _openings.Creation(track_order=track_order, appears_whole=True)
        bounds = libver_bounds(libver)
        if self.is_new or libver is not None:
            creation.format = SUPERBLOCK_VERSIONS[bounds[0]]
        access = _openings.Access()
        self.writer = _openings.start_writer(origin, mode if self.is_new else "r+", None, access, creation)
        # A writer that is merely dropped would finish its file.
        self._end_writer = weakref.finalize(self, self.writer.discard)
        writing = _openings.Writing(self.writer, object(), access, has_path=True)
        state = _openings.OpenFile(anchored(origin), origin, access, writing.key, writing, libver=bounds)
        self.file = File._of(self.writer.root(state, is_for_reading=False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is not None:
            self._discard()
        elif self._job is None:
            self._commit()

    def store(self, regions: Iterable[Region]) -> None:
        """Stores regions that do not overlap. All Dask arrays are computed together, on the current scheduler."""
        if lazy := _copy_all_but_dask_arrays(regions):
            from ._parallel.job import Job

            with Job(lazy) as job:
                job.stored().compute()

    def store_later(self, regions: Iterable[Region]) -> "Delayed":
        """Returns what stores the Dask arrays and then commits. It is the last call, and the block commits nothing."""
        from ._parallel.job import Job

        self._job = Job(_copy_all_but_dask_arrays(regions), self._commit)
        _deferred[self._real_path] = self
        return self._job.committed(self._discard)

    def _commit(self) -> None:
        with self._ending:
            if not self._end_writer.alive:
                raise OSError(f"The changes to {self._real_path} have been discarded")
            try:
                self._close_job()
                self.file.close()
            finally:
                self._end()

    def _discard(self) -> None:
        with self._ending:
            try:
                self._close_job()
            finally:
                self._end()
                self.file.close()

    def _close_job(self) -> None:
        if self._job is not None:
            self._job.close()

    def _end(self) -> None:
        self._end_writer()
        if _deferred.get(self._real_path) is self:
            del _deferred[self._real_path]


def _copy_all_but_dask_arrays(regions: Iterable[Region]) -> list[Region]:
    """Returns the regions that are left to store."""
    regions = list(regions)
    for region in regions:
        region.check()
    regions = [region for region in regions if 0 not in shape_of(region.source)]
    for region in regions:
        if not is_dask_array(region.source):
            region.copy()
    return [region for region in regions if is_dask_array(region.source)]
