"""References."""

from typing import Any

from .._native import Reference, RegionReference
from . import _paths, h5i, h5o
from ._ids import ObjectID
from ._missing import refuse_others
from .h5s import SpaceID

__all__ = ["Reference", "RegionReference"]

OBJECT, DATASET_REGION = range(2)


def create(loc: ObjectID, name: bytes, ref_type: int, space: SpaceID | None = None) -> Reference:
    """A reference to the `OBJECT` at a path from `loc`, or to the `DATASET_REGION` that `space` selects of it."""
    node = loc._node if name == b"." else _paths.open_at(loc._node, name)
    if ref_type == OBJECT:
        return node.reference()
    if ref_type != DATASET_REGION or space is None:
        raise ValueError("The type of a reference is OBJECT, or DATASET_REGION with a dataspace")
    return node.region_reference(space._selection)


def dereference(ref: Reference, id: ObjectID, oapl: None = None) -> Any:
    """The identifier of the object that `ref` points to, in the file of `id`. `None` for a null reference."""
    return h5o._id_of(_paths.dereference(id._node, ref)) if ref else None


def get_region(ref: RegionReference, id: ObjectID) -> SpaceID | None:
    """The dataspace of the dataset that `ref` points into, with its part selected. `None` for a null reference."""
    if not isinstance(ref, RegionReference):
        raise TypeError(f"A RegionReference is needed, not {type(ref)}")
    if not ref:
        return None
    dataset = id._node.dereference(ref)
    return SpaceID(dataset.shape, dataset.max_shape(), id._node.region(ref))


def get_obj_type(ref: Reference, id: ObjectID) -> int | None:
    """`h5g.GROUP`, `h5g.DATASET` or `h5g.TYPE` for what `ref` points to. `None` for a null reference."""
    return id._node.dereference(ref).kind if ref else None


def get_name(ref: Reference, loc: ObjectID) -> bytes | None:
    """The path of the object that `ref` points to."""
    found = dereference(ref, loc)
    return None if found is None else h5i.get_name(found)


refuse_others(globals())
