"""The Dask graph that stores some regions, and the services that its tasks call."""

import contextlib
import functools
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
from . import tasks
from .intake import Intake
from .sockets import SocketServer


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

    def committed(self) -> Delayed:
        """Stores all blocks, and commits."""
        stored = [self.stored().to_delayed().item()] if self._regions else []
        commit = delayed(functools.partial(tasks.commit, self._address), name="commit", pure=False)
        committed: Delayed = commit(*stored, dask_key_name=f"commit-hdf5-{uuid.uuid4().hex}")
        return committed

    def _stored(self, number: int, region: Region) -> Any:
        source, dataset, _ = region
        chunk = dataset.chunks
        if chunk is not None:
            blocks = aligned(source.chunks, region.origin, dataset.shape, chunk, source.dtype.itemsize)
            # Dask would choose its peer-to-peer method whenever there is a client, even one that is not in use.
            source = source.rechunk(blocks, method=None if self._client else "tasks")
        encoder = dataset._node.chunk_encoder()
        storer = tasks.BlockStorer(
            self._address, number, source.dtype, dataset.dtype, dataset.shape, chunk, region.origin, encoder
        )
        axes = tuple(range(source.ndim))
        return dask.array.blockwise(
            storer,
            axes,
            *(source, axes),
            *(ArraySliceDep(source.chunks), axes),
            name=f"store-hdf5-{uuid.uuid4().hex}",
            adjust_chunks=dict.fromkeys(axes, 1),
            align_arrays=False,
            meta=np.empty((0,) * source.ndim, bool),
        )


def _distributed_client() -> Any:
    """The client that Dask would compute with, if any."""
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if (module := sys.modules.get("distributed")) and isinstance(owner, module.Client) else None
