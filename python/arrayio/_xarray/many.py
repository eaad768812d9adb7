"""The options of `open_mfdataset`, and whether the library can join the files or xarray has to combine them."""

import dataclasses
import glob
import importlib.util
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import xarray

from .. import _native
from .._origin import origin_of
from .combine import combined
from .engine import DECODING, ENGINES, Engine
from .file import Closer
from .join import CODING, Joiner
from .joined_values import Files

# The values of xarray's options for combining that the library's join fulfils.
_JOINABLE: dict[str, tuple[Any, ...]] = {
    "combine": ("by_coords", "nested"),
    "data_vars": (None, "minimal"),
    "coords": ("minimal",),
    "compat": ("no_conflicts", "equals", "broadcast_equals", "override"),
    "join": ("exact", "override"),
    "combine_attrs": ("override",),
    "errors": ("raise",),
    "preprocess": (None,),
    "parallel": (True, False),
}
_FILE_OPTIONS = ("storage_options", "locking", "fill_missing", "auto_complex", "lock", "autoclose")
_OPENING = (*DECODING, *_FILE_OPTIONS, "decode_cf", "group")


@dataclasses.dataclass
class Request:
    """What the extension is to join, and how."""

    dimension: str
    group: str
    unchecked: list[str]
    attributes: list[str]
    keeps_order: bool
    is_parallel: bool
    locking: bool
    fill_missing: bool


def open_many(paths: Any, dimension: Any, chunks: Any, options: dict[str, Any]) -> xarray.Dataset:
    if (engine := options.pop("engine", None)) not in ENGINES:
        raise ValueError(f"arrayio reads the files itself, as netcdf4 would, so engine cannot be {engine!r}")
    options |= options.pop("backend_kwargs", None) or {}
    if isinstance(options.get("drop_variables"), Iterator):
        options["drop_variables"] = list(options["drop_variables"])
    sources = _expanded(paths)
    if isinstance(dimension, list | tuple) and len(dimension) == 1 and isinstance(dimension[0], str | None):
        (dimension,) = dimension
    if options.get("combine", "nested") not in _JOINABLE["combine"]:
        raise ValueError(f"combine must be 'by_coords' or 'nested', not {options['combine']!r}")
    if options.get("combine") == "by_coords" and not isinstance(dimension, str | None):
        raise ValueError("concat_dim must be one name unless combine is 'nested'")
    is_joinable = all(name in (*_OPENING, "attrs_file") or _is_joinable(name, value) for name, value in options.items())
    if not (is_joinable and all(isinstance(source, str) for source in sources) and isinstance(dimension, str | None)):
        return combined(sources, dimension, chunks, options)
    with _open_one(sources[0], None, options) as first:
        if dimension is None and options.get("combine") != "nested":
            return _along_what_differs(sources, first, chunks, options)
        if dimension is not None and dimension in first.dims:
            return _joined(sources, first, dimension, chunks, options)
    return combined(sources, dimension, chunks, options)


def _is_joinable(name: str, value: Any) -> bool:
    return isinstance(value, str | bool | None) and value in _JOINABLE.get(name, ())


def _expanded(paths: Any) -> list[Any]:
    """A pattern stands for its files in the order of their names, unless a file has that very name."""
    is_one = isinstance(paths, str | bytes | os.PathLike) or hasattr(paths, "read") or not isinstance(paths, Iterable)
    sources: list[Any] = []
    for path in [paths] if is_one else paths:
        if isinstance(path, list | tuple):
            sources.append(_expanded(path))
        elif not isinstance(path, str | os.PathLike):
            sources.append(path)
        elif isinstance(origin_of(path), tuple):
            if "*" in str(path).partition("?")[0]:
                raise ValueError(f"{_native.redact(str(path))}: a URL cannot be a pattern, so give a list of them")
            sources.append(path)
        else:
            name = Path(os.fsdecode(path)).expanduser().absolute()
            found = [str(name)] if name.exists() else sorted(glob.glob(str(name), recursive=True))  # noqa: PTH207
            if not found:
                raise FileNotFoundError(f"no files to open: nothing matches {name}")
            sources += found
    if not sources:
        raise OSError("no files to open")
    return sources


