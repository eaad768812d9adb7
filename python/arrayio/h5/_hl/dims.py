"""The axes of a dataset, with their labels and dimension scales."""

from collections.abc import Iterator
from typing import Any

from ..._native import Node
from . import dataset


class DimensionProxy:
    """One axis. Its scales are found by number or by name."""

    def __init__(self, node: Node, axis: int) -> None:
        self._node = node
        self._axis = axis

    @property
    def label(self) -> str:
        """The label of the axis, which may be empty."""
        return self._node.label(self._axis)

    @label.setter
    def label(self, label: str | bytes) -> None:
        self._node.set_label(self._axis, label.decode() if isinstance(label, bytes) else label)

    def attach_scale(self, dset: "dataset.Dataset") -> None:
        """Makes `dset` a scale of this axis."""
        self._node.attach_scale(self._axis, dset._node)

    def detach_scale(self, dset: "dataset.Dataset") -> None:
        """Undoes `attach_scale`."""
        self._node.detach_scale(self._axis, dset._node)

    def values(self) -> list["dataset.Dataset"]:
        """The scales."""
        return [dataset.Dataset._of(scale) for scale in self._node.scales(self._axis)]

    def items(self) -> list[tuple[str, "dataset.Dataset"]]:
        """The scales, each with the name that `make_scale` gave it."""
        return [(scale._node.scale_name() or "", scale) for scale in self.values()]

    def keys(self) -> list[str]:
        """The names of the scales."""
        return [name for name, _ in self.items()]

    def __getitem__(self, item: int | str) -> "dataset.Dataset":
        scales = self.values()
        if not scales:
            raise RuntimeError("The axis has no scales")
        return dict(reversed(self.items()))[item] if isinstance(item, str) else scales[item]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self._node.scales(self._axis))

    def _identity(self) -> tuple[Any, int]:
        return dataset.Dataset._of(self._node).id, self._axis

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DimensionProxy) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        if not self._node.is_open:
            return "<Dimension of closed HDF5 dataset>"
        return f'<"{self.label}" dimension {self._axis} of HDF5 dataset at {id(self._node)}>'


class DimensionManager:
    """The axes of a dataset, as a sequence."""

    def __init__(self, parent: "dataset.Dataset") -> None:
        self._node = parent._node

    def __getitem__(self, index: int) -> DimensionProxy:
        return DimensionProxy(self._node, range(len(self))[index])

    def __len__(self) -> int:
        return len(self._node.shape or ())

    def __iter__(self) -> Iterator[DimensionProxy]:
        return (DimensionProxy(self._node, axis) for axis in range(len(self)))

    def create_scale(self, dset: "dataset.Dataset", name: str = "") -> None:
        """The old spelling of `dset.make_scale(name)`."""
        dset.make_scale(name)

    def __repr__(self) -> str:
        if not self._node.is_open:
            return "<Dimensions of closed HDF5 dataset>"
        return f"<Dimensions of HDF5 object at {id(self._node)}>"
