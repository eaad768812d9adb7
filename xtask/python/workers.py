"""Usage: workers FOLDER RUNS. Kills and stalls Dask's workers and client while `arrayio.to_hdf5` runs.

A job whose client survives has to succeed. After any other, h5py has to find the old file or the whole new one. It then
adds a dataset, which the workers that were given up must leave alone when they go on.
"""

import asyncio
import collections
import dataclasses
import logging
import multiprocessing
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any
from unittest import mock

import dask.array
import distributed
import h5py
import numpy as np
from numpy.typing import NDArray

import arrayio
from arrayio._parallel import intake, tasks

# Each block is large enough for a worker on another machine to write it itself.
BLOCK = (2, 300, 513)
BLOCKS = 6
WORDS = np.array([f"word {number}" for number in range(20)], object)
OLD = np.arange(100_000)
TIMEOUT_S = 200
# Processes start from one that has imported everything, which takes a tenth of the time.
PROCESSES = multiprocessing.get_context("forkserver")


@dataclasses.dataclass
class Plan:
    seed: int
    mode: str
    are_workers_local: bool
    # What happens once the client has reserved so many ranges.
    events: list[tuple[int, str]]

    @classmethod
    def draw(cls, seed: int) -> "Plan":
        draw = random.Random(seed)
        kinds = ["kill worker", *(kind for kind in ("kill worker", "stall worker") if draw.random() < 0.4)]
        events = sorted((draw.randint(1, BLOCKS), kind) for kind in kinds)
        if seed % 3 == 1:
            events.append((draw.randint(events[-1][0], BLOCKS + 1), "kill client"))
        return cls(seed, draw.choice("wa"), draw.random() < 0.6, events)


def noise(seed: int, block: int) -> NDArray[np.uint32]:
    return np.random.default_rng([seed, block]).integers(0, 2**32, BLOCK, np.uint32)


def work(scheduler: str, name: str, is_local: bool) -> None:
    """A worker that dawdles between getting a range and writing it, so that signals often arrive just then."""
    call = tasks._DistantWriter.call

    def slow_call(writer: Any, method: str, *arguments: object) -> Any:
        result = call(writer, method, *arguments)
        time.sleep(random.uniform(0, 0.05) if method == "reserve" else 0)
        return result

    async def serve() -> None:
        options: Any = {"host": "127.0.0.1", "dashboard": False, "local_directory": Path.cwd()}
        async with distributed.Worker(scheduler, nthreads=1, name=name, **options) as worker:
            await worker.finished()

    logging.disable()
    mock.patch.object(tasks._DistantWriter, "call", slow_call).start()
    if not is_local:
        mock.patch.object(tasks, "SocketLine", side_effect=ConnectionRefusedError).start()
    asyncio.run(serve())


def save(scheduler: str, path: Path, plan: Plan, progress: Any) -> None:
    """The client. `progress` counts its reservations, and passes all blocks when the commit is near."""
    reserve = intake.Intake.reserve
    close = intake.Intake.close

    def counting_reserve(*arguments: Any) -> bytes | None:
        progress.value = min(progress.value + 1, BLOCKS)
        return reserve(*arguments)

    def counting_close(own: intake.Intake) -> None:
        close(own)
        progress.value = BLOCKS + 1

    mock.patch.multiple(intake.Intake, reserve=counting_reserve, close=counting_close).start()
    blocks = [dask.array.from_delayed(dask.delayed(noise)(plan.seed, n), BLOCK, "u4") for n in range(BLOCKS)]
    arrays = {"noise": dask.array.concatenate(blocks), "words": dask.array.from_array(WORDS, 7)}
    with distributed.Client(scheduler):
        arrayio.to_hdf5(path, arrays, plan.mode)


