"""The Dask graph that stores some regions, and the services that its tasks call."""

import contextlib
import sys
import uuid
from collections.abc import Callable, Sequence
from typing import Any, Self

import dask.array
import numpy as np
from dask.base import get_scheduler
from dask.delayed import Delayed, delayed
from dask.layers import ArraySliceDep

from .._blocks import aligned
from .._region import Region
from .._values import BlockValues
from . import tasks
from .intake import Intake
from .sockets import SocketServer
from .watch import CommitTask, Watch


class Job:
    """Serves tasks until it is closed. `commit` is what the task from `committed` has the writer do."""

    def __init__(self, regions: Sequence[Region], commit: Callable[[], None] | None = None) -> None:
        self._regions = regions
        self._client = _distributed_client()
        intake = Intake([region.dataset for region in regions], commit)
        with contextlib.ExitStack() as services:
            server = SocketServer(intake)
            services.callback(server.close)
            relay_name = None
            if self._client is not None:
                from .relay import RelayServer

                relay = RelayServer(intake, self._client)
                services.callback(relay.close)
                relay_name = relay.name
            self._address = tasks.Address(server.address, relay_name)
            tasks.own_intakes[self._address] = intake
            services.callback(tasks.own_intakes.pop, self._address, None)
            services.callback(intake.close)
            self._services = services.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        """From now on no task changes the file."""
        self._services.close()

    def stored(self) -> Any:
        """A scalar Dask array that depends on all blocks. Dask optimises it as one, so shared tasks run once."""
        each = [self._stored(number, region).all() for number, region in enumerate(self._regions)]
        return dask.array.stack(each).all()

    def committed(self, abandon: Callable[[], None]) -> Delayed:
        """Stores all blocks, and commits. `abandon` is called if that fails, or the result is dropped uncomputed."""
        stored = [self.stored().to_delayed().item()] if self._regions else []
        watch = Watch(abandon, self._client)
        self._services.callback(watch.close)
        commit = delayed(CommitTask(self._address, watch.key), name="commit", pure=False)
        committed: Delayed = commit(*stored, dask_key_name=watch.key)
        return committed

    def _stored(self, number: int, region: Region) -> Any:
        source, dataset, _ = region
        values = BlockValues.of(source.dtype, dataset)
        chunk = dataset.chunks
        blocks = chunk and aligned(source.chunks, region.origin, dataset.shape, chunk, source.dtype.itemsize)
        if blocks and blocks != source.chunks:
            # Rechunking would silently cut a block that is larger than stated, or of a wider type than its neighbour.
            source = _map_blocks(values.converted, source, "check-hdf5", dataset.dtype)
            # Dask would choose its peer-to-peer method whenever there is a client, even one that is not in use.
            source = source.rechunk(blocks, method=None if self._client else "tasks")
        encoder = dataset._node.chunk_encoder()
        storer = tasks.BlockStorer(self._address, number, values, dataset.shape, chunk, region.origin, encoder)
        one_element = dict.fromkeys(range(source.ndim), 1)
        return _map_blocks(storer, source, "store-hdf5", np.dtype(bool), adjust_chunks=one_element)


def _map_blocks(function: Callable[..., Any], source: Any, label: str, dtype: np.dtype[Any], **options: Any) -> Any:
    """Calls `function` with each block and its index. Dask's own `map_blocks` lists the indices of all in advance."""
    axes = tuple(range(source.ndim))
    return dask.array.blockwise(
        function,
        axes,
        *(source, axes),
        *(ArraySliceDep(source.chunks), axes),
        name=f"{label}-{uuid.uuid4().hex}",
        align_arrays=False,
        meta=np.empty((0,) * source.ndim, dtype),
        **options,
    )


def _distributed_client() -> Any:
    """The client that Dask would compute with, if any."""
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if (module := sys.modules.get("distributed")) and isinstance(owner, module.Client) else None
