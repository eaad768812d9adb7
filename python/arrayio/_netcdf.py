"""The calls for xarray's datasets. They import xarray only when they are used."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import xarray


def open_mfdataset(paths: Any, *, concat_dim: Any = None, chunks: Any = None, **options: Any) -> "xarray.Dataset":
    """Opens many netCDF-4 files as one lazy dataset, as `xarray.open_mfdataset` does.

    `paths` is a pattern, or a list of paths, patterns and URLs. The files are joined along `concat_dim`, or else along
    the coordinate in which they differ. They are put in the order of that coordinate and must not overlap, unless
    `combine="nested"` keeps the order given. Each file is decoded by its own epoch and packing. Where those
    differ, or the valid ranges do, the result lacks `valid_range`, `valid_min` and `valid_max`, since the first file's
    would mask good values once it is saved.

    The other options are xarray's, with `storage_options` for URLs. These defaults differ:

    - `data_vars=None`: a variable without the dimension does not get it, unless it is a scalar that differs.
    - `join="exact"`: other coordinates must be the same in all files.
    - `parallel=True`, which uses threads and no Dask.

    `compat="override"` takes the first file's variables without comparing them, and `join="override"` its coordinates.
    Only `join="outer"` fills gaps with NaN. `locking` and `fill_missing` are as for the engine arrayio.
    `engine` may be `"arrayio"` or `"netcdf4"`, which mean the same here.

    xarray itself combines the files, at its own speed, for `preprocess`, file-like objects, several or new dimensions,
    files with different variables or orders of axes, and other values of `data_vars`, `coords`, `compat`, `join`,
    `combine_attrs` and `errors`.

    Either way, files that do not fit together are a `ValueError` that names the file and the cause: other coordinates
    or units, a missing variable, or overlapping times. `preprocess` can mend these first.
    """
    from ._xarray.many import open_many

    return open_many(paths, concat_dim, chunks, options)


def to_netcdf(
    dataset: "xarray.Dataset | xarray.DataArray | xarray.DataTree",
    path: str | os.PathLike[str],
    mode: Literal["w", "w-", "x", "a"] | None = None,
    *,
    format: Literal["NETCDF4", "NETCDF4_CLASSIC"] | None = None,
    group: str | None = None,
    engine: Literal["arrayio", "netcdf4"] | None = None,
    encoding: Mapping[Any, Mapping[Any, Any]] | None = None,
    unlimited_dims: Iterable[Hashable] | Mapping[str, Iterable[Hashable]] | None = None,
    append_dim: str | None = None,
    compute: bool = True,
    auto_complex: bool = False,
    write_inherited_coords: bool = False,
) -> Any:
    """Saves as xarray's `to_netcdf` does with the engine netcdf4, on any of Dask's schedulers.

    The change appears whole or not at all, so `path` may be the file that `dataset` is lazily read from. Mode `w`
    replaces the file, `w-` and `x` refuse to, and `a` adds variables to it and overwrites those that it has. In
    mode `a`, the engine netcdf4 must not have the file open, and a variable is refused if its coordinates would
    replace those of the file's other variables.

    Dask's workers compress and write the chunks. Large lazy variables are read in parts, with or without Dask. Only
    strings, and text for a variable that the file has, are loaded whole.

    `append_dim` adds the values after the file's own, along a dimension that is unlimited there. The dataset must have
    all variables that have this dimension. Its other variables must be new, or equal to the file's.

    A variable that the file has keeps its type, units, calendar, packing and fill value. A value that an encoding
    cannot hold is a `ValueError`, such as one that packs to the fill value or beyond the type's range. So is one that
    a valid range would newly mask: that of the file, or one that was meant for packed numbers.

    The other arguments are xarray's, and the engines `"arrayio"` and `"netcdf4"` mean the same. In `encoding`,
    `significant_digits` is refused, and scalars and strings are not compressed.

    With `compute=False` it returns a `Delayed`, and the file changes when that is computed.
    """
    from ._xarray.save import save

    return save(
        dataset,
        path,
        mode,
        format=format,
        group=group,
        engine=engine,
        encoding=encoding,
        unlimited_dims=unlimited_dims,
        append_dim=append_dim,
        compute=compute,
        auto_complex=auto_complex,
        write_inherited_coords=write_inherited_coords,
    )
