"""ncdump, nccopy and ncks have to give the same on both libraries: `tools LIBRARY FOLDER PREFIX FILE...`.

What they write is compared as the real ncdump shows it, with the storage of each variable.
"""

import re
import sys
from pathlib import Path

from .running import assert_same, attempt

# The command line, and whether it takes the name of a file to write.
COMMANDS = [
    (["ncdump", "-s"], False),
    (["ncks"], False),
    (["nccopy"], True),
    (["nccopy", "-d4", "-s"], True),
    (["ncks", "-h", "-O", "-4", "-L1"], True),
]


def outcome(library: Path | None, tools: Path, command: list[str], file: Path, copy: Path | None) -> str:
    done = attempt(library, tools / command[0], *command[1:], file, *filter(None, [copy]))
    if copy and done.returncode == 0:
        done = attempt(None, tools / "ncdump", "-s", copy)
        copy.unlink()
    return f"{done.returncode}\n" + re.sub(r",hdf5=[\d.]+", "", done.stdout)


def main(library: str, folder: str, prefix: str, *files: str) -> None:
    successes = 0
    for file in map(Path, files):
        for command, writes in COMMANDS:
            copy = Path(folder, "copy.nc") if writes else None
            theirs, ours = (outcome(side, Path(prefix, "bin"), command, file, copy) for side in (None, Path(library)))
            assert_same(f"{' '.join(command)} {file}", theirs, ours)
            successes += ours.startswith("0\n")
    assert successes, "no command has succeeded"
    print(f"netCDF's tools agree in {len(files) * len(COMMANDS)} runs on {len(files)} files; {successes} succeed")


if __name__ == "__main__":
    main(*sys.argv[1:])
