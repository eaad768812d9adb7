"""Usage: listing FOLDER. Writes the expected values beside each .h5, .npy and .npz file in FOLDER."""

import sys
from pathlib import Path

from . import write_beside

for path in Path(sys.argv[1]).iterdir():
    if path.suffix in (".h5", ".npy", ".npz"):
        write_beside(path)
