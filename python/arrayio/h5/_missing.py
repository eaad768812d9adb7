"""The error for the parts of h5py's low-level API that the stand-in lacks. Type checkers see none of this."""

from typing import TYPE_CHECKING, Any, NoReturn


def _refusal(owner: str, name: str) -> AttributeError:
    reason = "arrayio has h5py's high-level API, and only a part of its low-level one; see help(arrayio.h5)"
    return AttributeError(f"{owner} has no {name!r}: {reason}")


def refuse_others(module: dict[str, Any]) -> None:
    """Gives the module with these globals a `__getattr__`."""

    def refuse(name: str) -> NoReturn:
        raise _refusal(module["__name__"], name)

    module["__getattr__"] = refuse


class LowLevel:
    """A class of which h5py has more methods."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise _refusal(type(self).__name__, name)
