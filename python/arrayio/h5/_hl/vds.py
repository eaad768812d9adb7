"""Virtual datasets, whose elements are those of others."""

import copy
import math
import os
from typing import Any, NamedTuple, Self

from ..._native import Node, Part
from ..._origin import PathLike
from .._listing import as_bytes
from .._storage import Mapping, Storage, as_maxshape, as_shape, fill_element
from ..h5s import SpaceID
from .base import HLObject, Name, decoded
from .datatype import chosen_type


class VDSmap(NamedTuple):
    """Says that a selection of a virtual dataset is one of a source."""

    vspace: SpaceID
    file_name: str
    dset_name: str
    src_space: SpaceID


class VirtualSource:
    """A dataset, or the file, name and shape of one that need not exist. Indexing it, once, gives a part."""

    def __init__(
        self, path_or_dataset: Any, name: Name | None = None, shape: Any = None, dtype: Any = None, maxshape: Any = None
    ) -> None:
        path = path_or_dataset
        if isinstance(path_or_dataset, HLObject):
            if any(argument is not None for argument in (name, shape, dtype, maxshape)):
                raise TypeError("If a Dataset is passed as the first argument then no other arguments may be passed")
            dataset: Any = path_or_dataset
            path = dataset.file.filename
            name = dataset.name
            shape = dataset.shape
            dtype = dataset.dtype
            maxshape = dataset.maxshape
        if name is None or shape is None:
            raise TypeError(
                f"The {'name' if name is None else 'shape'} parameter is required when specifying a source by path"
            )
        self.path = path
        self.name = name
        self.dtype = dtype
        self._extent = as_shape(shape)
        self.maxshape = self._extent if maxshape is None else as_maxshape(maxshape)
        self._part: Part | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the part."""
        return self._part.shape if self._part else self._extent

    def __getitem__(self, key: Any) -> Self:
        if self._part:
            raise RuntimeError("VirtualSource objects can only be sliced once.")
        sliced = copy.copy(self)
        sliced._part = Part(key, self._extent)
        return sliced

    def __deepcopy__(self, memo: object) -> Self:
        return copy.copy(self)


class VirtualLayout:
    """Describes a virtual dataset: `layout[index] = source` maps a part. A slice may end at `UNLIMITED`."""

    def __init__(self, shape: Any, dtype: Any, maxshape: Any = None, filename: PathLike | None = None) -> None:
        self.shape = as_shape(shape)
        self.dtype = dtype
        self.maxshape = (maxshape,) if isinstance(maxshape, int) else maxshape
        self._filename = filename
        self._mappings: list[Mapping] = []

    def __setitem__(self, key: Any, source: VirtualSource) -> None:
        part = Part(key, self.shape)
        if math.prod(part.shape) != math.prod(source.shape):
            raise ValueError(
                "Invalid mapping selections (virtual and source space selections have different numbers of elements)"
            )
        self._mappings.append((part, os.fsencode(source.path), as_bytes(source.name), source._extent, source._part))

    def _create(self, parent: Node, name: Name | None, fillvalue: Any, track_order: bool) -> Node:
        own_name = os.fsencode(parent.state.filename)
        if self._filename is not None and not _same_path(os.fsencode(self._filename), own_name):
            raise ValueError(f"The layout was made for {self._filename!r}, not for {parent.state.filename!r}")
        # As ".", the file still finds its own datasets after it is renamed.
        mappings = [(part, b"." if _same_path(file, own_name) else file, *rest) for part, file, *rest in self._mappings]
        dtype, file_type = chosen_type(self.dtype)
        storage = Storage(fillvalue=fill_element(fillvalue, dtype), mappings=mappings)  # type: ignore[arg-type]
        storage.maxshape = None if self.maxshape is None else as_maxshape(self.maxshape)
        return parent.create_dataset(name, self.shape, file_type, None, track_order, storage)


def _same_path(first: bytes, second: bytes) -> bool:
    return os.path.normpath(first) == os.path.normpath(second)


def mappings_of(dataset: Node) -> list[VDSmap]:
    """The file does not store the shapes of the sources, so they are the least that hold the selections."""
    shape = dataset.shape
    maxshape = dataset.max_shape()
    return [
        VDSmap(
            SpaceID(shape, maxshape, target), os.fsdecode(file), decoded(name), SpaceID(source.shape(), None, source)
        )
        for target, file, name, source in dataset.mappings()
    ]
