"""h5ls, h5dump and h5repack have to give the same on both libraries: `hdf5_tools LIBRARY FOLDER PREFIX`."""

import sys
from pathlib import Path

from .running import INCIDENTAL, assert_same, attempt, output

FIXTURES = Path(__file__).parents[3] / "fixtures/hdf5"
SETTINGS = ["superblock_1", "superblock_extension", "offsets_4_lengths_8", "free_space_paged", "free_space_persistent"]
# A command line, and the fixtures that it is given.
LISTINGS = [
    (["h5ls", "-r"], ["external_links"]),
    (["h5dump", "-H"], ["header_continuations_1_8"]),
    (["h5dump", "-B", "-n"], SETTINGS),
]
REPACKED = ["climate", "external_storage", "virtual_same_file_1_10", "free_space_paged"]


def repacked(library: Path | None, tools: Path, name: str, copy: Path) -> str:
    """What the real h5dump shows of a copy whose datasets all get new chunks, and so are read and written."""
    output(library, tools / "h5repack", "-f", "GZIP=1", "-m", "1", f"{name}.h5", copy, folder=FIXTURES)
    return INCIDENTAL.sub("", output(None, tools / "h5dump", copy, folder=FIXTURES))


def main(library: str, folder: str, prefix: str) -> None:
    sides, tools, copy = (None, Path(library)), Path(prefix, "bin"), Path(folder, "copy.h5").absolute()
    for (tool, *options), names in LISTINGS:
        for name in names:
            listings = (output(side, tools / tool, *options, FIXTURES / f"{name}.h5") for side in sides)
            assert_same(f"{tool} {name}", *listings)
    for name in REPACKED:
        assert_same(f"h5repack {name}", *(repacked(side, tools, name, copy) for side in sides))
    source = FIXTURES / "user_defined_link.h5"
    done = attempt(Path(library), tools / "h5copy", "-E", "-i", source, "-o", copy, "-s", "/", "-d", "/copy")
    assert done.returncode != 0, "a copy has lost a link without a word"
    assert "user-defined link" in done.stderr, done.stderr
    print("HDF5's tools agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
