"""Notices that a job which the client does not wait for will never commit, so that its file can be let go."""

import functools
import os
import threading
import uuid
import weakref
from collections.abc import Callable, Container
from typing import Any

from dask.callbacks import Callback

from . import tasks

# What to call for each job that is watched, by the key of its last task.
_abandoners: dict[str, Callable[[], None]] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandoners.clear)


class Watch:
    """Calls `abandon` once the task with `key` has failed, was cancelled, or can no longer be computed."""

    def __init__(self, abandon: Callable[[], None], client: Any) -> None:
        self.key = f"{tasks.COMMIT_PREFIX}{uuid.uuid4().hex}"
        self._client = client
        Callback(finish=_after_local_computation).register()
        if client is None:
            _abandoners[self.key] = abandon
            return
        from .plugin import CommitReporter

        # The news can arrive in the client's event loop, which closing the job needs.
        _abandoners[self.key] = lambda: threading.Thread(target=abandon, name="arrayio-abandon").start()
        client.register_plugin(CommitReporter())
        client.subscribe_topic(self.key, lambda _event: _abandon(self.key))

    def close(self) -> None:
        """The job has ended."""
        _abandoners.pop(self.key, None)
        if self._client is not None and self._client.status == "running":
            self._client.unsubscribe_topic(self.key)


class CommitTask:
    """The function of a job's last task. Only graphs refer to it, so the job is abandoned when they have all gone."""

    def __init__(self, address: tasks.Address, key: str) -> None:
        self._address = address
        self._when_dropped = weakref.finalize(self, _abandon, key)
        self._when_dropped.atexit = False

    def __call__(self, *_stored: object) -> None:
        tasks.commit(self._address)

    def __reduce__(self) -> tuple[Any, ...]:
        # The copy can outlive this object, on a scheduler for instance.
        self._when_dropped.detach()
        return functools.partial, (tasks.commit, self._address)


def _after_local_computation(graph: Container[object], _state: object, has_failed: bool) -> None:
    if has_failed:
        for key in list(_abandoners):
            if key in graph:
                _abandon(key)


def _abandon(key: str) -> None:
    if abandon := _abandoners.pop(key, None):
        abandon()
