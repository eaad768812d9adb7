"""The base of property lists, and those for groups, links, copies and the access to datasets."""

import copy
from typing import Self

from .._native import Node
from ._missing import LowLevel

CRT_ORDER_TRACKED, CRT_ORDER_INDEXED = 1, 2
# The slots, the bytes and the preference for chunks that were read whole, as libhdf5 has them by default.
DEFAULT_CHUNK_CACHE = 8191, 8 << 20, 0.75


class PropInstanceID(LowLevel):
    """Settings for a call. Each starts at the default that its class has."""

    def copy(self) -> Self:
        """A list with the same settings."""
        return copy.copy(self)

    def close(self) -> None:
        """There is nothing to release."""


class PropOCID(PropInstanceID):
    """The properties with which any object is made."""

    _attr_order = 0
    _tracks_times = False

    @classmethod
    def _of(cls, node: Node) -> Self:
        made = cls()
        made._take_from(node)
        return made

    def _take_from(self, node: Node) -> None:
        self._attr_order = (CRT_ORDER_TRACKED | CRT_ORDER_INDEXED) * node.tracks_order()[1]
        self._tracks_times = any(node.times())

    def get_attr_creation_order(self) -> int:
        """The `CRT_ORDER` flags of its attributes."""
        return self._attr_order

    def set_attr_creation_order(self, flags: int) -> None:
        """With `CRT_ORDER_TRACKED`, its attributes keep the order in which they are made."""
        self._attr_order = flags

    def get_obj_track_times(self) -> bool:
        """Whether it records times."""
        return self._tracks_times

    def set_obj_track_times(self, track_times: bool) -> None:
        """Sets whether it records times. By default it does not."""
        self._tracks_times = bool(track_times)


class PropGCID(PropOCID):
    """The properties with which a group is made."""

    _link_order = 0

    def _take_from(self, node: Node) -> None:
        super()._take_from(node)
        self._link_order = (CRT_ORDER_TRACKED | CRT_ORDER_INDEXED) * node.tracks_order()[0]

    def get_link_creation_order(self) -> int:
        """The `CRT_ORDER` flags of its links."""
        return self._link_order

    def set_link_creation_order(self, flags: int) -> None:
        """With `CRT_ORDER_TRACKED`, its links keep the order in which they are made."""
        self._link_order = flags


class PropLCID(PropInstanceID):
    """The properties with which a link is made. Missing groups are always made, and a name says its own encoding."""

    _makes_groups = False
    _encoding = 0

    def get_create_intermediate_group(self) -> bool:
        """What was set."""
        return self._makes_groups

    def set_create_intermediate_group(self, create: bool) -> None:
        """Asks for the missing groups on a path to be made."""
        self._makes_groups = bool(create)

    def get_char_encoding(self) -> int:
        """What was set."""
        return self._encoding

    def set_char_encoding(self, encoding: int) -> None:
        """Says that names are `h5t.CSET_ASCII` or `h5t.CSET_UTF8`."""
        self._encoding = encoding


class PropCopyID(PropInstanceID):
    """The properties for `h5o.copy`."""

    _flags = 0

    def get_copy_object(self) -> int:
        """The `h5o.COPY` flags."""
        return self._flags

    def set_copy_object(self, flags: int) -> None:
        """Sets the `h5o.COPY` flags."""
        self._flags = flags


class PropDAID(PropInstanceID):
    """The properties with which a dataset is opened."""

    _chunk_cache = DEFAULT_CHUNK_CACHE

    def get_chunk_cache(self) -> tuple[int, int, float]:
        """What was set."""
        return self._chunk_cache

    def set_chunk_cache(self, rdcc_nslots: int, rdcc_nbytes: int, rdcc_w0: float) -> None:
        """A hint without effect, since the datasets of a file share one cache."""
        self._chunk_cache = rdcc_nslots, rdcc_nbytes, rdcc_w0


class PropDXID(PropInstanceID):
    """The properties for a read or a write, of which there are none without MPI."""
