"""Calls from other machines. They pass through Dask's scheduler, since workers often cannot reach the client."""

import contextlib
import functools
import threading
import uuid

from distributed import Client, Lock, Queue, Variable, get_client

from .intake import Caller, Intake, JobEndedError

# A task that waits for a reply looks this often whether there still is a writer.
_POLL_SECONDS = 2
# Closing waits at most this long for a scheduler that does not answer.
_CLOSE_SECONDS = 5


@functools.lru_cache
def _lock_of(name: str) -> Lock:
    """Each such object starts a timer that never ends, so the tasks of a job share one."""
    return Lock(name)


class RelayLine:
    """A task's way to the `RelayServer` of that name."""

    def __init__(self, name: str) -> None:
        self._client = get_client()
        self._caller = uuid.uuid4().hex
        self._sign_of_life = _lock_of(name)
        self._check_writer()
        self._requests = Queue(name, self._client)

    def exchange(self, request: bytes) -> bytes:
        """Waits for the reply."""
        reply = Variable(f"arrayio-{uuid.uuid4().hex}", self._client)
        self._requests.put([self._caller, reply.name, request])
        while True:
            try:
                answer = bytes(reply.get(timeout=_POLL_SECONDS))
            except TimeoutError:
                self._check_writer()
            else:
                reply.delete()
                return answer

    def close(self) -> None:
        """Lets the scheduler drop the queue once nobody has it."""
        self._requests.close()

    def _check_writer(self) -> None:
        if not self._sign_of_life.locked():
            raise JobEndedError


class RelayServer:
    """Passes calls to an intake, one at a time, until it is closed."""

    def __init__(self, intake: Intake, client: Client) -> None:
        self.name = f"arrayio-{uuid.uuid4().hex}"
        self._intake = intake
        self._client = client
        # The scheduler takes a lock from a client that has died.
        self._sign_of_life = Lock(self.name, scheduler_rpc=client.scheduler, loop=client.loop)
        self._sign_of_life.acquire()
        self._requests = Queue(self.name, client)
        self._thread = threading.Thread(target=self._serve, name="arrayio-relay", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Ends once the calls that wait now are answered."""
        with self._unless_disconnected():
            self._requests.put(None)
        # The program may close its client next, which the thread still needs.
        if threading.current_thread() is not self._thread:
            self._thread.join(_CLOSE_SECONDS)

    def _serve(self) -> None:
        with self._unless_disconnected():
            try:
                while (message := self._requests.get()) is not None:
                    caller, reply, request = message
                    answer = self._intake.answer(Caller(caller, is_local=False), request)
                    Variable(reply, self._client).set(answer)
            finally:
                # Dask logs an error if a client that is closing releases a lock.
                if self._client.status == "running":
                    self._sign_of_life.release()
                    self._requests.close()
                    # Dask never stops the timer that renews a lock, and has none if locks do not expire.
                    if timer := getattr(self._sign_of_life, "refresh_callback", None):
                        self._client.loop.add_callback(timer.stop)

    @staticmethod
    def _unless_disconnected() -> contextlib.suppress:
        """A client that has lost its scheduler raises errors of many classes, and its computation reports the cause."""
        return contextlib.suppress(Exception)
