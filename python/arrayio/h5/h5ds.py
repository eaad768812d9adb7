"""Dimension scales."""

from collections.abc import Callable
from typing import Any

from ._missing import refuse_others
from ._openings import DATASET
from ._paths import first_result
from .h5d import DatasetID


def is_scale(dset: DatasetID) -> bool:
    """Whether the dataset is a dimension scale."""
    return dset._node.kind == DATASET and dset._node.scale_name() is not None


def get_scale_name(dscale: DatasetID) -> bytes:
    """The name that a scale has as such."""
    return (dscale._node.scale_name() or "").encode()


def is_attached(dset: DatasetID, dscale: DatasetID, idx: int) -> bool:
    """Whether the scale is attached to that axis."""
    return dscale in map(DatasetID, dset._node.scales(idx))


def set_scale(dset: DatasetID, dimname: bytes = b"") -> None:
    """Makes the dataset a dimension scale, with a name as such."""
    dset._node.make_scale(dimname.decode())


def attach_scale(dset: DatasetID, dscale: DatasetID, idx: int) -> None:
    """Attaches the scale to an axis."""
    dset._node.attach_scale(idx, dscale._node)


def detach_scale(dset: DatasetID, dscale: DatasetID, idx: int) -> None:
    """Undoes `attach_scale`."""
    dset._node.detach_scale(idx, dscale._node)


def get_num_scales(dset: DatasetID, dim: int) -> int:
    """The number of scales that an axis has."""
    return len(dset._node.scales(dim))


def get_label(dset: DatasetID, idx: int) -> bytes:
    """The label of an axis, which may be empty."""
    return dset._node.label(idx).encode()


def set_label(dset: DatasetID, idx: int, label: bytes) -> None:
    """Sets the label of an axis."""
    dset._node.set_label(idx, label.decode())


def iterate(dset: DatasetID, dim: int, func: Callable[[DatasetID], Any], startidx: int = 0) -> Any:
    """Calls `func` for each scale of an axis from number `startidx` on, until it returns something."""
    return first_result(func(DatasetID(scale)) for scale in dset._node.scales(dim)[startidx:])


refuse_others(globals())