def _open_one(source: str, chunks: Any, options: dict[str, Any]) -> xarray.Dataset:
    opening = {name: value for name, value in options.items() if name in _OPENING}
    return xarray.open_dataset(source, engine=Engine, chunks=chunks, **opening)


def _along_what_differs(
    sources: list[str], first: xarray.Dataset, chunks: Any, options: dict[str, Any]
) -> xarray.Dataset:
    """The first and the last file show whether the files are a series, or tiles, or of different variables."""
    with _open_one(sources[-1], None, options) as last:
        indexes = {str(name): index for name, index in first.indexes.items() if name in last.indexes}
        differing = [name for name, index in indexes.items() if not index.equals(last.indexes[name])]
        has_same_variables = first.data_vars.keys() == last.data_vars.keys()
    series = [name for name in indexes if name in first.encoding["unlimited_dims"] or first[name].dtype.kind in "MO"]
    differing = sorted(differing, key=lambda name: name not in series) or series[:1]
    if len(differing) == 1 and has_same_variables and first[differing[0]].dtype.kind not in "SU":
        return _joined(sources, first, differing[0], chunks, options)
    try:
        return combined(sources, None, chunks, options)
    except ValueError:
        # The library's refusal names the file that does not fit.
        if differing:
            _joined(sources, first, differing[0], chunks, options).close()
        raise


def _joined(
    sources: list[str], sample: xarray.Dataset, dimension: str, chunks: Any, options: dict[str, Any]
) -> xarray.Dataset:
    request = Request(
        dimension,
        group=options.get("group") or "/",
        unchecked=_unchecked(sample, dimension, options),
        attributes=list(CODING),
        keeps_order=options.get("combine") == "nested",
        is_parallel=options.get("parallel", True),
        locking=options.get("locking", True),
        fill_missing=options.get("fill_missing", False),
    )
    join = _native.join_netcdf([origin_of(source, options.get("storage_options")) for source in sources], request)
    if join is None:
        # xarray can transpose a variable, and widen text.
        return combined(sources, dimension, chunks, options)
    ordered = [sources[source] for source in join["sources"]]
    file_options = {name: value for name, value in options.items() if name in _FILE_OPTIONS}
    files = Files(ordered, request.group, file_options, _decoding(options))
    if chunks is None and importlib.util.find_spec("dask"):
        chunks = {}
    first = _open_one(ordered[0], chunks, options)
    for name in join["codings"].keys() & first.variables.keys():
        option = "coords" if name in first.coords else "data_vars"
        if dimension not in first.variables[name].dims and options.get(option) == "minimal":
            raise ValueError(f"{name} differs between the files, but {option}='minimal' keeps it from being joined")
    dataset = Joiner(join, files, first, dimension, chunks).dataset()
    dataset.set_close(Closer(files.close, first.close))
    if options.get("attrs_file") is not None:
        with _open_one(options["attrs_file"], None, options) as other:
            dataset.attrs = other.attrs
    return dataset


def _unchecked(sample: xarray.Dataset, dimension: str, options: dict[str, Any]) -> list[str]:
    """The variables that are dropped, or are taken from the first file whatever the others hold."""
    dropped = options.get("drop_variables")
    names = [dropped] if isinstance(dropped, str) else [] if dropped is None else list(dropped)
    for name, variable in sample.variables.items():
        if dimension not in variable.dims and options.get("join" if name in sample.indexes else "compat") == "override":
            names.append(str(name))
    return names


def _decoding(options: dict[str, Any]) -> dict[str, Any]:
    if options.get("decode_cf") is False:
        return dict.fromkeys(DECODING, False)
    return {name: options[name] for name in DECODING if options.get(name) is not None}
