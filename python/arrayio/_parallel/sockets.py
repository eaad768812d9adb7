"""Calls from other processes on the writer's machine. Each attempt of a task has a connection of its own."""

import contextlib
import dataclasses
import multiprocessing
import secrets
import sys
import threading
from multiprocessing.connection import Client, Connection, Listener, answer_challenge, deliver_challenge

from .intake import Caller, Intake, JobEndedError

# A request can carry a whole block, so only this many are read at a time.
_MAX_REQUESTS = 4
_BACKLOG = 1024


@dataclasses.dataclass(frozen=True)
class SocketAddress:
    """Where a `SocketServer` listens, which is never on the network, and the secret that callers must know."""

    name: str
    key: bytes = dataclasses.field(repr=False)


class SocketLine:
    """A task's connection. Making one fails with an `OSError` on another machine, or once the server has ended."""

    def __init__(self, address: SocketAddress) -> None:
        try:
            self._connection = Client(address.name, authkey=address.key)
        except (EOFError, ValueError) as error:
            # The server has hung up, or its address is of a kind that this system does not have.
            raise ConnectionError(error) from error

    def exchange(self, request: bytes) -> bytes:
        """Waits for the reply."""
        try:
            self._connection.send_bytes(request)
            return self._connection.recv_bytes()
        except (EOFError, OSError) as error:
            raise JobEndedError("its process has gone") from error

    def close(self) -> None:
        """Tells the writer that this task writes no more."""
        self._connection.close()


class SocketServer:
    """Passes calls to an intake until it is closed."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._turns = threading.Semaphore(_MAX_REQUESTS)
        self._is_closed = False
        # A name in Linux's abstract namespace leaves no file behind after a kill, and does not depend on TMPDIR.
        name = f"\0arrayio-{secrets.token_hex(16)}" if sys.platform == "linux" else None
        self._listener = Listener(name, backlog=_BACKLOG)
        found = self._listener.address
        self.address = SocketAddress(name or str(found), secrets.token_bytes(32))
        threading.Thread(target=self._accept_all, name="arrayio-listener", daemon=True).start()

    def close(self) -> None:
        """Takes no more connections."""
        self._is_closed = True
        # Only a connection wakes the thread that waits for one.
        with contextlib.suppress(OSError):
            Client(self.address.name).close()

    def _accept_all(self) -> None:
        with self._listener:
            while not self._is_closed:
                connection = self._listener.accept()
                threading.Thread(target=self._serve, args=[connection], name="arrayio-intake", daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        caller = Caller(object(), is_local=True)
        with connection, contextlib.suppress(multiprocessing.AuthenticationError):
            try:
                # The listener would do this in its own thread, where one stalled worker would hold up all others.
                deliver_challenge(connection, self.address.key)
                answer_challenge(connection, self.address.key)
                while connection.poll(None):
                    with self._turns:
                        reply = self._intake.answer(caller, connection.recv_bytes())
                    connection.send_bytes(reply)
            except (EOFError, ConnectionError):
                # The system hangs up only for a task that has ended, or a process that has.
                with contextlib.suppress(OSError):
                    self._intake.release(caller)
            except OSError:
                # A worker was killed while it sent its bytes, and so had no range.
                return
