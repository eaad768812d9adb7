"""Turns the options that say where a file is and which format it has into what an opening needs."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from .. import _native
from .._origin import Origin, origin_of
from ._openings import Access

# The version of the superblock that each writes.
SUPERBLOCK_VERSIONS = {"earliest": 0, "v108": 2, "v110": 3, "v112": 3, "v114": 3, "v200": 3}
DRIVER_OPTIONS = {
    "sec2": (),
    "stdio": (),
    "fileobj": ("fileobj",),
    "core": ("backing_store", "block_size"),
    "ros3": ("aws_region", "secret_id", "secret_key", "session_token"),
}
_S3_SETTINGS = {
    "aws_region": "aws_region",
    "secret_id": "aws_access_key_id",
    "secret_key": "aws_secret_access_key",
    "session_token": "aws_session_token",
}
_LEAST_USER_BLOCK = 512


class DriverOptions(TypedDict, total=False):
    """The keywords of `File` that belong to one driver, for type checkers."""

    backing_store: bool
    block_size: int
    fileobj: Any
    aws_region: str | bytes
    secret_id: str | bytes
    secret_key: str | bytes
    session_token: str | bytes


def libver_bounds(libver: str | tuple[str, str] | None) -> tuple[str, str]:
    """The option `libver` as the oldest and the newest format."""
    low, high = ("earliest", "latest") if libver is None else (libver, "latest") if isinstance(libver, str) else libver
    low, high = (bound.replace("latest", "v200") for bound in (low, high))
    if SUPERBLOCK_VERSIONS[low] > SUPERBLOCK_VERSIONS[high] or high == "earliest":
        raise ValueError(f"Invalid bounds for libver: {libver}")
    return low, high


def user_block_size(size: Any) -> int:
    """Checks the option `userblock_size`."""
    if not isinstance(size, int) or (size and (size < _LEAST_USER_BLOCK or size.bit_count() > 1)):
        raise ValueError(f"User block size must be zero, or a power of two from {_LEAST_USER_BLOCK} on")
    return size


def place(
    name: Any,
    mode: str,
    driver: str | None,
    storage_options: Mapping[str, object] | None,
    options: Mapping[str, Any],
    access: Access,
) -> tuple[Origin, str, str]:
    """Where the file is, its `filename`, and its `driver`. A file in memory leaves its path in `access`."""
    if driver is not None and driver not in DRIVER_OPTIONS:
        raise ValueError(f"Unknown driver type {driver!r}: arrayio has {', '.join(DRIVER_OPTIONS)}")
    for option in options:
        if option not in DRIVER_OPTIONS[driver or "sec2"]:
            raise TypeError(f"{option!r} is an invalid keyword argument for this function")
    if driver == "ros3":
        name = os.fsdecode(name)
        settings = {_S3_SETTINGS[key]: os.fsdecode(value) for key, value in options.items() if value}
        storage_options = {**settings, **(storage_options or {})}
        if not any("key" in setting for setting in storage_options):
            storage_options = {"aws_skip_signature": "true", **storage_options}
    if (stream := options.get("fileobj")) is not None:
        if hasattr(name, "seek") and name is not stream:
            raise ValueError("Invalid value of 'fileobj' argument; must equal to file-like object if specified.")
        if not hasattr(stream, "seek"):
            raise TypeError(f"fileobj has to be a file-like object, not {type(stream)}")
        return stream, repr(name) if name is stream else os.fsdecode(name), "fileobj"
    origin = origin_of(name, storage_options)
    if isinstance(origin, tuple):
        if driver not in (None, "ros3"):
            raise ValueError("The driver for a URL is 'ros3'")
        return origin, _native.redact(origin[0]), "ros3"
    if not isinstance(origin, str):
        if driver not in (None, "fileobj"):
            raise ValueError("Driver must be 'fileobj' for file-like object if specified.")
        return origin, repr(origin), "fileobj"
    if driver in ("fileobj", "ros3"):
        raise ValueError(f"The driver {driver!r} does not take a path")
    if driver == "core" and mode != "r" and not options.get("backing_store", True):
        access.location = str(Path(origin).absolute())
        is_loaded = mode == "r+" or (mode == "a" and Path(origin).exists())
        return io.BytesIO(Path(origin).read_bytes() if is_loaded else b""), origin, driver
    return origin, origin, driver or "sec2"
