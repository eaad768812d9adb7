"""Identifiers."""

from ._ids import ObjectID
from ._missing import refuse_others
from .h5f import FileID


def get_name(obj: ObjectID) -> bytes | None:
    """The path of an object, if it has one."""
    name: str | bytes | None = obj._node.name
    return name.encode() if isinstance(name, str) else name


def get_file_id(obj: ObjectID) -> FileID:
    """The file that an object is in."""
    return FileID(obj._node.root())


__getattr__ = refuse_others(__name__)
