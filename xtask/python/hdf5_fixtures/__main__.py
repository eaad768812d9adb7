"""Usage: hdf5_fixtures FOLDER. Writes the files, then the expected values of all files in FOLDER."""

import os
import sys
from pathlib import Path

import listing

from . import (  # noqa: F401
    applications,
    datatypes,
    groups,
    headers,
    layouts,
    parts,
    patched,
    references,
    superblocks,
    virtual,
)
from .registry import FIXTURES
from .timestamps import freeze

os.chdir(sys.argv[1])
for write in FIXTURES:
    write()
for path in [*Path().glob("*.h5"), *Path().glob("*.nc")]:
    freeze(path)
    if not Path(f"{path}.jsonl").exists():
        listing.write_beside(path)
