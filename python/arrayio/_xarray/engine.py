"""`xarray.open_dataset(path, engine="arrayio")`. xarray loads this module itself, and does the CF decoding."""

import posixpath
from collections.abc import Iterator
from typing import Any

import xarray
from xarray.backends import AbstractDataStore, BackendEntrypoint, StoreBackendEntrypoint

from .. import _native
from .file import Closer, File
from .variables import to_attributes, to_variable

# The options that go to xarray's decoding. All others but `group` are those of `File`.
DECODING = (
    "mask_and_scale",
    "decode_times",
    "concat_characters",
    "decode_coords",
    "drop_variables",
    "use_cftime",
    "decode_timedelta",
)
# What the option `engine` of `open_mfdataset` and `to_netcdf` may be. They give the results of the engine netcdf4.
ENGINES = (None, "arrayio", "netcdf4")


class _Store(AbstractDataStore):
    def __init__(self, file: File, path: str) -> None:
        self._file = file
        self._path = path

    def get_attrs(self) -> dict[str, Any]:
        with self._file.root() as root:
            return to_attributes(root.group(self._path).attributes())

    def get_encoding(self) -> dict[str, Any]:
        with self._file.root() as root:
            dimensions = root.group(self._path).dimensions()
        return {"unlimited_dims": {name for name, _, is_unlimited in dimensions if is_unlimited}}

    def get_variables(self) -> dict[str, xarray.Variable]:
        with self._file.root() as root:
            return {variable.name: to_variable(self._file, variable) for variable in root.group(self._path).variables()}

    def close(self) -> None:
        self._file.close()


class Engine(BackendEntrypoint):
    """Opens netCDF-4 files lazily and without a lock, from paths, URLs, bytes and file-like objects.

    It claims no file by its name or content, so xarray uses it only where `engine="arrayio"` says so. It takes the
    options of the engine netcdf4, and `storage_options` for URLs. `locking=False` reads a file that libhdf5 is writing,
    and `fill_missing=True` gives fill values for a missing source of a virtual dataset. Without them, both are errors.

    Values, attributes and encodings are those of the engine netcdf4, so a dataset that is saved again keeps its types
    and compressors. `chunks={}` follows the file's chunks. At most xarray's `file_cache_maxsize` local files are open
    at once, however many datasets are.
    """

    description = "Opens netCDF-4 files with arrayio, from paths and URLs"
    supports_groups = True
    open_dataset_parameters = ("filename_or_obj", "group", *DECODING)

    def open_dataset(self, filename_or_obj: Any, *, group: str | None = None, **options: Any) -> xarray.Dataset:
        decoding = _take_decoding(options)
        return _open(File(filename_or_obj, **options), group or "/", decoding)

    def open_groups_as_dict(
        self, filename_or_obj: Any, *, group: str | None = None, **options: Any
    ) -> dict[str, xarray.Dataset]:
        """The keys are whole paths, or with `group` relative to that, which is `.` itself."""
        decoding = _take_decoding(options)
        file = File(filename_or_obj, **options)
        with file.root() as root:
            paths = list(_groups_from(root.group(group or "/")))
        return {posixpath.relpath(path, paths[0]) if group else path: _open(file, path, decoding) for path in paths}

    def open_datatree(self, filename_or_obj: Any, **options: Any) -> xarray.DataTree:
        groups = self.open_groups_as_dict(filename_or_obj, **options)
        tree = xarray.DataTree.from_dict(groups)
        tree.set_close(next(iter(groups.values()))._close)
        return tree


def _take_decoding(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in DECODING if name in options}


def _groups_from(group: _native.NetcdfGroup) -> Iterator[str]:
    yield group.path
    for member in group.groups():
        yield from _groups_from(member)


def _open(file: File, group: str, decoding: dict[str, Any]) -> xarray.Dataset:
    dataset = StoreBackendEntrypoint().open_dataset(_Store(file, group), **decoding)
    dataset.set_close(Closer(file.close))
    # xarray would put the whole URL here, with any signature in it.
    if file.is_remote:
        dataset.encoding["source"] = file.source
    return dataset
