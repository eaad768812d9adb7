"""What files, groups, datasets and committed datatypes have in common."""

import functools
import math
import posixpath
import threading
import uuid
import warnings
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, MutableMapping, ValuesView
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from ..._native import Node, Reference, RegionReference
from .. import _openings, h5o
from .._ids import Identified, ObjectID
from .._listing import as_bytes
from ..h5py_warnings import H5pyWarning

if TYPE_CHECKING:
    from .attrs import AttributeManager
    from .files import File
    from .group import Group

Name = str | bytes
# With any of these, a subclass says how it is pickled.
_PICKLING_METHODS = ("__reduce__", "__getnewargs__", "__getnewargs_ex__", "__getstate__", "__setstate__")
# h5py's global lock, which subclasses in other libraries take. Our own calls need none.
phil = threading.RLock()


def with_phil(func: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function hold `phil` while it runs."""

    @functools.wraps(func)
    def locked(*args: Any, **kwds: Any) -> Any:
        with phil:
            return func(*args, **kwds)

    return locked


def decoded(name: bytes) -> Any:
    """Text, or bytes if it is not UTF-8."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name


def product(nums: Iterable[int]) -> int:
    """The number of elements of a shape."""
    return math.prod(nums)


def is_empty_dataspace(obj: Any) -> bool:
    """Whether the identifier of a dataset or an attribute has a null dataspace."""
    return obj.shape is None


class Empty:
    """The value of a dataset or an attribute that has a type, but no elements and no shape."""

    shape = None
    size = None

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Empty) and self.dtype == other.dtype

    def __repr__(self) -> str:
        return f"Empty(dtype={self.dtype!r})"


class HLObject(Identified):
    """An object of a file. It is equal to the same object under any name, and false once the file is closed."""

    def __init__(self, oid: ObjectID) -> None:
        self._node = oid._node
        self._id = oid

    @classmethod
    def _of(cls, node: Node) -> Self:
        made = object.__new__(cls)
        made._node = node
        return made

    @functools.cached_property
    def _id(self) -> Any:
        return h5o._id_of(self._node)

    @property
    def id(self) -> Any:
        """Its low-level identifier."""
        return self._id

    @property
    def name(self) -> Any:
        """Its path, or `None` if it has none."""
        return self._node.name

    @property
    def file(self) -> "File":
        """The file that it is in."""
        return _files.File._of(self._node.root())

    @property
    def parent(self) -> "Group":
        """The group that its path leads through last."""
        if self.name is None:
            raise ValueError("Parent of an anonymous object is undefined")
        group: Group = self.file[posixpath.dirname(self.name)]
        return group

    @property
    def attrs(self) -> "AttributeManager":
        """Its attributes, as a mapping."""
        return _attrs.AttributeManager(self)

    @property
    def ref(self) -> Reference:
        """A reference to it."""
        return self._node.reference()

    @property
    def regionref(self) -> "RegionProxy":
        """Indexing this gives a reference to that part of the dataset."""
        return RegionProxy(self._node)

    def __bool__(self) -> bool:
        return self._node.is_open

    def __eq__(self, other: object) -> bool:
        return bool(self.id == other.id) if isinstance(other, HLObject) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        cls = type(self)
        if any(getattr(cls, method, None) is not getattr(object, method, None) for method in _PICKLING_METHODS):
            return super().__reduce_ex__(protocol)
        state = self._node.state if self else None
        if not state or state.writing or not isinstance(state.origin, str | tuple) or self.name is None:
            raise TypeError("h5py objects cannot be pickled, unless they are in a path or URL opened with mode 'r'")
        path = None if isinstance(self, _files.File) else self.name
        place = state.origin, state.filename, state.access, path
        # The classes of this package may have h5py's name here, and lack it where they are unpickled.
        if cls.__module__.startswith(("arrayio.h5.", "h5py.")):
            return _files.reopen, place
        own = {key: value for key, value in vars(self).items() if key not in ("_node", "_id")}
        return _files.reopen, (*place, cls), own

    def __dask_tokenize__(self) -> tuple[str, int]:
        state = self._node.state
        if state.writing or state.access.swmr or not state.token:
            state.token = uuid.uuid4().hex
        return state.token, self._node.address


class RegionProxy:
    """Makes references to parts of a dataset, and describes them.

    A reference that was made from a list, or from a `MultiBlockSlice` that no slice could replace, reads as a
    flat array.
    """

    def __init__(self, node: Node) -> None:
        self._node = node

    def __getitem__(self, key: Any) -> RegionReference:
        if self._node.kind != _openings.DATASET:
            raise TypeError("Region references can only be made to datasets")
        return self._node.region_reference(key)

    def shape(self, ref: RegionReference) -> tuple[int, ...] | None:
        """The shape of the dataset that it points into."""
        return self._node.dereference(ref).shape

    def selection(self, ref: RegionReference) -> tuple[int, ...]:
        """The shape of the part."""
        return self._node.dereference(ref).shape_of(ref)


class KeysViewHDF5(KeysView[Any]):
    """The names of a group or of attributes."""

    def __reversed__(self) -> Iterator[Any]:
        return iter(list(self)[::-1])

    def __repr__(self) -> str:
        return f"<KeysViewHDF5 {list(self)}>"


class ValuesViewHDF5(ValuesView[Any]):
    """The values of a group or of attributes, with `None` for a link that leads nowhere or is refused."""

    _mapping: Any

    def __iter__(self) -> Iterator[Any]:
        return map(self._mapping._listed, self._mapping)

    def __reversed__(self) -> Iterator[Any]:
        return map(self._mapping._listed, reversed(list(self._mapping)))

    def __contains__(self, value: object) -> bool:
        return any(own == value for own in self)


class ItemsViewHDF5(ItemsView[Any, Any]):
    """The names and values of a group or of attributes."""

    _mapping: Any

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return ((name, self._mapping._listed(name)) for name in self._mapping)

    def __reversed__(self) -> Iterator[tuple[Any, Any]]:
        return ((name, self._mapping._listed(name)) for name in reversed(list(self._mapping)))

    def __contains__(self, item: Any) -> bool:
        name, value = item
        return name in self._mapping and bool(self._mapping.get(name) == value)


class MutableMappingHDF5(MutableMapping[Any, Any]):
    """The base of groups and of attributes."""

    def _listed(self, name: Name) -> Any:
        try:
            return self.get(name)
        except PermissionError as refusal:
            warnings.warn(f"The link {name!r} is listed as None: {refusal}", H5pyWarning, 2)
            return None

    def keys(self) -> KeysViewHDF5:
        """The names."""
        return KeysViewHDF5(self)

    def values(self) -> ValuesViewHDF5:
        """The values."""
        return ValuesViewHDF5(self)

    def items(self) -> ItemsViewHDF5:
        """The names with their values."""
        return ItemsViewHDF5(self)

    def clear(self) -> None:
        """Removes them all."""
        for name in list(self):
            del self[name]

    def _ipython_key_completions_(self) -> list[Any]:
        return sorted(self, key=as_bytes)


# These build on the classes above. An import within `attrs` would cost more than reading an attribute does.
from . import attrs as _attrs  # noqa: E402
from . import files as _files  # noqa: E402
