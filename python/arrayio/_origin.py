"""Where a file is: at a path, at a URL, or in a file-like object."""

import io
import os
import re
import sys
from collections.abc import Mapping
from typing import IO, Any, TypeAlias

if sys.platform != "win32":
    import fcntl

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
FileArgument: TypeAlias = PathLike | IO[bytes]
# A path, a URL with its settings, or a file-like object.
Origin: TypeAlias = str | tuple[str, dict[str, str]] | IO[bytes]

# A single letter is a drive.
_URL = re.compile(r"[A-Za-z][A-Za-z0-9]+://")
# The names that s3fs, and boto3 in its `client_kwargs`, have for what the library calls otherwise.
_S3FS_NAMES = {
    "key": "aws_access_key_id",
    "secret": "aws_secret_access_key",
    "anon": "aws_skip_signature",
    "region_name": "aws_region",
    "requester_pays": "aws_request_payer",
}


def origin_of(file: Any, storage_options: Mapping[str, object] | None = None) -> Origin:
    """Tells the kinds of argument apart, for the extension."""
    if isinstance(file, str) and _URL.match(file):
        return file, _settings(storage_options or {})
    if storage_options:
        raise ValueError("storage_options are only for URLs")
    if isinstance(file, str):
        return file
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


def appends(stream: IO[bytes]) -> bool:
    """Whether whatever is written to it goes to its end."""
    mode = getattr(stream, "mode", None)
    if sys.platform == "win32" or not isinstance(getattr(stream, "raw", stream), io.FileIO):
        return isinstance(mode, str) and "a" in mode
    return bool(fcntl.fcntl(stream, fcntl.F_GETFL) & os.O_APPEND)


def _settings(options: Mapping[str, object]) -> dict[str, str]:
    """The library refuses the names that it does not know."""
    settings: dict[str, str] = {}
    for name, value in options.items():
        if name == "client_kwargs" and isinstance(value, Mapping):
            settings |= _settings(value)
        elif value is not None:
            settings[_S3FS_NAMES.get(name, name)] = str(value).lower() if isinstance(value, bool) else str(value)
    # As in s3fs, an endpoint that is given without TLS is meant so.
    if settings.get("endpoint_url", "").startswith("http://"):
        settings.setdefault("aws_allow_http", "true")
    return settings
