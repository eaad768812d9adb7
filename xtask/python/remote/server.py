"""An HTTP server on loopback that counts requests, and can delay them and fail some."""

import http.client
import itertools
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Beyond this, the answer is 400, which no client retries.
MAX_REQUESTS = 20_000
FAULTS = ["503", None, None, "hang up", None, None, "hang up in the body", None, None, None, None]


@dataclass
class Response:
    status: int
    headers: dict[str, str]
    body: bytes = b""


Origin = Callable[[BaseHTTPRequestHandler], Response]


def files_in(folder: Path) -> Origin:
    def respond(request: BaseHTTPRequestHandler) -> Response:
        path = folder / Path(request.path.partition("?")[0]).name
        if not path.is_file():
            return Response(404, {"Content-Length": "0"})
        status, size = 200, path.stat().st_size
        start, end, headers = 0, size, {"ETag": f'"{path.stat().st_mtime_ns}"', "Accept-Ranges": "bytes"}
        if wanted := request.headers["Range"]:
            first, last = wanted.removeprefix("bytes=").split("-")
            status, start, end = 206, int(first), min(int(last or size) + 1, size)
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        with path.open("rb") as file:
            file.seek(start)
            body = file.read(end - start) if request.command == "GET" else b""
        return Response(status, headers | {"Content-Length": str(end - start)}, body)

    return respond


def forwarded_to(port: int) -> Origin:
    def respond(request: BaseHTTPRequestHandler) -> Response:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request(request.command, request.path, headers=dict(request.headers))
            response = connection.getresponse()
            headers = {name: value for name, value in response.getheaders() if name != "Connection"}
            return Response(response.status, headers, response.read())

    return respond


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, origin: Origin, delay_s: float, is_flaky: bool) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin, self.delay_s = origin, delay_s
        self.faults = itertools.cycle(FAULTS if is_flaky else [None])
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The fault, if any, that each request met.
        self.requests: list[str | None] = []


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        fault = next(self.server.faults)
        self.server.requests.append(fault)
        time.sleep(self.server.delay_s)
        if len(self.server.requests) > MAX_REQUESTS:
            self.send_error(400)
        elif fault == "503":
            self.send_error(503)
        elif fault == "hang up":
            self.close_connection = True
        else:
            self.send(self.server.origin(self), is_whole=fault is None)

    do_HEAD = do_GET

    def send(self, response: Response, is_whole: bool) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body if is_whole else response.body[: len(response.body) // 3])
        self.close_connection |= not is_whole

    def handle(self) -> None:
        # A client may leave before what it fetched ahead has arrived.
        with suppress(ConnectionError, ssl.SSLEOFError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving(
    origin: Origin, delay_s: float = 0, is_flaky: bool = False, tls: ssl.SSLContext | None = None
) -> Iterator[Server]:
    with Server(origin, delay_s, is_flaky) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
