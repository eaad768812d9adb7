"""Makes one dataset of the files that the library has joined, from the first file's dataset."""

import itertools
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.core import indexing

from .joined_values import Files, JoinedValues, check_dates, decode_values
from .valid_range import BOUNDS, shared_attributes
from .variables import PACKING, to_attributes, unpacked

if TYPE_CHECKING:
    from .._native import Join

# The attributes by which xarray decodes values, and those by which other readers also mask them.
CODING = (*PACKING, "units", "calendar", "dtype", *BOUNDS)
# Only the types of these decide the decoded type.
_FACTORS = ("scale_factor", "add_offset", "units")


class _Coding:
    """How one file stores a variable."""

    def __init__(self, dtype: np.dtype[Any], attributes: list[tuple[str, NDArray[Any]]]) -> None:
        self.stored = attributes
        self.dtype = dtype
        self.values = {name: (values.dtype, _comparable(values)) for name, values in attributes if name not in BOUNDS}

    def key(self) -> Hashable:
        return self.dtype, frozenset(self.values.items())

    def kind(self) -> Hashable:
        """It is the same for codings that decode to the same type."""
        items = self.values.items()
        return self.dtype, frozenset((name, value[0].char if name in _FACTORS else value) for name, value in items)


def _comparable(values: NDArray[Any]) -> Hashable:
    """Bytes, unlike numbers, make NaN equal to itself."""
    return tuple(values.flat) if values.dtype.hasobject else values.tobytes()


