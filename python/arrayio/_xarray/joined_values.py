"""The lazy values of joined files. xarray decodes each file's part by that file's own attributes."""

import functools
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray import conventions
from xarray.backends import BackendArray
from xarray.coders import CFDatetimeCoder
from xarray.coding.times import decode_cf_datetime
from xarray.core import indexing

from .. import _native
from .._origin import origin_of
from .file import File
from .variables import to_variable

_MOST_OPEN = 16


def decode(stored: Mapping[str, xarray.Variable], name: str, decoding: Mapping[str, Any]) -> xarray.Variable:
    """The variable of this name among those that are `stored`, as `open_dataset` would give it."""
    options: dict[str, Any] = {**decoding, "decode_coords": False, "drop_variables": stored.keys() - {name}}
    return conventions.decode_cf_variables(dict(stored), {}, **options)[0][name]


def decode_values(
    name: str, values: NDArray[Any], attributes: dict[str, Any], decoding: Mapping[str, Any]
) -> NDArray[Any]:
    """Plain times go straight to xarray's function for them, which takes a third of the time of decoding a variable."""
    coder = decoding.get("decode_times", True)
    coder = CFDatetimeCoder() if coder is True else coder
    fill = attributes.get("_FillValue", np.nan)
    is_plain = (
        attributes.keys() <= {"units", "calendar", "_FillValue"}
        and np.all(fill != fill)
        and "use_cftime" not in decoding
    )
    if is_plain and type(coder) is CFDatetimeCoder and " since " in str(attributes.get("units")):
        return decode_cf_datetime(
            values, attributes["units"], attributes.get("calendar"), coder.use_cftime, coder.time_unit
        )
    return decode({name: xarray.Variable(name, values, attributes)}, name, decoding).values


class Files:
    """The files in their joined order. Its pickle has only their names, and opens those that are read."""

    def __init__(self, names: Sequence[str], group: str, options: dict[str, Any], decoding: dict[str, Any]) -> None:
        self._arguments = names, group, options, decoding
        # Dask names an array after its pickle, which must differ once the files have been written anew.
        self._token = uuid.uuid4().hex
        self.decoding = decoding
        self._group = group
        self.open = functools.lru_cache(_MOST_OPEN)(lambda position: File(names[position], **options))

    def name(self, position: int) -> str:
        """What messages call the file."""
        name = self._arguments[0][position]
        return name if isinstance(origin_of(name), str) else _native.redact(name)

    def stored(self, position: int, names: Sequence[str] | None = None) -> dict[str, xarray.Variable]:
        """The variables of these names, or else all, as they are stored."""
        file = self.open(position)
        with file.root() as root:
            group = root.group(self._group)
            variables = group.variables() if names is None else map(group.variable, names)
            return {variable.name: to_variable(file, variable) for variable in variables}

    def variable(self, position: int, names: Sequence[str]) -> xarray.Variable:
        """The decoded variable of the first name. Its decoding depends on the others."""
        return decode(self.stored(position, names), names[0], self.decoding)

    def close(self) -> None:
        self.open.cache_clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return Files, self._arguments, {"_token": self._token}


class JoinedValues(BackendArray):
    """One variable of all files. Without an `axis`, it is a scalar in each, and is repeated for that file's length."""

    def __init__(
        self,
        files: Files,
        names: Sequence[str],
        edges: NDArray[np.int64],
        axis: int | None,
        first_shape: tuple[int, ...],
        dtype: np.dtype[Any],
    ) -> None:
        self._files = files
        self._names = names
        self._edges = edges
        self._is_repeated = axis is None
        self.axis = axis or 0
        self.shape = self.with_joined(first_shape, int(edges[-1]))
        self.dtype = dtype

    def with_joined(self, items: tuple[Any, ...], item: Any) -> tuple[Any, ...]:
        """A shape or a key with another item for the joined axis."""
        return (*items[: self.axis], item, *items[self.axis + 1 :])

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        """xarray gives positions in rising order, and rearranges the result itself."""
        wanted = key[self.axis]
        positions = np.arange(*wanted.indices(self.shape[self.axis])) if isinstance(wanted, slice) else wanted
        owners = np.searchsorted(self._edges, positions, side="right") - 1
        if np.ndim(positions) == 0:
            return self._read_part(int(owners), self.with_joined(key, int(positions - self._edges[owners])))
        if len(positions) == 0:
            return np.empty(self._shape_of(key), self.dtype)
        parts = []
        for owner, start, count in zip(*np.unique(owners, return_index=True, return_counts=True), strict=True):
            own = positions[start : start + count] - self._edges[owner]
            own = slice(own[0], own[-1] + 1, wanted.step) if isinstance(wanted, slice) else own
            parts.append(self._read_part(int(owner), self.with_joined(key, own)))
        axis = len(self._shape_of(key[: self.axis]))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)

    def _shape_of(self, key: tuple[Any, ...]) -> list[int]:
        kept = ((item, length) for item, length in zip(key, self.shape, strict=False) if not np.isscalar(item))
        return [len(range(length)[item] if isinstance(item, slice) else item) for item, length in kept]

    def _read_part(self, position: int, key: tuple[Any, ...]) -> NDArray[Any]:
        variable = self._files.variable(position, self._names)
        shape = self.with_joined(self.shape, int(self._edges[position + 1] - self._edges[position]))
        if self._is_repeated:
            variable = variable.set_dims({"repeated": shape[0]})  # type: ignore[no-untyped-call]
        place = f"{self._files.name(position)}: {self._names[0]}"
        check_dates(place, variable.dtype, self.dtype)
        if variable.shape != shape or not np.can_cast(variable.dtype, self.dtype):
            raise OSError(f"{place} has changed since the files were joined")
        return np.asarray(variable[key].values, self.dtype)


def check_dates(place: str, dtype: np.dtype[Any], other: np.dtype[Any]) -> None:
    """xarray decodes dates that `datetime64` cannot hold to objects, which NumPy would mix with the others wrongly."""
    if {dtype.kind, other.kind} == {"M", "O"}:
        raise ValueError(
            f"{place} cannot be joined, since the dates of only some files fit datetime64. "
            "Pass decode_times=xarray.coders.CFDatetimeCoder(use_cftime=True)"
        )
