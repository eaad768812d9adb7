"""The spelling of values that all formats share."""

import math
import zlib
from typing import Any

from numpy.typing import NDArray

Entry = dict[str, Any]


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def real(value: float) -> float | str:
    """The exact value as a double, or its name where JSON has no number for it."""
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def checksum(numbers: NDArray[Any]) -> int:
    """The CRC-32 of plain numbers, little-endian and in C order."""
    return zlib.crc32(numbers.astype(numbers.dtype.newbyteorder("<")).tobytes())
