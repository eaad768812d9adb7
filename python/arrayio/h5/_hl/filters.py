"""Filters as objects, as hdf5plugin makes them, and the names of the others."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..._native import Node
from .. import h5z
from .._storage import DEFAULT_GZIP, DEFAULT_SZIP, guess_chunk

__all__ = ["DEFAULT_GZIP", "DEFAULT_SZIP", "FilterRefBase", "Gzip", "decode", "encode", "guess_chunk", "h5z"]

_NAMES = {
    h5z.FILTER_DEFLATE: "gzip",
    h5z.FILTER_SZIP: "szip",
    h5z.FILTER_LZF: "lzf",
    h5z.FILTER_SHUFFLE: "shuffle",
    h5z.FILTER_FLETCHER32: "fletcher32",
    h5z.FILTER_SCALEOFFSET: "scaleoffset",
}
encode = decode = tuple(_NAMES.values())


class FilterRefBase(Mapping[str, Any]):
    """A filter with its options. Give it to `create_dataset` as `compression=filter`, or as `**filter`."""

    filter_id: int | None = None
    filter_options: tuple[int, ...] = ()

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {"compression": self.filter_id, "compression_opts": self.filter_options}

    def __getitem__(self, key: str) -> Any:
        return self._kwargs[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kwargs)

    def __len__(self) -> int:
        return len(self._kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FilterRefBase) and self._kwargs == other._kwargs

    def __hash__(self) -> int:
        return hash((self.filter_id, self.filter_options))


class Gzip(FilterRefBase):
    """Deflate, at a level from 0 to 9."""

    filter_id = h5z.FILTER_DEFLATE

    def __init__(self, level: int = DEFAULT_GZIP) -> None:
        self.filter_options = (level,)


def settings_of(dataset: Node) -> dict[str, Any]:
    """The options of each filter, under its name, or under its number as text."""
    settings: dict[str, Any] = {}
    for code, _, values, _ in dataset.filters():
        name = _NAMES.get(code, str(code))
        if name == "gzip" and values:
            settings[name] = values[0]
        elif name == "szip" and len(values) > 1:
            settings[name] = "ec" if values[0] & h5z.SZIP_EC_OPTION_MASK else "nn", values[1]
        else:
            settings[name] = tuple(values) if values and name != "lzf" else None
    return settings
