"""Files."""

import os
from pathlib import Path

from . import _openings
from ._missing import refuse_others
from .h5g import GroupID

UNLIMITED = 2**64 - 1


class FileID(GroupID):
    """The `id` of a file, which is equal to that of its root group."""

    @property
    def name(self) -> bytes:
        """The name under which it was opened."""
        return os.fsencode(self._node.state.filename)

    def close(self) -> None:
        """Closes the file and its objects."""
        _openings.close_file(self._node)

    def get_filesize(self) -> int:
        """Its size in bytes, with the changes that are not flushed yet."""
        return self._node.file_facts()[2]

    def get_file_image(self) -> bytes:
        """Flushes it, and gives all its bytes."""
        with self._node:
            _openings.flush(self._node)
            origin = self._node.state.origin
            if isinstance(origin, tuple):
                raise NotImplementedError("arrayio gives no image of a file at a URL")
            if isinstance(origin, str):
                return Path(origin).read_bytes()
            origin.seek(0)
            return origin.read()


__getattr__ = refuse_others(__name__)
