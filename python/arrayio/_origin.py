"""Where a file is: at a path, at a URL, or in a file-like object."""

import os
import re
from collections.abc import Mapping
from typing import IO, Any, TypeAlias

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
FileArgument: TypeAlias = PathLike | IO[bytes]
# A path, a URL with its settings, or a file-like object.
Origin: TypeAlias = str | tuple[str, dict[str, str]] | IO[bytes]

# A single letter is a drive.
_URL = re.compile(r"[A-Za-z][A-Za-z0-9]+://")


def origin_of(file: Any, storage_options: Mapping[str, object] | None = None) -> Origin:
    """Tells the kinds of argument apart, for the extension."""
    if isinstance(file, str) and _URL.match(file):
        return file, {key: _setting(value) for key, value in (storage_options or {}).items()}
    if storage_options:
        raise ValueError("storage_options are only for URLs")
    if hasattr(file, "seek") or (
        not isinstance(file, os.PathLike) and (hasattr(file, "read") or hasattr(file, "write"))
    ):
        stream: IO[bytes] = file
        return stream
    return os.fsdecode(file)


def anchored(origin: Origin) -> Origin:
    """The same file, whatever the working directory becomes."""
    if isinstance(origin, str) and not os.path.isabs(origin):
        return os.path.join(os.getcwd(), origin)
    return origin


def _setting(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
