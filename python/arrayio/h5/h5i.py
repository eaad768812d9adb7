"""Identifiers."""

from ._ids import ObjectID
from ._listing import as_bytes
from ._missing import refuse_others
from ._properties import PropInstanceID
from ._types import TypeID
from .h5a import AttrID
from .h5d import DatasetID
from .h5f import FileID
from .h5g import GroupID
from .h5s import SpaceID

BADID, FILE, GROUP, DATATYPE, DATASPACE, DATASET, ATTR, GENPROP_LST = -1, 1, 2, 3, 4, 5, 7, 11
_KINDS: dict[type, int] = {
    FileID: FILE,
    GroupID: GROUP,
    TypeID: DATATYPE,
    SpaceID: DATASPACE,
    DatasetID: DATASET,
    AttrID: ATTR,
    PropInstanceID: GENPROP_LST,
}


def get_type(obj: object) -> int:
    """`FILE`, `GROUP`, `DATASET` and so on, or `BADID` once it is closed."""
    return next((kind for cls, kind in _KINDS.items() if isinstance(obj, cls) and obj), BADID)


def get_name(obj: ObjectID | AttrID) -> bytes | None:
    """The path of an object, if it has one. For an attribute it is that of its object."""
    name = obj._node.name
    return None if name is None else as_bytes(name)


def get_file_id(obj: ObjectID | AttrID) -> FileID:
    """The file that an object is in. Closing this identifier leaves the object open."""
    file = FileID(obj._node.root())
    file._closes_objects = False
    return file


refuse_others(globals())