class Joiner:
    """`first` is the dataset of the first file. `chunks` is the option of `open_dataset`, and applies to each file."""

    def __init__(self, join: "Join", files: Files, first: xarray.Dataset, dimension: str, chunks: Any) -> None:
        self._join = join
        self._files = files
        self._first = first
        self._dimension = dimension
        self._chunks = chunks
        self._edges = np.cumsum([0, *join["lengths"]])
        self._codings = {name: [_Coding(*own) for own in all_] for name, all_ in join["codings"].items()}
        self._stored = files.stored(0)

    def dataset(self) -> xarray.Dataset:
        first = self._first
        variables = {
            name: self._variable(str(name)) if name in self._codings else variable
            for name, variable in first.variables.items()
        }
        coordinates = {name: variables.pop(name) for name in first.coords}
        dataset = xarray.Dataset(variables, coordinates, first.attrs)
        dataset.encoding = first.encoding
        return dataset

    def _variable(self, name: str) -> xarray.Variable:
        first = self._first.variables[name]
        axis = first.get_axis_num(self._dimension) if self._dimension in first.dims else None
        dimensions = (self._dimension,) if axis is None else first.dims
        names = [name, *self._needed_to_decode(name)]
        samples = self._samples(names)
        attributes = self._attributes(name)
        if first.dims == (name,):
            return xarray.Variable(name, self._coordinate(names), attributes, self._encoding(name))
        dtype = np.result_type(*(sample.dtype for sample in samples))
        values = JoinedValues(self._files, names, self._edges, axis, first.shape, dtype)
        joined = xarray.Variable(dimensions, indexing.LazilyIndexedArray(values), attributes, self._encoding(name))
        return joined if self._chunks is None else joined.chunk(self._chunks_of(joined, values))

    def _needed_to_decode(self, name: str) -> list[str]:
        """Bounds have their coordinate's units, and characters are strings only if their axis has no other use."""
        stored = self._stored[name]
        letters = stored.dims[-1] if stored.dtype == "S1" and stored.ndim else None
        others = {other: variable for other, variable in self._stored.items() if other != name}
        bounded = [other for other, variable in others.items() if str(variable.attrs.get("bounds")) == name]
        users = [other for other, variable in others.items() if letters in variable.dims and variable.dtype != "S1"]
        inner = [other for other, variable in others.items() if letters in variable.dims[:-1] or other == letters]
        return bounded + (users + inner)[:1]

    def _samples(self, names: list[str]) -> list[xarray.Variable]:
        """The decoded variable of as few files as show all its types."""
        name = names[0]
        codings = self._codings[name]
        positions = {0, *{coding.kind(): position for position, coding in enumerate(codings)}.values()}
        # The width of strings depends on their values.
        if self._first.variables[name].dtype.kind == "U":
            positions = set(range(len(codings)))
        samples = []
        for position in sorted(positions):
            samples.append(self._files.variable(position, names))
            check_dates(self._place(position, name), samples[-1].dtype, samples[0].dtype)
        for attribute in {*PACKING, "units"} & {attribute for sample in samples for attribute in sample.attrs}:
            shown = [coding.values.get(attribute, (None, None))[1] for coding in codings]
            position = next((position for position, value in enumerate(shown) if value != shown[0]), 0)
            if position and (attribute != "units" or " since " in str(shown[0])):
                raise ValueError(
                    f"{self._place(position, name)} differs from {self._files.name(0)} in its {attribute}, "
                    "so it can only be joined if it is decoded"
                )
        return samples

    def _coordinate(self, names: list[str]) -> NDArray[Any]:
        """Decodes at once the values of all neighbours that are stored alike."""
        name = names[0]
        codings = self._codings[name]
        stored = [values for values in self._join["coordinate"] if values is not None]
        if len(stored) < len(codings):
            return np.concatenate([self._files.variable(position, names).values for position in range(len(codings))])
        parts = []
        filled = (position for position, values in enumerate(stored) if len(values))
        for _, run in itertools.groupby(filled, lambda position: codings[position].key()):
            positions = list(run)
            values = np.concatenate([stored[position] for position in positions])
            parts.append(decode_values(name, values, to_attributes(codings[positions[0]].stored), self._files.decoding))
            check_dates(self._place(positions[0], name), parts[-1].dtype, parts[0].dtype)
        return np.concatenate(parts or [self._first.variables[name].values])

    def _attributes(self, name: str) -> dict[Any, Any]:
        attributes = self._first.variables[name].attrs
        if attributes.keys().isdisjoint(BOUNDS):
            return attributes
        as_stored = [{"dtype": str(coding.dtype)} | to_attributes(coding.stored) for coding in self._codings[name]]
        return shared_attributes(attributes, as_stored)

    def _encoding(self, name: str) -> dict[Any, Any]:
        """The first file's, without what would spoil the values of the others when the dataset is saved."""
        encoding = self._first.variables[name].encoding
        codings = self._codings[name]
        if self._first.variables[name].dtype.kind == "U":
            return encoding | {"dtype": str}
        if len({coding.key() for coding in codings}) == 1:
            return encoding
        are_whole = all(coding.dtype.kind == "i" and coding.values.keys().isdisjoint(PACKING) for coding in codings)
        return unpacked(encoding, are_whole)

    def _chunks_of(self, variable: xarray.Variable, values: JoinedValues) -> dict[Hashable, tuple[int, ...]]:
        from dask.array.core import normalize_chunks

        chunks = self._chunks if isinstance(self._chunks, Mapping) else dict.fromkeys(variable.dims, self._chunks)
        stored = [variable.encoding.get("preferred_chunks", {}).get(dimension) for dimension in variable.dims]
        asked = tuple(chunks.get(name) or own or -1 for name, own in zip(variable.dims, stored, strict=True))
        # Dask cannot size chunks of objects.
        dtype = np.dtype("f8") if values.dtype.hasobject else values.dtype
        by_length = {}
        for length in set(self._join["lengths"]):
            shape = values.with_joined(values.shape, length)
            previous = tuple(own or extent for own, extent in zip(stored, shape, strict=True))
            by_length[length] = normalize_chunks(asked, shape, dtype=dtype, previous_chunks=previous)
        joined = tuple(size for length in self._join["lengths"] if length for size in by_length[length][values.axis])
        return dict(zip(variable.dims, values.with_joined(by_length[max(by_length)], joined or (0,)), strict=True))

    def _place(self, position: int, name: str) -> str:
        return f"{self._files.name(position)}: {name}"
