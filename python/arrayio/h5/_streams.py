"""Lets the writer read back what it has written to a file that was opened with `open(path, "wb")`."""

import io
import tempfile
import weakref
from typing import IO, Any


def readable(stream: IO[bytes]) -> Any:
    """The stream itself if it can be read, and otherwise a `_Mirrored` one. It has to be empty then."""
    return _Mirrored(stream) if isinstance(stream, io.IOBase) and not stream.readable() else stream


class _Mirrored:
    """Writes both to the stream and to a temporary file, and reads from that."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        # A file that the program leaves open is finished after the exit handlers, and needs the copy until then.
        weakref.finalize(self, self._copy.close).atexit = False
        self.seek = self._copy.seek
        self.tell = self._copy.tell
        self.read = self._copy.read

    def write(self, data: bytes) -> int:
        self._stream.seek(self._copy.tell())
        return self._copy.write(data[: self._stream.write(data)])

    def truncate(self, size: int) -> int:
        self._stream.truncate(size)
        return self._copy.truncate(size)

    def flush(self) -> None:
        self._stream.flush()