def identify(path: Path, plan: Plan) -> str:
    """Fails unless the file is wholly `old` or `new`."""
    with h5py.File(path) as file:
        names = set(file) - {"later"}
        is_new = names != {"old"}
        assert not is_new or names == {"noise", "words"} | ({"old"} if plan.mode == "a" else set()), names
        assert all(np.array_equal(file[name], OLD) for name in names & {"old"})
        if is_new:
            assert np.array_equal(file["noise"], np.concatenate([noise(plan.seed, n) for n in range(BLOCKS)]))
            assert file["words"].asstr()[()].tolist() == WORDS.tolist()
    return "new" if is_new else "old"


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "the job hangs"
        time.sleep(0.001)


class Run:
    """One job, with processes of its own."""

    def __init__(self, cluster: Any, path: Path, plan: Plan) -> None:
        self.cluster = cluster
        self.path = path
        self.plan = plan
        self.started: list[BaseProcess] = []
        self.stalled: list[BaseProcess] = []

    def start(self, target: Callable[..., None], *arguments: object, name: str | None = None) -> BaseProcess:
        process = PROCESSES.Process(target=target, args=(self.cluster.scheduler_address, *arguments), name=name)
        process.start()
        self.started.append(process)
        return process

    def start_worker(self) -> BaseProcess:
        name = f"worker-{self.plan.seed}-{len(self.started)}"
        worker = self.start(work, name, self.plan.are_workers_local, name=name)
        wait_for(lambda: name in self.cluster.scheduler.aliases)
        return worker

    def stall(self, worker: BaseProcess) -> None:
        """Stops a worker, and has the scheduler give it up at once instead of after minutes."""
        assert worker.pid
        os.kill(worker.pid, signal.SIGSTOP)
        self.stalled.append(worker)
        scheduler = self.cluster.scheduler
        self.cluster.sync(scheduler.remove_worker, scheduler.aliases[worker.name], stimulus_id="stalled", close=False)

    def disturb_job(self) -> str:
        draw = random.Random(self.plan.seed)
        workers = [self.start_worker() for _ in range(3)]
        progress = PROCESSES.RawValue("i", 0)
        client = self.start(save, self.path, self.plan, progress)
        for count, event in self.plan.events:
            wait_for(lambda: progress.value >= count or not client.is_alive())  # noqa: B023
            time.sleep(draw.uniform(0, 0.02))
            if event == "kill client":
                client.kill()
                break
            victim = workers.pop(draw.randrange(len(workers)))
            if event == "stall worker":
                self.stall(victim)
            else:
                victim.kill()
            workers = workers or [self.start_worker()]
        wait_for(lambda: not client.is_alive())
        assert client.exitcode in (0, -signal.SIGKILL), "the job has failed"
        state = identify(self.path, self.plan)
        assert state == "new" or client.exitcode, "the job has succeeded without its result"
        return state

    def check(self) -> str:
        """Returns the state that the job has left."""
        with h5py.File(self.path, "w") as file:
            file["old"] = OLD
        try:
            state = self.disturb_job()
            later = np.arange(BLOCKS * np.prod(BLOCK), dtype="u4")
            with h5py.File(self.path, "r+") as file:
                file["later"] = later
            for worker in self.stalled:
                assert worker.pid
                os.kill(worker.pid, signal.SIGCONT)
                worker.join(0.5)
            with h5py.File(self.path) as file:
                assert np.array_equal(file["later"], later), "a late worker has overwritten other data"
            assert identify(self.path, self.plan) == state
            return state
        finally:
            for process in self.started:
                process.kill()
                process.join()


def main(folder: Path, runs: int) -> None:
    PROCESSES.set_forkserver_preload(["workers", "arrayio._parallel.job", "arrayio._parallel.relay"])
    os.chdir(folder)
    logging.disable()
    tally: collections.Counter[str] = collections.Counter()
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=no_dashboard) as cluster:
        for seed in range(runs):
            plan = Plan.draw(seed)
            try:
                tally[Run(cluster, folder / "out.h5", plan).check()] += 1
            except Exception as error:
                error.add_note(str(plan))
                raise
            tally.update(event for _, event in plan.events)
    print(
        f"workers: {runs} jobs with {tally['kill worker']} workers killed, {tally['stall worker']} stalled and "
        f"{tally['kill client']} clients killed left {tally['new']} whole new files and {tally['old']} old ones"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), int(sys.argv[2]))
