"""`xarray.open_dataset(path, engine="arrayio")`. xarray loads this module itself, and does the CF decoding."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.backends import AbstractDataStore, BackendArray, BackendEntrypoint, StoreBackendEntrypoint
from xarray.core import indexing

from . import _native
from ._origin import Origin, anchored, origin_of

_DEFLATE, _SHUFFLE, _FLETCHER32 = 1, 2, 3


class _File:
    """An open file, which opens again after pickling or closing, as xarray expects."""

    def __init__(self, origin: Origin, locking: bool, fill_missing: bool) -> None:
        self.origin = origin
        self._options = locking, fill_missing
        self._root: _native.NetcdfGroup | None = None

    def root(self) -> _native.NetcdfGroup:
        root = self._root = self._root or _native.NetcdfGroup(self.origin, *self._options)
        return root

    def close(self) -> None:
        self._root = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _File, (self.origin, *self._options)


class _Closer:
    """Closes a dataset's file. Once the values are loaded nothing else leads there, so its pickle has no keys."""

    def __init__(self, file: _File | None = None) -> None:
        self._file = file

    def __call__(self) -> None:
        if self._file:
            self._file.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Closer, ()


class _Values(BackendArray):
    def __init__(self, file: _File, variable: _native.NetcdfVariable) -> None:
        self._file = file
        self._path = variable.path
        self.shape = variable.shape
        stored = variable.dtype
        marks: Mapping[str, Any] = stored.metadata or {}
        if stored.hasobject and stored.names:
            self.dtype = stored
        elif stored.kind == "O":
            element = str if marks.get("vlen") in (str, bytes) else marks.get("vlen")
            self.dtype = np.dtype(object, metadata={"element_type": element})
        else:
            self.dtype = _as_in_netcdf4(stored)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER_1VECTOR, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        return self._file.root().variable(self._path).read(key, self.dtype)


def _as_in_netcdf4(stored: np.dtype[Any]) -> np.dtype[Any]:
    """In the machine's byte order, with members aligned as in C, and without h5py's marks."""
    if stored.names:
        return np.dtype([(name, _as_in_netcdf4(stored[name])) for name in stored.names], align=True)
    if stored.subdtype:
        return np.dtype((_as_in_netcdf4(stored.base), stored.shape))
    return np.dtype(stored.str).newbyteorder("=") if stored.kind in "iufS" else stored


class _Store(AbstractDataStore):
    def __init__(self, file: _File, path: str) -> None:
        self._file = file
        self._path = path

    def _group(self) -> _native.NetcdfGroup:
        return self._file.root().group(self._path)

    def get_attrs(self) -> dict[str, Any]:
        return _attributes(self._group().attributes())

    def get_encoding(self) -> dict[str, Any]:
        return {"unlimited_dims": set(self._group().unlimited_dimensions())}

    def get_variables(self) -> dict[str, xarray.Variable]:
        return {variable.name: self._variable(variable) for variable in self._group().variables()}

    def _variable(self, variable: _native.NetcdfVariable) -> xarray.Variable:
        values = _Values(self._file, variable)
        attributes = _attributes(variable.attributes())
        if values.dtype.kind == "S" and "_FillValue" in attributes:
            attributes["_FillValue"] = np.bytes_(attributes["_FillValue"].encode())
        filters = dict(variable.filters())
        is_text = values.dtype.metadata == {"element_type": str}
        encoding: dict[str, Any] = {
            "dtype": str if is_text else values.dtype,
            "zlib": _DEFLATE in filters,
            "complevel": next(iter(filters.get(_DEFLATE, [])), 0),
            "shuffle": _SHUFFLE in filters,
            "fletcher32": _FLETCHER32 in filters,
            "contiguous": variable.chunks is None,
            "chunksizes": variable.chunks,
            "original_shape": variable.shape,
        }
        if variable.chunks:
            encoding["preferred_chunks"] = dict(zip(variable.dimensions, variable.chunks, strict=True))
        if "least_significant_digit" in attributes:
            encoding["least_significant_digit"] = attributes.pop("least_significant_digit")
        return xarray.Variable(variable.dimensions, indexing.LazilyIndexedArray(values), attributes, encoding)

    def close(self) -> None:
        self._file.close()


def _attributes(stored: Iterable[tuple[str, NDArray[Any]]]) -> dict[str, Any]:
    return {name: _attribute(values.ravel()) for name, values in stored}


def _attribute(values: NDArray[Any]) -> Any:
    """As netCDF4 gives it: text as `str`, and one value without its array."""
    if values.dtype.kind == "S" and (values.itemsize == 1 or values.size <= 1):
        return b"".join(values).decode(errors="replace").replace("\0", "")
    if values.dtype.kind in "SO":
        items = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in values]
        return items[0] if len(items) == 1 else items
    values = values.astype(values.dtype.newbyteorder("="))
    return values[0] if values.size == 1 else values


def _groups_from(group: _native.NetcdfGroup) -> Iterator[str]:
    yield group.path
    for member in group.groups():
        yield from _groups_from(member)


class Engine(BackendEntrypoint):
    """Opens netCDF-4 files lazily and without a lock, from paths, URLs and file-like objects.

    It claims no file by its name or content, so xarray uses it only where `engine="arrayio"` says so.
    `locking=False` reads a file that libhdf5 is writing, and `fill_missing=True` gives fill values for a missing source
    of a virtual dataset. Without them, both are errors.
    """

    description = "Opens netCDF-4 files with arrayio, from paths and URLs"
    supports_groups = True

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        mask_and_scale: Any = True,
        decode_times: Any = True,
        concat_characters: Any = True,
        decode_coords: Any = True,
        drop_variables: str | Iterable[str] | None = None,
        use_cftime: Any = None,
        decode_timedelta: Any = None,
        group: str | None = None,
        storage_options: Mapping[str, object] | None = None,
        locking: bool = True,
        fill_missing: bool = False,
    ) -> xarray.Dataset:
        return _open(
            _File(anchored(origin_of(filename_or_obj, storage_options)), locking, fill_missing),
            group or "/",
            mask_and_scale=mask_and_scale,
            decode_times=decode_times,
            concat_characters=concat_characters,
            decode_coords=decode_coords,
            drop_variables=drop_variables,
            use_cftime=use_cftime,
            decode_timedelta=decode_timedelta,
        )

    def open_groups_as_dict(
        self,
        filename_or_obj: Any,
        *,
        group: str | None = None,
        storage_options: Mapping[str, object] | None = None,
        locking: bool = True,
        fill_missing: bool = False,
        **decoding: Any,
    ) -> dict[str, xarray.Dataset]:
        file = _File(anchored(origin_of(filename_or_obj, storage_options)), locking, fill_missing)
        top = file.root().group(group or "/")
        start = top.path.rstrip("/")
        return {path.removeprefix(start) or "/": _open(file, path, **decoding) for path in _groups_from(top)}

    def open_datatree(self, filename_or_obj: Any, **options: Any) -> xarray.DataTree:
        groups = self.open_groups_as_dict(filename_or_obj, **options)
        tree = xarray.DataTree.from_dict(groups)
        tree.set_close(groups["/"]._close)
        return tree


def _open(file: _File, group: str, **decoding: Any) -> xarray.Dataset:
    dataset = StoreBackendEntrypoint().open_dataset(_Store(file, group), **decoding)
    dataset.set_close(_Closer(file))
    # xarray would put the whole URL here, with any signature in it.
    if isinstance(file.origin, tuple):
        dataset.encoding["source"] = _native.redact(file.origin[0])
    return dataset
