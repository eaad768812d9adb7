"""Stores Dask and NumPy arrays in one HDF5 file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import DTypeLike

from ._blocks import chunks_for
from ._origin import PathLike
from ._region import is_dask_array, shape_of
from ._transaction import Region, Transaction
from .h5 import Group, string_dtype
from .h5._convert import as_array
from .h5._storage import DatasetOptions

if TYPE_CHECKING:
    from dask.delayed import Delayed

# The options that need chunks, which a scalar cannot have.
_CHUNKED_ONLY = ("compression", "compression_opts", "shuffle", "fletcher32", "scaleoffset", "maxshape")


class _Options(DatasetOptions, total=False):
    dtype: DTypeLike | None


@overload
def to_hdf5(
    path: PathLike,
    arrays: Mapping[str, Any],
    mode: str = "w",
    *,
    compute: Literal[True] = True,
    **options: Unpack[_Options],
) -> None: ...
@overload
def to_hdf5(
    path: PathLike, arrays: Mapping[str, Any], mode: str = "w", *, compute: Literal[False], **options: Unpack[_Options]
) -> "Delayed": ...
def to_hdf5(
    path: PathLike, arrays: Mapping[str, Any], mode: str = "w", *, compute: bool = True, **options: Unpack[_Options]
) -> "Delayed | None":
    """Stores arrays as the datasets of one file, which shows all of them or none, whatever fails or is killed.

        arrayio.to_hdf5("run.h5", {"fields/u": u, "fields/v": v}, compression="gzip")

    Dask arrays are computed together on the current scheduler, and its workers compress and write the chunks. Anything
    else that NumPy takes or that can be sliced is stored by this process. Text becomes UTF-8 of variable length.
    Masked elements become the `fillvalue`, and are an error without one.

    `mode` is `w` to create or replace, `x` to create only, `a` to add to a file or create it, or `r+` to add only. In
    mode `w` the old file stays until the new one is whole, so the arrays may be read from it. A name that the file has
    already is an error. Adding needs a file that no other writer or locking reader has open, so to add what you
    compute from the same file, open that with `locking=False`.

    The options are `dtype` and those of `Group.create_dataset` but `external`, and hold for every array. Scalars have
    no chunks or filters. By default a Dask array gets chunks of at most 4 MiB that divide its blocks. Other chunks
    cost a rechunking, and `chunks=None` without filters makes it contiguous. Memory holds a few blocks for each thread,
    or as many as one chunk of the file overlaps.

    A worker writes its chunks itself if it sees the file at the same path. Otherwise, and for small blocks, it sends
    the compressed chunks to this process. Workers on other machines send them through the scheduler, so no open port is
    needed. Strings and contiguous datasets pass through this process whole. A worker that Dask has given up on can do
    no harm by writing late, since its range of the file is never used for anything else.

    With `compute=False`, the result is a `dask.delayed.Delayed` that stores the Dask arrays and commits. It can be
    computed only once, so give any `retries` to `client.compute`. This process keeps the file until the job has
    succeeded, failed or been cancelled, or the `Delayed` is dropped. Saving to the path again ends the earlier job.
    With a `Client`, the file is free a moment after an error arrives.

    If this process is killed in mode `w`, it leaves `.arrayio-NAME-*` beside the file. The next save to that path
    removes it, except on Windows, without file locks, or in a folder of more than 10,000 files. In mode `a` the file
    keeps the space that was written, and `arrayio convert` makes a copy without it.
    """
    if not isinstance(arrays, Mapping):
        raise TypeError(f"The arrays have to be a mapping such as {{'x': array}}, not {type(arrays).__name__}")
    if unknown := options.keys() - _Options.__optional_keys__:
        raise TypeError(f"to_hdf5() got an unexpected keyword argument {min(unknown)!r}")
    if None in arrays:
        raise TypeError("Each array needs a name, not None")
    if options.get("external"):
        raise ValueError("The option `external` is not supported, since raw files cannot be replaced as a whole")
    with Transaction(path, mode) as out:
        regions = []
        for name, array in arrays.items():
            try:
                regions.append(_create(out.file, name, _as_source(array), dict(options)))
            except Exception as error:
                error.add_note(f"This concerns the array {name!r}.")
                raise
        if not compute:
            return out.store_later(regions)
        out.store(regions)
    return None


def _as_source(array: Any) -> Any:
    """A Dask array, or something with a NumPy dtype that can be sliced."""
    if hasattr(array, "__dask_graph__") and array.__dask_graph__() is not None and not is_dask_array(array):
        # xarray's arrays wrap one of Dask's.
        if not is_dask_array(getattr(array, "data", None)):
            raise TypeError(f"Of Dask's collections only arrays can be stored, not a {type(array).__name__}")
        return array.data
    if np.ma.isMaskedArray(array):
        return array
    is_lazy = isinstance(getattr(array, "dtype", None), np.dtype) and hasattr(array, "__getitem__")
    return array if is_lazy and not isinstance(array, np.ndarray | np.generic) else as_array(array)


def _create(file: Group, name: str, source: Any, options: dict[str, Any]) -> Region:
    shape = shape_of(source)
    dtype = options.pop("dtype", None)
    if dtype is None:
        is_text = source.dtype.kind == "U" or (source.dtype.kind == "O" and not source.dtype.metadata)
        dtype = string_dtype() if is_text else source.dtype
    if not shape:
        options = {key: value for key, value in options.items() if key not in ("chunks", *_CHUNKED_ONLY)}
    elif 0 in shape and options.get("chunks") and options.get("maxshape") is None:
        # No chunk of the given shape would fit, and the dataset can never have one.
        options["chunks"] = True
    elif is_dask_array(source) and _leaves_chunks_open(options):
        options["chunks"] = chunks_for(source, np.dtype(dtype).itemsize)
    return Region(source, file.create_dataset(name, shape, dtype, **options))


def _leaves_chunks_open(options: Mapping[str, Any]) -> bool:
    """Whether the dataset is to have chunks, of no stated shape."""
    if "chunks" not in options:
        return options.get("dcpl") is None
    needs_chunks = any(options.get(key) is not None and options[key] is not False for key in _CHUNKED_ONLY)
    return options["chunks"] is True or (options["chunks"] is None and needs_chunks)
