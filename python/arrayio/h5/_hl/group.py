"""Groups."""

import contextlib
import math
import os
import posixpath
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, Unpack

import numpy as np

from ..._native import Node, Reference
from .. import _openings, _paths, _tree
from .._convert import as_array, casts_while_writing, convert
from .._listing import as_bytes
from .._openings import DATASET, GROUP
from .._paths import call_at, contains, first_result, open_at, walk
from .._storage import DatasetOptions, as_maxshape, as_shape, flag, storage_for, tracks_order
from ..h5g import GroupID
from ..h5py_warnings import H5pyDeprecationWarning
from .base import Empty, HLObject, MutableMappingHDF5, Name, decoded
from .dataset import Dataset
from .datatype import Datatype, chosen_type
from .links import ExternalLink, HardLink, SoftLink
from .vds import VirtualLayout

__all__ = ["ExternalLink", "Group", "HardLink", "SoftLink"]

_T = TypeVar("_T")
_LIKE = ("chunks", "compression", "compression_opts", "scaleoffset", "shuffle", "fletcher32", "fillvalue")


class _Overrides(DatasetOptions, total=False):
    shape: Any
    dtype: Any
    data: Any


class Group(HLObject, MutableMappingHDF5):
    """A mapping from names to groups, datasets and committed datatypes. A name can be a path, with `/` in it.

    `group[name]` opens an object, `group[name] = array` makes a dataset, and `del group[name]` removes a link.
    """

    def __init__(self, bind: GroupID) -> None:
        if not isinstance(bind, GroupID):
            raise ValueError(f"{bind} is not a GroupID")
        super().__init__(bind)

    @property
    def id(self) -> GroupID:
        """Its low-level identifier."""
        identifier: GroupID = self._id
        return identifier

    def __getitem__(self, name: Name | Reference) -> Any:
        if isinstance(name, Name):
            return wrap(open_at(self._node, name))
        if isinstance(name, Reference):
            return wrap(_paths.dereference(self._node, name))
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
        """The object at `name`, or `default`.

        With `getlink` it gives a `HardLink`, `SoftLink` or `ExternalLink` instead, and with `getclass` only the class.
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
            found = wrap(open_at(self._node, name, **options)) if options else self[name]
        except KeyError:
            if getclass and name in self:
                raise RuntimeError(f"Can't get the class of {name!r} (the link leads nowhere)") from None
            return default
        return type(found) if getclass else found

    def _link(self, name: Name) -> HardLink | SoftLink | ExternalLink | None:
        link = call_at(self._node, Node.link, name) if name in self else None
        if isinstance(link, tuple):
            return ExternalLink(link[0], decoded(link[1]))
        return SoftLink(decoded(link)) if isinstance(link, bytes) else None if link is None else HardLink()

    def __setitem__(self, name: Name, obj: Any) -> None:
        """Makes a link, a committed datatype from a dtype, or a dataset from anything else."""
        if isinstance(obj, HLObject):
            call_at(self._node, Node.hard_link, name, obj._node)
        elif isinstance(obj, SoftLink):
            call_at(self._node, Node.soft_link, name, obj.path)
        elif isinstance(obj, ExternalLink):
            call_at(self._node, _paths.link_to_file, name, os.fsencode(obj.filename), obj.path)
        elif isinstance(obj, np.dtype):
            call_at(self._node, Node.create_datatype, name, obj)
        else:
            try:
                self.create_dataset(as_bytes(name), data=obj)
            except ValueError:
                if self and self._node.state.writing and name in self:
                    raise OSError(f"Unable to create link {name!r} (name already exists)") from None
                raise

    def __delitem__(self, name: Name) -> None:
        call_at(self._node, Node.remove, name)

    def __contains__(self, name: Any) -> bool:
        return contains(self._node, name)

    def __len__(self) -> int:
        count = self._node.pending_member_count()
        return self._node.count() if count is None else count

    def __iter__(self) -> Iterator[Any]:
        return iter(self._node.names())

    def __reversed__(self) -> Iterator[Any]:
        return iter(self._node.names()[::-1])

    def _create(self, kind: str, call: Callable[..., _T], name: Name | None, *arguments: Any) -> _T:
        try:
            return call_at(self._node, call, name, *arguments)
        except ValueError:
            if name and self and self._node.state.writing and name in self:
                raise ValueError(f"Unable to synchronously create {kind} (name already exists): {name!r}") from None
            raise

    def create_group(
        self, name: Name | None, track_order: bool | None = None, *, track_times: bool | None = False
    ) -> "Group":
        """Makes a group, and any missing parents. With `track_order`, it lists its members as they were made."""
        options = (tracks_order(track_order),) * 2, flag("track_times", track_times)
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
        self, name: Name | None, shape: Any = None, dtype: Any = None, data: Any = None, **kwds: Unpack[DatasetOptions]
    ) -> Dataset:
        """Makes a dataset, and any missing parents. By default it has the shape and type of `data`.

        Without `data`, give `shape` and `dtype`. The options are h5py's:

        - `chunks` is a shape, or `True` to have one chosen. Filters and `maxshape` imply chunks.
        - `maxshape` bounds `resize`, with `None` for an axis without bound.
        - `compression` is `"gzip"`, `"lzf"`, `"szip"`, a filter's number or one of hdf5plugin's objects.
          `compression_opts` is its setting, such as gzip's level from 0 to 9.
        - `shuffle` helps numbers to compress, and `fletcher32` adds checksums.
        - `scaleoffset` is the decimals to keep of floats, which loses precision. For integers it is the bits to keep,
          or 0 to have them chosen, and a chunk gets more bits if it needs them.
        - `fillvalue` is what unwritten elements read as, unless `fill_time` is `"never"`: then they read as zeros.
        - `external` lists the `(file, offset, size)` of raw files that hold the elements.
        - `track_order` keeps attributes in the order of their creation, and `track_times` records when it was made.
        - `allow_unknown_filter` admits any filter, for chunks that `id.write_direct_chunk` stores.
        - `dcpl` adds the properties of a list from `h5p`.

        `rdcc_nbytes`, `rdcc_nslots`, `rdcc_w0` and `dapl` have no effect, since a file's datasets share one cache.
        `efile_prefix` and `virtual_prefix` are errors; set `HDF5_EXTFILE_PREFIX` or `HDF5_VDS_PREFIX` instead.
        """
        if shape is None and dtype is None and not kwds:
            common = self._create("dataset", Node.create_common_dataset, name, data, tracks_order(None))
            if common is not None:
                return Dataset._of(common)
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
        cast = False
        if isinstance(data, Empty):
            if shape is not None:
                raise TypeError("An empty dataset has no shape")
            data = None
        elif data is not None:
            data = as_array(data, dtype)
            cast = casts_while_writing(data.dtype, dtype) and file_type is dtype
            data = data if cast else convert(data, dtype)
            own_shape = data.shape[: data.ndim - dtype.ndim]
            shape = own_shape if shape is None else shape
            if math.prod(shape) != math.prod(own_shape) or data.shape[len(own_shape) :] != dtype.shape:
                raise ValueError("Shape tuple is incompatible with data")
        options: Any = kwds
        track_order = tracks_order(options.pop("track_order", None))
        dcpl = options.pop("dcpl", None)
        storage = storage_for(shape, dtype, **options) if options or dcpl else None
        if dcpl:
            storage = dcpl._complete(storage, shape, dtype)
            track_order |= bool(dcpl.get_attr_creation_order())
        node = self._create("dataset", Node.create_dataset, name, shape, file_type, data, track_order, storage, cast)
        if dcpl and data is None:
            dcpl._allocate(node)
        return Dataset._of(node)

    def require_dataset(
        self, name: Name, shape: Any, dtype: Any, exact: bool = False, **kwds: Unpack[DatasetOptions]
    ) -> Dataset:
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

    def create_dataset_like(self, name: Name | None, other: Dataset, **kwupdate: Unpack[_Overrides]) -> Dataset:
        """Makes a dataset with the shape, type and storage of `other`, except as the options say."""
        options: Any = {option: getattr(other, option) for option in ("shape", "dtype", *_LIKE)}
        options["fillvalue"] = other._node.fill_element()
        options |= {"track_order": other._node.tracks_order()[1], "track_times": any(other._node.times())}
        if other.maxshape != other.shape:
            options["maxshape"] = other.maxshape
        return self.create_dataset(name, **options | kwupdate)

    def create_virtual_dataset(self, name: Name | None, layout: VirtualLayout, fillvalue: Any = None) -> Dataset:
        """Makes a dataset whose elements are those of others, and `fillvalue` where there are none.

        Reading it shows what this process has written to the sources, flushed or not. A `%` in the name of a source is
        no pattern.

        Writing to it opens the sources for writing, and a missing one is an error. They are flushed, rolled back and
        closed with this file, but each commits on its own. If more than 64 are open, the oldest is closed, which
        commits it.
        """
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
        if source != dest:
            _paths.move(self._node, source, self._node, dest)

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
        """Copies `source`, an object or a path, to the path `dest`, or as `name` into the group `dest` of any file.

        `shallow` copies only a group's own members, and `without_attrs` no attributes. The `expand` options copy what
        soft links, external links and references lead to. What `expand_refs` copies gets a name.

        External datasets become ordinary ones, so that the copy shares no bytes with the original. Whatever the copy
        loses is named in an `H5pyWarning`.
        """
        is_plain = not (shallow or expand_soft or expand_external or expand_refs or without_attrs)
        has_paths = type(source) is str and type(dest) is str
        if is_plain and has_paths and _paths.duplicate(self._node, source, self._node, dest):
            return
        try:
            original = source if isinstance(source, HLObject) else self[source]
        except KeyError as error:
            raise RuntimeError(f"Unable to synchronously copy object ({error.args[0]})") from None
        if isinstance(dest, Group):
            name = posixpath.basename(original.name) if name is None else name
        elif isinstance(dest, HLObject):
            raise TypeError("Destination must be path or Group object")
        else:
            name = dest
            dest = self
        if (
            is_plain
            and not has_paths
            and type(name) is str
            and _paths.duplicate(original._node, None, dest._node, name)
        ):
            return
        options = {
            "shallow": shallow,
            "expand_soft": expand_soft,
            "expand_external": expand_external,
            "expand_refs": expand_refs,
            "without_attrs": without_attrs,
        }
        _paths.copy(original._node, dest._node, name, {key: bool(value) for key, value in options.items()})

    def visit(self, func: Callable[[Any], Any]) -> Any:
        """Calls `func(path)` once for each object below, until it returns something, which is the result."""
        return first_result(func(decoded(path)) for path, node in walk(self._node) if node)

    def visititems(self, func: Callable[[Any, Any], Any]) -> Any:
        """Like `visit`, with `func(path, object)`."""
        return first_result(func(decoded(path), wrap(node)) for path, node in walk(self._node) if node)

    def visit_links(self, func: Callable[[Any], Any]) -> Any:
        """Like `visit`, for each link of any kind."""
        return first_result(func(decoded(path)) for path, _ in walk(self._node))

    def visititems_links(self, func: Callable[[Any, Any], Any]) -> Any:
        """Like `visit_links`, with `func(path, link)`."""
        return first_result(func(decoded(path), self._link(path)) for path, _ in walk(self._node))

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 group>"
        name = "(anonymous)" if self.name is None else f'"{self.name}"'
        return f"<HDF5 group {name} ({len(self)} members)>"

    def _repr_html_(self) -> str | None:
        return _tree.as_html(self, repr(self)) if self else None


def wrap(node: Node) -> Any:
    """The `Group`, `Dataset` or `Datatype` that a node is."""
    kind = node.kind
    if kind != DATASET:
        return (Group if kind == GROUP else Datatype)._of(node)
    dataset = Dataset._of(node)
    if _openings.others_being_written(node):
        dataset._catch_up_with_sources()
    return dataset
