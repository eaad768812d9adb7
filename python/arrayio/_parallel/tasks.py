"""What the tasks of a job do, in whichever process they run."""

import contextlib
import dataclasses
import os
import pickle
import socket
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._blocks import Shape
from .._region import moved
from .._values import BlockValues
from .intake import Caller, Intake, JobEndedError
from .sockets import SocketAddress, SocketLine

# Fewer bytes travel to the writer: asking for a range takes longer, and one for another machine is padded to pages.
_MIN_PLACED_LOCALLY = 64 << 10
_MIN_PLACED_REMOTELY = 1 << 20

# The start of the key of a task that commits.
COMMIT_PREFIX = "commit-hdf5-"

# The jobs whose writers are in this process.
own_intakes: dict["Address", Intake] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=own_intakes.clear)


@dataclasses.dataclass(frozen=True)
class Address:
    """The ways to a job's writer."""

    socket: SocketAddress
    relay: str | None


class _Line(Protocol):
    def exchange(self, request: bytes) -> bytes: ...
    def close(self) -> None: ...


class _DirectWriter:
    """The writer in this process, to which bytes are passed without a copy."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake

    def call(self, method: str, *arguments: object) -> Any:
        return getattr(self._intake, method)(Caller(self, is_local=True), *arguments)

    def deliver(self, dataset: int, chunks: _native.EncodedChunks) -> None:
        self.call("adopt", dataset, chunks)


class _DistantWriter:
    """The writer in another process."""

    def __init__(self, line: _Line, min_placed: int) -> None:
        self._line = line
        self._min_placed = min_placed

    def call(self, method: str, *arguments: object) -> Any:
        result, error = pickle.loads(self._line.exchange(pickle.dumps((method, *arguments), pickle.HIGHEST_PROTOCOL)))
        if error is not None:
            raise error
        return result

    def deliver(self, dataset: int, chunks: _native.EncodedChunks) -> None:
        host = socket.gethostname()
        reservation = chunks.stored_len >= self._min_placed and self.call("reserve", chunks.stored_len, host)
        if not reservation:
            self.call("adopt", dataset, chunks)
            return
        try:
            placed = chunks.place(reservation)
            if placed is None:
                self.call("release", host)
            self.call("adopt", dataset, placed or chunks)
        except Exception:
            with contextlib.suppress(OSError):
                self.call("release")
            raise


@contextlib.contextmanager
def _writer_at(address: Address) -> Iterator[_DirectWriter | _DistantWriter]:
    if intake := own_intakes.get(address):
        yield _DirectWriter(intake)
        return
    line, min_placed = _connect(address)
    with contextlib.closing(line):
        yield _DistantWriter(line, min_placed)


def _connect(address: Address) -> tuple[_Line, int]:
    try:
        return SocketLine(address.socket), _MIN_PLACED_LOCALLY
    except OSError as error:
        if address.relay is None:
            raise JobEndedError(
                "it is complete, has failed, gave way to a later one for that file, or was set up on another machine "
                "before there was a distributed.Client"
            ) from error
    from .relay import RelayLine

    return RelayLine(address.relay), _MIN_PLACED_REMOTELY


@dataclasses.dataclass(frozen=True)
class BlockStorer:
    """Stores the blocks of one source."""

    address: Address
    # The dataset's number in the job.
    dataset: int
    values: BlockValues
    extent: Shape
    chunk: Shape | None
    offset: Shape
    # `None` if only the writer can encode.
    encoder: bytes | None

    def __call__(self, block: Any, part: tuple[slice, ...]) -> NDArray[np.bool_]:
        """`part` is the block's index in the source. The result is a block of one element."""
        values = self.values.converted(block, part)
        origin = moved(part, self.offset)
        if self.encoder is not None and self._is_whole_chunks(origin, values.shape):
            chunks = _native.encode_chunks(self.encoder, origin, np.ascontiguousarray(values))
            with _writer_at(self.address) as writer:
                writer.deliver(self.dataset, chunks)
        elif values.size:
            with _writer_at(self.address) as writer:
                writer.call("write", self.dataset, origin, values)
        return np.ones((1,) * len(part), bool)

    def _is_whole_chunks(self, origin: Shape, shape: Shape) -> bool:
        return all(
            start % chunk == 0 and (length % chunk == 0 or start + length == extent)
            for start, length, chunk, extent in zip(origin, shape, self.chunk or (), self.extent, strict=True)
        )


def commit(address: Address, *_stored: object) -> None:
    """The last task of a job that the client does not wait for."""
    with _writer_at(address) as writer:
        writer.call("commit")
