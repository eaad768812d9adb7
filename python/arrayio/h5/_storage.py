"""Checks the options of `create_dataset`, and turns them into what the extension takes."""

import dataclasses
import itertools
import math
import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from .. import _native
from . import h5z
from ._convert import as_array, convert
from .h5 import get_config
from .h5s import UNLIMITED

Shape = tuple[int, ...]
Filter = tuple[int, tuple[int, ...]]
# The part of a virtual dataset, and the file, name, shape and part of its source.
Mapping = tuple[_native.Part, bytes, bytes, Shape, _native.Part | None]
# The same from the low-level calls: the selection of a virtual dataset, and the file, name and selection of its source.
SpaceMapping = tuple[_native.Space, bytes, bytes, _native.Space]

DEFAULT_GZIP = 4
DEFAULT_SZIP = ("nn", 8)
SZIP_METHODS = {"ec": h5z.SZIP_EC_OPTION_MASK, "nn": h5z.SZIP_NN_OPTION_MASK}
FILL_TIMES = {"alloc": 0, "never": 1, "ifset": 2}
_GZIP_LEVELS = range(10)


class DatasetOptions(TypedDict, total=False):
    """The keywords of `create_dataset`, for type checkers."""

    chunks: bool | int | Sequence[int] | None
    maxshape: int | Sequence[int | None] | None
    compression: Any
    compression_opts: Any
    shuffle: bool | None
    fletcher32: bool | None
    scaleoffset: int | None
    allow_unknown_filter: bool
    fillvalue: Any
    fill_time: Literal["alloc", "never", "ifset"] | None
    track_times: bool | None
    track_order: bool | None
    external: Any
    dcpl: Any
    dapl: Any
    efile_prefix: None
    virtual_prefix: None
    rdcc_nbytes: int | None
    rdcc_nslots: int | None
    rdcc_w0: float | None


@dataclasses.dataclass(slots=True)
class Storage:
    """How a new dataset is stored."""

    maxshape: Shape | None = None
    chunks: Shape | None = None
    filters: list[Filter] = dataclasses.field(default_factory=list)
    fillvalue: NDArray[Any] | None = None
    external: list[tuple[bytes, int, int]] = dataclasses.field(default_factory=list)
    mappings: Sequence[Mapping | SpaceMapping] | None = None
    track_times: bool = False
    fill_time: int = FILL_TIMES["ifset"]
    is_compact: bool = False


def as_shape(shape: Any) -> Shape:
    """A shape from a number or a sequence of them."""
    return tuple(map(int, shape)) if isinstance(shape, Iterable) else (operator.index(shape),)


def as_maxshape(maxshape: Any) -> Shape:
    """A maximum shape from a number or a sequence of them, in which `None` is an axis without bound."""
    extents = maxshape if isinstance(maxshape, Iterable) else [maxshape]
    return tuple(UNLIMITED if extent is None else int(extent) for extent in extents)


def flag(name: str, value: object, default: bool = False) -> bool:
    """An option that is true, false or not given."""
    if value is None:
        return default
    if value not in (True, False):
        raise TypeError(f"{name} must be either True or False")
    return bool(value)


def tracks_order(value: object) -> bool:
    """The option `track_order`."""
    return flag("track_order", value, get_config().track_order)


