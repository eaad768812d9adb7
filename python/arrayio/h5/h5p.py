"""The properties with which an object was made, or is to be."""

from typing import Any

from numpy.typing import NDArray

from .._native import Node
from ._missing import LowLevel, refuse_others

CRT_ORDER_TRACKED, CRT_ORDER_INDEXED = 1, 2
DATASET_CREATE = "dataset"


class PropOCID(LowLevel):
    """The creation properties of a group or a file."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def get_link_creation_order(self) -> int:
        """The `CRT_ORDER` flags of its links."""
        return (CRT_ORDER_TRACKED | CRT_ORDER_INDEXED) * self._node.tracks_order()[0]

    def get_attr_creation_order(self) -> int:
        """The `CRT_ORDER` flags of its attributes."""
        return (CRT_ORDER_TRACKED | CRT_ORDER_INDEXED) * self._node.tracks_order()[1]

    def get_obj_track_times(self) -> bool:
        """Whether it records times."""
        return any(self._node.times())


class PropDCID(PropOCID):
    """The creation properties of a dataset."""

    def get_layout(self) -> int:
        """`h5d.CONTIGUOUS`, `h5d.CHUNKED` and so on."""
        return self._node.layout()

    def get_chunk(self) -> tuple[int, ...]:
        """The shape of the chunks."""
        if chunks := self._node.chunk_shape():
            return chunks
        raise ValueError("The layout is not chunked")

    def get_nfilters(self) -> int:
        """The number of filters."""
        return len(self._node.filters())

    def get_filter(self, filter_idx: int) -> tuple[int, int, tuple[int, ...], bytes]:
        """The id, flags, values and name of a filter."""
        code, flags, values, name = self._node.filters()[filter_idx]
        return code, flags, tuple(values), name.encode()

    def get_filter_by_id(self, filter_code: int) -> tuple[int, tuple[int, ...], bytes] | None:
        """The flags, values and name of a filter, if it is used."""
        filters = map(self.get_filter, range(self.get_nfilters()))
        return next((found[1:] for found in filters if found[0] == filter_code), None)

    def get_external_count(self) -> int:
        """The number of external files."""
        return len(self._node.external_files())


class NewDataset(LowLevel):
    """The properties for `h5d.create`."""

    def __init__(self) -> None:
        self._options: dict[str, Any] = {}

    def set_chunk(self, chunksize: tuple[int, ...]) -> None:
        """Stores it in chunks."""
        self._options["chunks"] = chunksize

    def set_fill_value(self, value: NDArray[Any]) -> None:
        """Sets what unwritten elements read as."""
        self._options["fillvalue"] = value


def create(cls: str) -> NewDataset:
    """Empty properties. `cls` is `DATASET_CREATE`."""
    if cls != DATASET_CREATE:
        raise ValueError("arrayio has only the property list DATASET_CREATE")
    return NewDataset()


__getattr__ = refuse_others(__name__)
