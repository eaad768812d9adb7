"""Groups."""

from ._ids import ObjectID
from ._missing import refuse_others
from .h5p import PropOCID


class GroupID(ObjectID):
    """The `id` of a group."""

    def get_create_plist(self) -> PropOCID:
        """The properties with which it was made."""
        return PropOCID(self._node)

    def get_num_objs(self) -> int:
        """The number of its links."""
        return self._node.count()


__getattr__ = refuse_others(__name__)
