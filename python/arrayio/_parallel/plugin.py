"""The part of `watch` that runs in the distributed scheduler."""

from typing import Any

from distributed import Scheduler, SchedulerPlugin

from .tasks import COMMIT_PREFIX


class CommitReporter(SchedulerPlugin):  # type: ignore[misc]
    """Tells when the scheduler gives up the last task of a job. The event's topic is the task's key."""

    name = "arrayio-commits"
    idempotent = True

    async def start(self, scheduler: Scheduler) -> None:
        """Dask calls this when the plugin is registered."""
        self._scheduler = scheduler

    def transition(self, key: Any, _start: str, finish: str, *_details: Any, **_named: Any) -> None:
        """Dask calls this whenever a task changes its state."""
        if finish in ("erred", "forgotten") and isinstance(key, str) and key.startswith(COMMIT_PREFIX):
            self._scheduler.log_event(key, finish)
