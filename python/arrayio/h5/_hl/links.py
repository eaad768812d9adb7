"""What a name in a group can stand for."""

import os

from ..._origin import PathLike


class HardLink:
    """An object of the same file."""


class SoftLink:
    """A path in the same file, which need not exist."""

    def __init__(self, path: object) -> None:
        self._path = path if isinstance(path, bytes) else str(path)

    @property
    def path(self) -> str | bytes:
        """The path that it stands for."""
        return self._path

    def __repr__(self) -> str:
        return f'<SoftLink to "{self._path!s}">'


class ExternalLink:
    """A path in another file, neither of which need exist."""

    def __init__(self, filename: PathLike, path: str | bytes) -> None:
        self._filename = os.fsdecode(filename)
        self._path = path

    @property
    def filename(self) -> str:
        """The other file."""
        return self._filename

    @property
    def path(self) -> str | bytes:
        """The path in that file."""
        return self._path

    def __repr__(self) -> str:
        return f'<ExternalLink to "{self._path!s}" in file "{self._filename}"'
