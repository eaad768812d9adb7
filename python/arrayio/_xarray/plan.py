"""What the extension is to make of a dataset, with the attributes and filters of xarray's engine netcdf4."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..h5 import string_dtype
from ..h5._storage import SZIP_METHODS, Filter
from .variables import BLOSC, BLOSC_COMPRESSORS, BZIP2, DEFLATE, SZIP, ZSTD

Attributes = list[tuple[str, NDArray[Any]]]

_DEFAULT_LEVEL = 4


@dataclasses.dataclass
class Definition:
    """A new variable."""

    dimensions: tuple[str, ...]
    dtype: np.dtype[Any]
    type_name: str | None = None
    fill: NDArray[Any] | None = None
    chunks: tuple[int, ...] | None = None
    is_chunked: bool = False
    shuffles: bool = False
    compressor: Filter | None = None
    has_checksum: bool = False


@dataclasses.dataclass
class VariablePlan:
    """A variable with its final shape, and the `values` that go into it from `offset` on."""

    name: str
    shape: tuple[int, ...]
    attributes: Attributes
    values: Any
    definition: Definition | None = None
    offset: tuple[int, ...] | None = None


@dataclasses.dataclass
class GroupPlan:
    """What is added to a group. A dimension without a length is unlimited."""

    path: str
    attributes: Attributes = dataclasses.field(default_factory=list)
    dimensions: list[tuple[str, int | None]] = dataclasses.field(default_factory=list)
    variables: list[VariablePlan] = dataclasses.field(default_factory=list)


def attribute(name: str, value: Any, is_classic_model: bool) -> tuple[str, NDArray[Any]]:
    """One text becomes characters if it is ASCII or bytes. Other text becomes netCDF's strings."""
    values = np.asarray(value)
    if values.ndim > 1:
        raise ValueError(f"the attribute {name} has {values.ndim} axes, but netCDF allows one")
    if values.dtype.kind in "iuf":
        return name, values.astype(values.dtype.newbyteorder("="))
    if values.dtype.kind not in "SU":
        raise TypeError(f"illegal data type for the attribute {name}: netCDF takes numbers and text, not {value!r}")
    texts = values.ravel().tolist() or [""]
    if len(texts) == 1 and (is_classic_model or values.dtype.kind == "S" or texts[0].isascii()):
        return name, np.array(texts[0].encode() if isinstance(texts[0], str) else texts[0])
    return name, np.array(texts, string_dtype())


def compressor(encoding: Mapping[str, Any], as_read: Mapping[str, Any]) -> Filter | None:
    """`encoding` has options of netCDF4's `createVariable`. A file gives those of SZIP and Blosc `as_read`."""
    name = encoding.get("compression")
    if name == "szip":
        szip = as_read["szip"] if isinstance(as_read.get("szip"), Mapping) else {}
        coding = encoding.get("szip_coding", szip.get("coding", "nn"))
        if coding not in SZIP_METHODS:
            raise ValueError(f"szip_coding must be 'nn' or 'ec', not {coding!r}")
        return SZIP, (SZIP_METHODS[coding], encoding.get("szip_pixels_per_block", szip.get("pixels_per_block", 8)))
    blosc = as_read["blosc"] if isinstance(as_read.get("blosc"), Mapping) else {}
    name = blosc.get("compressor", name) if name == "blosc" else name
    simple = {"zlib": DEFLATE, "zstd": ZSTD, "bzip2": BZIP2}
    if name and name not in (*simple, *BLOSC_COMPRESSORS):
        raise ValueError(
            f"compression cannot be {name!r}; there are {', '.join([*simple, 'szip', *BLOSC_COMPRESSORS])}"
        )
    level = int(encoding.get("complevel", _DEFAULT_LEVEL) or 0)
    if not name or not level:
        return None
    if name in simple:
        # Zstandard has negative levels.
        return simple[name], (level % 2**32,)
    shuffle = encoding.get("blosc_shuffle", blosc.get("shuffle", 1))
    # The filter works out the first four values itself.
    return BLOSC, (0, 0, 0, 0, level, shuffle, BLOSC_COMPRESSORS.index(name))
