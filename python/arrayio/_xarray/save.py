"""`to_netcdf`: xarray encodes, the library makes the variables, and a transaction stores their values."""

import contextlib
import copy
import os
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import xarray
from xarray.backends import api, writers

from .._origin import origin_of
from .._transaction import Region, Transaction
from .contents import FORMATS, Contents, contents_of
from .engine import ENGINES
from .file import File
from .plan import GroupPlan
from .store import Store


class _Group(NamedTuple):
    path: str
    dataset: xarray.Dataset
    encoding: Any
    unlimited_dims: list[Any]
    # Whether those are from the call, and not from the dataset's encoding.
    states_unlimited_dims: bool


def save(
    data: Any,
    path: str | os.PathLike[str],
    mode: str | None,
    *,
    format: str | None,
    group: str | None,
    engine: str | None,
    encoding: Any,
    unlimited_dims: Any,
    append_dim: str | None,
    compute: bool,
    auto_complex: bool,
    write_inherited_coords: bool,
) -> Any:
    if engine not in ENGINES:
        raise ValueError(f"arrayio writes the file itself, as netcdf4 would, so engine cannot be {engine!r}")
    if mode not in ((None, "w", "w-", "x", "a") if append_dim is None else (None, "a")):
        raise ValueError(f"mode cannot be {mode!r}" + ("" if append_dim is None else " with append_dim"))
    if format is not None and (format := format.upper()) not in FORMATS:
        raise ValueError(f"format must be {' or '.join(FORMATS)}, not {format!r}")
    groups = list(_groups_of(data, group or "/", encoding or {}, unlimited_dims, write_inherited_coords))
    if not isinstance(origin_of(path), str):
        raise ValueError("to_netcdf writes to a local path, not to a URL or a file-like object")
    path = str(Path(path).expanduser())
    with Transaction(path, (mode or "w") if append_dim is None else "r+", track_order=True) as out:
        with contextlib.ExitStack() as stack:
            if out.is_new:
                contents = Contents(format or "NETCDF4")
            else:
                # The transaction has the lock, and has changed nothing yet.
                file = stack.enter_context(contextlib.closing(File(path, locking=False, auto_complex=auto_complex)))
                contents = contents_of(file)
            if format not in (None, contents.format):
                raise ValueError(f"{path} has the format {contents.format}, not {format}")
            plans = _plans(groups, contents, append_dim, auto_complex)
        datasets = out.file._node.define_netcdf(plans, contents.format != "NETCDF4")
        variables = [variable for plan in plans for variable in plan.variables]
        regions = [
            Region(variable.values, out.file[dataset], variable.offset)
            for variable, dataset in zip(variables, datasets, strict=True)
            if variable.values.size
        ]
        return out.store(regions) if compute else out.store_later(regions)


def _groups_of(
    data: Any, group: str, encoding: Mapping[Any, Any], unlimited_dims: Any, inherits: bool = False
) -> Iterator[_Group]:
    """For a tree, `encoding` and `unlimited_dims` have an entry for each group, as in xarray."""
    if not isinstance(group, str):
        raise ValueError("group must be a string or None")
    if isinstance(data, xarray.DataTree):
        if not isinstance(unlimited_dims, Mapping | None):
            raise TypeError("for a DataTree, unlimited_dims maps the paths of groups to their dimensions")
        unlimited_dims = unlimited_dims or {}
        if unknown := {*encoding, *unlimited_dims} - set(data.groups):
            raise ValueError(f"unexpected encoding group name(s) provided: {unknown}")
        for node in data.subtree:
            path = group if node is data else f"{group}/{node.relative_to(data)}"
            dataset = node.to_dataset(inherit=inherits or node is data)
            dataset.encoding = {"unlimited_dims": set(node.encoding.get("unlimited_dims", ())) & set(dataset.dims)}
            yield from _groups_of(dataset, path, encoding.get(node.path, {}), unlimited_dims.get(node.path))
        return
    dataset = _as_dataset(data)
    writers._validate_dataset_names(dataset)
    writers._validate_attrs(dataset, "netcdf4")  # type: ignore[no-untyped-call]
    unlimited = writers._sanitize_unlimited_dims(dataset, unlimited_dims) or ()  # type: ignore[no-untyped-call]
    path = "/" + "/".join(name for name in group.split("/") if name)
    if unknown := encoding.keys() - dataset.variables.keys():
        raise KeyError(f"encoding names variables that the dataset lacks: {unknown}")
    # xarray's encoders change the encodings that they get.
    own_encoding = {name: copy.copy(entries) for name, entries in encoding.items()}
    yield _Group(
        path, dataset, own_encoding, [name for name in dataset.dims if name in unlimited], unlimited_dims is not None
    )


def _as_dataset(data: Any) -> xarray.Dataset:
    """An array gets the name under which `open_dataarray` restores it."""
    if isinstance(data, xarray.Dataset):
        return data
    if not isinstance(data, xarray.DataArray):
        raise TypeError(f"to_netcdf takes a Dataset, a DataArray or a DataTree, not {type(data).__name__}")
    if data.name is not None and data.name not in (*data.coords, *data.dims):
        return data.to_dataset()
    dataset = data.to_dataset(name=api.DATAARRAY_VARIABLE)
    return dataset if data.name is None else dataset.assign_attrs({api.DATAARRAY_NAME: data.name})


def _plans(groups: list[_Group], contents: Contents, append_dim: str | None, auto_complex: bool) -> list[GroupPlan]:
    if append_dim is not None:
        _check_append_dim(groups, contents, append_dim)
    plans = []
    for group in groups:
        for name in group.unlimited_dims if group.states_unlimited_dims else ():
            dimension = contents.dimensions.get(posixpath.join(group.path, name))
            if dimension and not dimension.is_unlimited:
                raise ValueError(f"the dimension {name} has a fixed length in the file")
        store = Store(contents, group.path, append_dim, auto_complex)
        writers.dump_to_store(group.dataset, store, encoding=group.encoding, unlimited_dims=group.unlimited_dims)  # type: ignore[no-untyped-call]
        plans.append(store.plan)
    return plans


def _check_append_dim(groups: list[_Group], contents: Contents, name: str) -> None:
    """The dimension must be able to grow, and all its variables must grow with it."""
    users = [group for group in groups if name in group.dataset.dims]
    if not users:
        raise ValueError(f"append_dim={name!r} is none of the dataset's dimensions")
    growing = set()
    for group in users:
        if (dimension := contents.visible_from(group.path).get(name)) is None:
            raise ValueError(f"append_dim={name!r} is none of the file's dimensions in {group.path}")
        if not contents.dimensions[dimension].is_unlimited:
            raise ValueError(f"{name} has a fixed length in the file. Write the file with unlimited_dims=[{name!r}]")
        growing.add(dimension)
    given = {posixpath.join(group.path, str(variable)) for group in users for variable in group.dataset.variables}
    if lacking := {path for dimension in growing for path in contents.users_of(dimension)} - given:
        raise ValueError(f"the dataset lacks {min(lacking)}, which has the dimension {name} in the file")
