"""Dimension scales."""

from ._missing import refuse_others
from ._openings import DATASET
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


__getattr__ = refuse_others(__name__)
