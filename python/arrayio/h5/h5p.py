"""Property lists: the settings with which an object was made or opened, or is to be.

Unlike h5py, this has no lists for link access, and no settings for address sizes, file space, the storage of attributes
or the view of a virtual dataset. Times are not tracked by default.
"""

from typing import TypeVar

from ._dataset_properties import PropDCID
from ._file_properties import PropFAID, PropFCID
from ._missing import refuse_others
from ._properties import (
    CRT_ORDER_INDEXED,
    CRT_ORDER_TRACKED,
    PropCopyID,
    PropDAID,
    PropDXID,
    PropGCID,
    PropInstanceID,
    PropLCID,
    PropOCID,
)

__all__ = [
    "CRT_ORDER_INDEXED", "CRT_ORDER_TRACKED", "PropCopyID", "PropDAID", "PropDCID", "PropDXID", "PropFAID", "PropFCID",
    "PropGCID", "PropInstanceID", "PropLCID", "PropOCID",
]  # fmt: skip

_Properties = TypeVar("_Properties", bound=PropInstanceID)

DEFAULT = None
FILE_CREATE = PropFCID
FILE_ACCESS = PropFAID
GROUP_CREATE = PropGCID
LINK_CREATE = PropLCID
OBJECT_CREATE = PropOCID
OBJECT_COPY = PropCopyID
DATASET_CREATE = PropDCID
DATASET_ACCESS = PropDAID
DATASET_XFER = PropDXID


def create(cls: type[_Properties]) -> _Properties:
    """A list with the defaults. `cls` is `DATASET_CREATE`, `FILE_ACCESS` and so on."""
    return cls()


refuse_others(globals())