def fill_element(value: Any, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """The option `fillvalue` as one element."""
    if value is None:
        return None
    is_number = dtype.base.kind in "iuf"
    array = np.asarray(value) if is_number or (dtype.names and not isinstance(value, tuple)) else as_array(value, dtype)
    if array.size != math.prod(dtype.shape) or (dtype.names and not array.dtype.names):
        raise ValueError(f"The fill value must be one element of {dtype}")
    return convert(array, dtype)


def storage_for(
    shape: Shape | None,
    dtype: np.dtype[Any],
    *,
    chunks: Any = None,
    maxshape: Any = None,
    compression: Any = None,
    compression_opts: Any = None,
    shuffle: bool | None = None,
    fletcher32: bool | None = None,
    scaleoffset: int | None = None,
    allow_unknown_filter: bool = False,
    fillvalue: Any = None,
    fill_time: str | None = None,
    track_times: bool | None = None,
    external: Any = None,
    rdcc_nbytes: int | None = None,
    rdcc_nslots: int | None = None,
    rdcc_w0: float | None = None,
    dapl: object = None,
    **others: Any,
) -> Storage:
    """The options for a dataset of `shape`, or `None` for a null dataspace. `rdcc_*` and `dapl` are hints."""
    for name, value in others.items():
        if name not in ("efile_prefix", "virtual_prefix"):
            raise TypeError(f"create_dataset() got an unexpected keyword argument {name!r}")
        if value is not None:
            raise NotImplementedError(f"arrayio does not support the option {name} of create_dataset")
    if fill_time not in (None, *FILL_TIMES):
        raise ValueError(
            f"fill_time must be one of the following choices: 'alloc', 'never' or 'ifset', but it is {fill_time}."
        )
    storage = Storage(fillvalue=fill_element(fillvalue, dtype), external=_external(external))
    storage.track_times = flag("track_times", track_times)
    storage.fill_time = FILL_TIMES[fill_time or "ifset"]
    if not shape:
        kind = "Empty" if shape is None else "Scalar"
        if chunks or compression or compression_opts or shuffle or fletcher32 or scaleoffset is not None:
            raise TypeError(f"{kind} datasets don't support chunk/filter options")
        if maxshape:
            raise TypeError(f"{kind} datasets cannot be extended")
        return storage
    if scaleoffset is not None:
        if fletcher32:
            raise ValueError("fletcher32 cannot be used with potentially lossy scale/offset filter")
        storage.filters.append(_scale_offset(scaleoffset, dtype))
    if shuffle:
        storage.filters.append((h5z.FILTER_SHUFFLE, ()))
    storage.filters += _compression(compression, compression_opts, allow_unknown_filter)
    if fletcher32:
        storage.filters.append((h5z.FILTER_FLETCHER32, ()))
    if maxshape is not None:
        storage.maxshape = as_maxshape(maxshape)
        if len(storage.maxshape) != len(shape):
            raise ValueError("'maxshape' must have same rank as dataset shape")
    needs_chunks = storage.filters or (storage.maxshape and not storage.external)
    if chunks is False and needs_chunks:
        raise ValueError("Chunked format required for given storage options")
    if chunks is True or (chunks is None and needs_chunks):
        storage.chunks = guess_chunk(shape, storage.maxshape, dtype.itemsize)
    elif chunks is not None:
        storage.chunks = _chunks(chunks, shape, storage.maxshape)
    return storage


def _chunks(given: Any, shape: Shape, maxshape: Shape | None) -> Shape:
    if given is False:
        raise TypeError("'chunks' argument must be None or a sequence object")
    chunks = as_shape(given)
    if len(chunks) != len(shape):
        raise ValueError("'chunks' must have same rank as dataset shape")
    if any(length > most for length, most in zip(chunks, maxshape or shape, strict=True)):
        raise ValueError(
            f"Chunk shape must not be greater than data shape in any dimension. {chunks} is not compatible with {shape}"
        )
    return chunks


def guess_chunk(shape: Shape, maxshape: object, typesize: int) -> Shape:
    """The chunks that h5py chooses, on which the speed of its users' reads depends. `maxshape` plays no part.

    The aim is 16 KiB for a dataset of 1 MiB, and twice as much for ten times the size, between 8 KiB and 1 MiB. The
    axes are halved in turn until a chunk is under one and a half times that. An empty axis counts as 1024 long.
    """
    kib = 1 << 10
    mib = 1 << 20
    chunk = [extent or 1024 for extent in shape]
    aim = max(16 * kib * 2 ** math.log10(math.prod(chunk) * max(typesize, 1) / mib), 8 * kib)
    for axis in itertools.cycle(range(len(chunk))):
        if math.prod(chunk) == 1 or math.prod(chunk) * typesize < min(1.5 * aim, mib):
            break
        chunk[axis] = (chunk[axis] + 1) // 2
    return tuple(chunk)


def _scale_offset(digits: int, dtype: np.dtype[Any]) -> Filter:
    if dtype.kind not in "iuf":
        raise TypeError("scale/offset filter only supported for integer and floating-point types")
    if digits < 0:
        raise ValueError("scale factor must be >= 0")
    if digits is True and dtype.kind == "f":
        raise ValueError("integer scaleoffset must be provided for floating point types")
    return h5z.FILTER_SCALEOFFSET, (0 if digits is True else int(digits),)


def _compression(method: Any, options: Any, allows_unknown: bool) -> list[Filter]:
    if hasattr(method, "filter_id"):
        options = method.filter_options
        method = method.filter_id
    elif method is True:
        method = "gzip"
    elif not isinstance(method, str) and method in _GZIP_LEVELS:
        if options is None:
            options = int(method)
            method = "gzip"
        elif not isinstance(options, tuple):
            raise TypeError("Conflict in compression options")
    if method is None:
        if options is not None:
            raise TypeError("Compression method must be specified")
        return []
    if method == "gzip":
        if options is not None and options not in _GZIP_LEVELS:
            raise ValueError(f"GZIP setting must be an integer from 0-9, not {options!r}")
        return [(h5z.FILTER_DEFLATE, (DEFAULT_GZIP if options is None else int(options),))]
    if method == "lzf":
        if options is not None:
            raise ValueError("LZF compression filter accepts no options")
        return [(h5z.FILTER_LZF, ())]
    if method == "szip":
        coding, block = DEFAULT_SZIP if options is None else options
        if coding not in SZIP_METHODS or block not in range(2, 33, 2):
            raise ValueError("SZIP options must be a 2-tuple ('ec'|'nn', even integer 0-32)")
        return [(h5z.FILTER_SZIP, (SZIP_METHODS[coding], block))]
    if not isinstance(method, int | np.integer):
        raise ValueError(f'Compression filter "{method}" is unavailable')
    if not h5z.filter_avail(int(method)) and not (allows_unknown and 0 < method <= h5z.FILTER_MAX):
        raise ValueError(f"Unknown compression filter number: {method}")
    return [(int(method), tuple(options or ()))]


def _external(files: Any) -> list[tuple[bytes, int, int]]:
    if isinstance(files, str | bytes | os.PathLike):
        files = [(files, 0, UNLIMITED)]
    entries = []
    for entry in files or ():
        if not isinstance(entry, tuple):
            raise TypeError("Each external entry must be a tuple of (name, offset, size)")
        name, offset, size = entry
        entries.append((os.fsencode(name), operator.index(offset), operator.index(size)))
    return entries
