"""Usage: hdf5_fixtures FOLDER. Writes the files, then the expected values of all files in FOLDER."""

import os
import sys
from pathlib import Path

import listing

from . import applications  # noqa: F401 (registers its fixtures)
from .registry import FIXTURES

os.chdir(sys.argv[1])
for write in FIXTURES:
    write()
for path in [*Path().glob("*.h5"), *Path().glob("*.nc")]:
    listing.write_beside(path)
