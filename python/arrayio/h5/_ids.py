"""What the identifiers of groups, datasets and committed datatypes have in common."""

import functools
from collections.abc import Hashable
from typing import Any

from .._native import Node
from ._missing import LowLevel


class Identified:
    """A high-level object, which makes its identifier only when that is asked for."""

    _node: Node
    _id: Any


class ObjectID(LowLevel):
    """Equal for one object of one file, under whatever name it was opened. False once the file is closed."""

    def __init__(self, node: Node) -> None:
        self._node = node

    @functools.cached_property
    def _identity(self) -> Hashable:
        return (self._node.state.key, self._node.address) if self._node.is_open else self._node

    @property
    def valid(self) -> bool:
        """Whether its file is open, and no rollback has taken it away."""
        return self._node.is_open

    @property
    def id(self) -> int:
        """A number for it, which no C library knows. Zero once its file is closed."""
        return id(self._node) if self else 0

    @property
    def fileno(self) -> Hashable:
        """Equal for the objects of one file."""
        return self._node.state.key

    def close(self) -> None:
        """Lets go of the object. Its file stays open for any others."""
        self._node = Node.without_file()

    def __bool__(self) -> bool:
        return self.valid

    def __eq__(self, other: object) -> bool:
        # A new object can have the address of one that was rolled back.
        if not isinstance(other, ObjectID) or self._node.is_gone != other._node.is_gone:
            return False
        return self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)
