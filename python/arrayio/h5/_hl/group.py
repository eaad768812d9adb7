"""Groups."""

import contextlib
import math
import os
import posixpath
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from ..._native import Node, Reference
from .. import _openings, _tree
from .._convert import as_array, convert
from .._openings import DATASET, GROUP
from .._storage import as_maxshape, as_shape, flag, storage_for, tracks_order
from ..h5g import GroupID
from ..h5py_warnings import H5pyDeprecationWarning, H5pyWarning
from .base import Empty, HLObject, MutableMappingHDF5, Name, decoded, encoded
from .dataset import Dataset
from .datatype import Datatype, chosen_type
from .links import ExternalLink, HardLink, SoftLink
from .vds import VirtualLayout

__all__ = ["ExternalLink", "Group", "HardLink", "SoftLink"]

_T = TypeVar("_T")
_REFUSALS = (KeyError, OSError, RuntimeError, ValueError)
_LIKE = ("chunks", "compression", "compression_opts", "scaleoffset", "shuffle", "fletcher32", "fillvalue")


class Group(HLObject, MutableMappingHDF5):
    """A mapping from names to groups, datasets and committed datatypes. A name can be a path, with `/` in it."""

    def __init__(self, bind: GroupID) -> None:
        if not isinstance(bind, GroupID):
            raise ValueError(f"{bind} is not a GroupID")
        super().__init__(bind)

    def _at(self, call: Callable[..., _T], name: Any, *arguments: Any) -> _T:
        """Calls a method of `Node` for a path. The extension stays in one file, so an external link makes it fail."""
        try:
            return call(self._node, name, *arguments)
        except _REFUSALS:
            beyond = name and _openings.cross_links(self._node, name, follow_last=False)
            if not beyond:
                raise
        return call(*beyond, *arguments)

    def _open(self, name: Name, **options: Any) -> Node:
        try:
            return self._node.open(name)
        except _REFUSALS:
            beyond = _openings.cross_links(self._node, name, follow_last=True, **options)
            if not beyond:
                raise
        return Node.open(*beyond)

    def __getitem__(self, name: Name | Reference) -> Any:
        if isinstance(name, Name):
            return wrap(self._open(name))
        if isinstance(name, Reference):
            return wrap(self._node.dereference(name))
        raise TypeError(f"Accessing a group is done with bytes or str, not {type(name)}")

    def get(
        self,
        name: Any,
        default: Any = None,
        getclass: bool = False,
        getlink: bool = False,
        elink_mode: str | None = None,
        elink_locking: bool | str | None = None,
        elink_swmr: bool | None = None,
    ) -> Any:
        """The object at `name`, or `default`. It can give the link instead, or the class of either.

        The `elink` options say how the file behind an external link is opened.
        """
        writing = self._node.state.writing if elink_mode or elink_swmr is not None else None
        if writing and writing.is_swmr and (elink_mode not in (None, "r+") or elink_swmr is False):
            raise ValueError("A file in SWMR write mode opens its external links in that mode too")
        if elink_mode == "r+" and not writing:
            raise ValueError("A file that is open for reading cannot open its external links for writing")
        if getlink:
            found: Any = self._link(name)
            return default if found is None else type(found) if getclass else found
        options: dict[str, Any] = {}
        if elink_mode is not None:
            if elink_mode not in ("r", "r+"):
                raise RuntimeError(f"Unsupported link access mode: {elink_mode}")
            options["mode"] = elink_mode
        if elink_locking is not None:
            options["locking"] = _openings.locking_of(elink_locking)
        if elink_swmr is not None:
            options["swmr"] = bool(elink_swmr)
        try:
            found = wrap(self._open(name, **options)) if options else self[name]
        except KeyError:
            if getclass and name in self:
                raise RuntimeError(f"Can't get the class of {name!r} (the link leads nowhere)") from None
            return default
        return type(found) if getclass else found

    def _link(self, name: Name) -> HardLink | SoftLink | ExternalLink | None:
        link = self._at(Node.link, name) if name in self else None
        if isinstance(link, tuple):
            return ExternalLink(link[0], decoded(link[1]))
        return SoftLink(decoded(link)) if isinstance(link, bytes) else None if link is None else HardLink()

    def __setitem__(self, name: Name, obj: Any) -> None:
        """Makes a link, a committed datatype from a dtype, or a dataset from anything else."""
        if isinstance(obj, HLObject):
            self._at(Node.hard_link, name, obj._node)
        elif isinstance(obj, SoftLink):
            self._at(Node.soft_link, name, obj.path)
        elif isinstance(obj, ExternalLink):
            self._at(Node.external_link, name, os.fsencode(obj.filename), obj.path)
        elif isinstance(obj, np.dtype):
            self._at(Node.create_datatype, name, obj)
        else:
            try:
                self.create_dataset(encoded(name), data=obj)
            except ValueError:
                if self and self._node.state.writing and name in self:
                    raise OSError(f"Unable to create link {name!r} (name already exists)") from None
                raise

    def __delitem__(self, name: Name) -> None:
        self._at(Node.remove, name)

    def __contains__(self, name: Any) -> bool:
        try:
            return self._at(Node.contains, name)
        except KeyError:
            return False

    def __len__(self) -> int:
        return self._node.count()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._node.names())

    def __reversed__(self) -> Iterator[Any]:
        return iter(self._node.names()[::-1])

    def _create(self, kind: str, call: Callable[..., Node], name: Name | None, *arguments: Any) -> Node:
        try:
            return self._at(call, name, *arguments)
        except ValueError:
            if name and self and self._node.state.writing and name in self:
                raise ValueError(f"Unable to synchronously create {kind} (name already exists): {name!r}") from None
            raise

    def create_group(
        self, name: Name | None, track_order: bool | None = None, *, track_times: bool | None = False
    ) -> "Group":
        """Makes a group, and any missing parents. With `track_order`, it lists its members as they were made."""
        options = tracks_order(track_order), flag("track_times", track_times)
        return Group._of(self._create("group", Node.create_group, name, *options))

    def require_group(self, name: Name) -> "Group":
        """The group at `name`, which is made if there is none."""
        found, _ = self._require(name, Group, lambda: self.create_group(name))
        return found

    def _require(self, name: Name, kind: type[_T], create: Callable[[], _T]) -> tuple[_T, bool]:
        """The object at `name`, and whether it is new. Another thread may make or remove it at any moment."""
        while True:
            exists = name in self
            try:
                found = self[name] if exists else create()
            except (KeyError, ValueError):
                if (name in self) == exists:
                    raise
                continue
            if not isinstance(found, kind):
                raise TypeError(f"Incompatible object ({type(found).__name__}) already exists")
            return found, not exists

    def create_dataset(
        self, name: Name | None, shape: Any = None, dtype: Any = None, data: Any = None, **kwds: Any
    ) -> Dataset:
        """Makes a dataset, and any missing parents. By default it has the shape and type of `data`.

        The options are h5py's: `chunks`, `maxshape`, `compression`, `compression_opts`, `shuffle`, `fletcher32`,
        `scaleoffset`, `allow_unknown_filter`, `fillvalue`, `fill_time`, `external`, `track_order` and `track_times`.
        """
        shape = None if shape is None else as_shape(shape)
        if dtype is None and data is None:
            if shape is None:
                raise TypeError("One of data, shape or dtype must be specified")
            warnings.warn("Creating a dataset without passing data or dtype is deprecated", H5pyDeprecationWarning, 2)
            dtype = np.float32
        elif dtype is None:
            data = data if isinstance(data, Empty) else as_array(data)
            dtype = data.dtype
        dtype, file_type = chosen_type(dtype)
        if isinstance(data, Empty):
            if shape is not None:
                raise TypeError("An empty dataset has no shape")
            data = None
        elif data is not None:
            data = convert(as_array(data, dtype), dtype)
            own_shape = data.shape[: data.ndim - dtype.ndim]
            shape = own_shape if shape is None else shape
            if math.prod(shape) != math.prod(own_shape) or data.shape[len(own_shape) :] != dtype.shape:
                raise ValueError("Shape tuple is incompatible with data")
        track_order = tracks_order(kwds.pop("track_order", None))
        storage = storage_for(shape, dtype, **kwds) if kwds else None
        return Dataset._of(
            self._create("dataset", Node.create_dataset, name, shape, file_type, data, track_order, storage)
        )

    def require_dataset(self, name: Name, shape: Any, dtype: Any, exact: bool = False, **kwds: Any) -> Dataset:
        """The dataset at `name`, which is made if there is none.

        One that exists must have the shape, or else the `maxshape`, and a type that holds `dtype` or is `exact`ly it.
        """
        found, is_new = self._require(name, Dataset, lambda: self.create_dataset(name, shape, dtype, **kwds))
        if is_new:
            return found
        if found.shape != (None if shape is None else as_shape(shape)):
            if kwds.get("maxshape") is None:
                raise TypeError(f"Shapes do not match (existing {found.shape} vs new {shape})")
            if as_maxshape(kwds["maxshape"]) != as_maxshape(found.maxshape):
                raise TypeError(f"Max shapes do not match (existing {found.maxshape} vs new {kwds['maxshape']})")
        if exact and found.dtype != dtype:
            raise TypeError(f"Datatypes do not exactly match (existing {found.dtype} vs new {dtype})")
        if not np.can_cast(dtype, found.dtype):
            raise TypeError(f"Datatypes cannot be safely cast (existing {found.dtype} vs new {dtype})")
        return found

    def create_dataset_like(self, name: Name | None, other: Dataset, **kwupdate: Any) -> Dataset:
        """Makes a dataset with the shape, type and storage of `other`, except as the options say."""
        options = {option: getattr(other, option) for option in ("shape", "dtype", *_LIKE)}
        options["fillvalue"] = other._node.fill_value()
        options |= {"track_order": other._node.tracks_order()[1], "track_times": any(other._node.times())}
        if other.maxshape != other.shape:
            options["maxshape"] = other.maxshape
        return self.create_dataset(name, **options | kwupdate)

    def create_virtual_dataset(self, name: Name | None, layout: VirtualLayout, fillvalue: Any = None) -> Dataset:
        """Makes a dataset whose elements are those of others, and `fillvalue` where there are none."""
        dataset: Dataset = wrap(self._create("dataset", layout._create, name, fillvalue, tracks_order(None)))
        return dataset

    @contextlib.contextmanager
    def build_virtual_dataset(
        self, name: Name, shape: Any, dtype: Any, maxshape: Any = None, fillvalue: Any = None
    ) -> Iterator[VirtualLayout]:
        """Gives a layout to fill in, and makes the virtual dataset when the block ends."""
        yield (layout := VirtualLayout(shape, dtype, maxshape))
        self.create_virtual_dataset(name, layout, fillvalue)

    def move(self, source: Name, dest: Name) -> None:
        """Renames a link, within its file."""
        if source == dest:
            return
        try:
            self._node.rename(source, self._node, dest)
        except _REFUSALS:
            old, new = (_openings.cross_links(self._node, path, follow_last=False) for path in (source, dest))
            if not old or not new:
                raise
            old[0].rename(old[1], *new)

    def copy(
        self,
        source: Any,
        dest: Any,
        name: Name | None = None,
        shallow: bool = False,
        expand_soft: bool = False,
        expand_external: bool = False,
        expand_refs: bool = False,
        without_attrs: bool = False,
    ) -> None:
        """Copies an object or a path, to a path or into a group of any file. What the copy loses is warned of."""
        try:
            original = source if isinstance(source, HLObject) else self[source]
        except KeyError as error:
            raise RuntimeError(f"Unable to copy object ({error.args[0]})") from None
        if isinstance(dest, Group):
            name = posixpath.basename(original.name) if name is None else name
        elif isinstance(dest, HLObject):
            raise TypeError("Destination must be path or Group object")
        else:
            name = dest
            dest = self
        if not name or name in dest:
            raise RuntimeError(f"Unable to copy object to {name!r} (destination object already exists)")
        options = {
            "shallow": shallow,
            "expand_soft": expand_soft,
            "expand_external": expand_external,
            "expand_refs": expand_refs,
            "without_attrs": without_attrs,
        }
        for note in dest._at(Node.copy, name, original._node, {key: bool(value) for key, value in options.items()}):
            warnings.warn(note, H5pyWarning, 2)

    def _walk(self) -> Iterator[tuple[Any, Node | None]]:
        """Each link below, depth first and by name, with its object if this is the first hard link to it."""
        seen = {self._node.address}
        stack = [(b"", self._node, iter(self._node.entries()))]
        while stack:
            prefix, group, entries = stack[-1]
            for name, address in entries:
                try:
                    node = None if address is None or address in seen else group.open(name)
                except KeyError:
                    # Another thread, or the visitor itself, has removed it since it was listed.
                    if group.is_open and not group.contains(name):
                        continue
                    raise
                yield decoded(prefix + name), node
                if node is not None:
                    seen.add(node.address if address is None else address)
                    if node.kind == GROUP:
                        stack.append((prefix + name + b"/", node, iter(node.entries())))
                        break
            else:
                stack.pop()

    def visit(self, func: Callable[[Any], Any]) -> Any:
        """Calls `func(path)` once for each object below, until it returns something, which is the result."""
        return _first(func(path) for path, node in self._walk() if node)

    def visititems(self, func: Callable[[Any, Any], Any]) -> Any:
        """Like `visit`, with `func(path, object)`."""
        return _first(func(path, wrap(node)) for path, node in self._walk() if node)

    def visit_links(self, func: Callable[[Any], Any]) -> Any:
        """Like `visit`, for each link of any kind."""
        return _first(func(path) for path, _ in self._walk())

    def visititems_links(self, func: Callable[[Any, Any], Any]) -> Any:
        """Like `visit_links`, with `func(path, link)`."""
        return _first(func(path, self._link(path)) for path, _ in self._walk())

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 group>"
        name = "(anonymous)" if self.name is None else f'"{self.name}"'
        return f"<HDF5 group {name} ({len(self)} members)>"

    def _repr_html_(self) -> str | None:
        return _tree.as_html(self, repr(self)) if self else None


def _first(results: Iterator[Any]) -> Any:
    for result in results:
        if result is not None:
            return result
    return None


def wrap(node: Node) -> Any:
    """The `Group`, `Dataset` or `Datatype` that a node is."""
    kind = node.kind
    if kind != DATASET:
        return (Group if kind == GROUP else Datatype)._of(node)
    dataset = Dataset._of(node)
    if _openings.others_being_written(node):
        dataset._catch_up_with_sources()
    return dataset
