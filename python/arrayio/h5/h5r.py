"""References."""

from .._native import Reference, RegionReference
from . import h5i, h5o
from ._ids import ObjectID
from ._missing import refuse_others

__all__ = ["Reference", "RegionReference", "dereference", "get_name"]


def dereference(ref: Reference, id: ObjectID) -> ObjectID | None:
    """The object that `ref` points to, in the file of `id`. `None` for a null reference."""
    return h5o._id_of(id._node.dereference(ref)) if ref else None


def get_name(ref: Reference, loc: ObjectID) -> bytes | None:
    """The path of the object that `ref` points to."""
    found = dereference(ref, loc)
    return None if found is None else h5i.get_name(found)


__getattr__ = refuse_others(__name__)
