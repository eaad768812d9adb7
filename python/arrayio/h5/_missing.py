"""The error for the parts of h5py's low-level API that the stand-in lacks."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn


def _refusal(owner: str, name: str) -> AttributeError:
    reason = "arrayio has h5py's high-level API, and only the part of its low-level one that docs/python.md lists"
    return AttributeError(f"{owner} has no {name!r}: {reason}")


def refuse_others(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of a module."""

    def refuse(name: str) -> NoReturn:
        raise _refusal(module, name)

    return refuse


class LowLevel:
    """A class of which h5py has more methods."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise _refusal(type(self).__name__, name)
