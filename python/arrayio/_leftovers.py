"""Removes the unfinished files that killed programs have left."""

import contextlib
import itertools
import os
import re
import sys
from pathlib import Path

from .h5 import is_hdf5

# Without a bound, the time to fill a folder with files would grow with the square of their number.
_MAX_ENTRIES = 10_000


def remove_leftovers(destination: Path) -> None:
    """Removes those that were to become `destination`. Any that cannot be examined stays."""
    pattern = re.compile(rf"\.arrayio-{re.escape(destination.name)}-[0-9A-Za-z]+")
    with contextlib.suppress(OSError), os.scandir(destination.parent) as entries:
        for entry in itertools.islice(entries, _MAX_ENTRIES):
            if pattern.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                _remove_if_abandoned(Path(entry))


def _remove_if_abandoned(path: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        with contextlib.suppress(OSError), path.open("r+b") as file:
            # A writer that is alive holds a lock.
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The signature is written last. A file that has it can be the only whole copy of its data.
            if not is_hdf5(path):
                path.unlink()
