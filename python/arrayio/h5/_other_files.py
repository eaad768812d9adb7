"""The option `other_files`, which bounds where links, virtual datasets and external storage may lead."""

import os
from pathlib import Path

from .._origin import PathLike

# The library reads it when a file is opened without the option.
VARIABLE = "ARRAYIO_OTHER_FILES"


def bound_of(option: bool | PathLike | None) -> bool | str | None:
    """The option with its folder made absolute."""
    return option if option is None or isinstance(option, bool) else str(Path(os.fsdecode(option)).absolute())


def set_for_all_files(option: bool | PathLike) -> None:
    """Makes it the default, in child processes too."""
    bound = bound_of(option)
    if isinstance(bound, str) and not Path(bound).is_dir():
        raise NotADirectoryError(f"other_files is {bound!r}, which is no folder; True allows all files, and False none")
    os.environ[VARIABLE] = bound if isinstance(bound, str) else "anywhere" if bound else "never"


def is_default(bound: bool | str | None) -> bool:
    """Whether it is the file's own folder, since neither the option nor the variable says otherwise."""
    return bound is None and os.environ.get(VARIABLE, "") in ("", "own-folder")


def allows_none(bound: bool | str | None) -> bool:
    """Whether the option, or else the variable, forbids all other files."""
    return bound is False or (bound is None and os.environ.get(VARIABLE) == "never")
