"""The writer's side of a job: hands out ranges of the file, and takes in what tasks have made."""

import pickle
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .._blocks import Shape
from .._native import EncodedChunks
from .._region import box
from ..h5 import Dataset

# A range whose worker has not reported within this time after the end of a job stays in the file, unused.
_GRACE_SECONDS = 2


class JobEndedError(OSError):
    """A task has found no writer."""

    def __init__(self, detail: str = "it is complete, has failed, or gave way to a later one for that file") -> None:
        super().__init__(detail)

    def __str__(self) -> str:
        return f"The job that was writing the file has ended: {self.args[0]}"


class Caller(NamedTuple):
    """One attempt of one task."""

    name: Hashable
    # Whether it runs on the writer's machine.
    is_local: bool


class Intake:
    """Tasks call it from many threads. One that runs twice replaces what it stored before."""

    def __init__(self, datasets: Sequence[Dataset], commit: Callable[[], None] | None) -> None:
        self._datasets = datasets
        self._commit = commit
        self._changed = threading.Condition()
        self._is_closed = False
        self._reservations: dict[Caller, bytes] = {}
        # The hosts on which the path does not lead to the writer's file.
        self._hosts_without_file: set[str] = set()

    def answer(self, caller: Caller, request: bytes) -> bytes:
        """Runs a pickled call of one of the methods below. The reply is a pickled pair of a result and an error."""
        try:
            method, *arguments = pickle.loads(request)
            return pickle.dumps((getattr(self, method)(caller, *arguments), None))
        except Exception as error:
            return pickle.dumps((None, error))

    def reserve(self, caller: Caller, size: int, host: str) -> bytes | None:
        """A range for the caller alone, or `None` if it is to send its bytes."""
        with self._changed:
            self._check_open()
            if host in self._hosts_without_file:
                return None
            if reservation := self._datasets[0]._node.reserve(size, caller.is_local):
                self._reservations[caller] = reservation
            return reservation

    def release(self, caller: Caller, host_without_file: str | None = None) -> None:
        """Frees any range of a caller that is sure not to write to it any more."""
        with self._changed:
            if host_without_file is not None:
                self._hosts_without_file.add(host_without_file)
            if reservation := self._reservations.pop(caller, None):
                self._changed.notify_all()
                self._datasets[0]._node.cancel_reservation(reservation)

    def adopt(self, caller: Caller, dataset: int, chunks: EncodedChunks) -> None:
        """Takes chunks that lie in the caller's range, or that carry their bytes if it has none."""
        with self._changed:
            self._check_open()
            self._datasets[dataset]._node.adopt(chunks)
            self._reservations.pop(caller, None)

    def write(self, _caller: Caller, dataset: int, origin: Shape, values: NDArray[Any]) -> None:
        """Takes values that only the writer can encode."""
        with self._changed:
            self._check_open()
            self._datasets[dataset][box(origin, values.shape)] = values

    def commit(self, _caller: Caller) -> None:
        """Follows all other tasks of a job that the client does not wait for."""
        with self._changed:
            self._check_open()
            self._is_closed = True
        if self._commit is not None:
            self._commit()

    def close(self) -> None:
        """Refuses all further work, and waits briefly for the workers that still have a range."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._reservations, _GRACE_SECONDS)
            self._reservations.clear()

    def _check_open(self) -> None:
        if self._is_closed:
            raise JobEndedError
