"""The C program of crates/arrayio-c/tests, and the programs that have to be refused:
`program LIBRARY FOLDER [--valgrind] PREFIX...`, where each prefix has an installation of libhdf5.
"""

import re
import sys
from pathlib import Path

from .running import INCIDENTAL, assert_same, attempt, output

SOURCES = Path(__file__).parents[3] / "crates/arrayio-c/tests"
FALSE_ALARMS = Path(__file__).parents[2] / "valgrind.supp"
VALGRIND = ["valgrind", "--quiet", "--error-exitcode=9", "--leak-check=full", f"--suppressions={FALSE_ALARMS}"]
# The threads of the pool never end, and what they hold counts as possibly lost.
VALGRIND += ["--show-leak-kinds=definite,indirect", "--errors-for-leak-kinds=definite,indirect"]
OLD_PROGRAM = "import ctypes; ctypes.CDLL(None).H5check_version(1, 10, 8)"


def exported(library: Path) -> set[str]:
    return {line.split()[-1] for line in output(None, "nm", "-D", "--defined-only", library).splitlines()}


def check_names(library: Path, prefix: Path) -> None:
    header = output(None, "cc", "-E", "-P", f"-I{prefix}/include", prefix / "include/hdf5.h")
    public = set(re.findall(r"\bH5\w+", header)) & exported(prefix / "lib/libhdf5.so")
    assert len(public) > 1000, f"only {len(public)} public names were found"
    assert not (missing := public - exported(library)), f"calls would reach libhdf5: {sorted(missing)}"


def check_program(library: Path, folder: Path, prefix: Path, runner: list[str]) -> None:
    program, theirs, ours = (folder / f"{prefix.name}-{name}" for name in ("program", "theirs", "ours"))
    linking = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lhdf5_hl", "-lhdf5", "-pthread"]
    output(None, "cc", "-g", "-o", program, f"-I{prefix}/include", *sorted(SOURCES.glob("*.c")), *linking)
    theirs.mkdir()
    ours.mkdir()
    expected = output(None, program, folder=theirs)
    assert_same(program, expected, output(library, *runner, program, "threads", folder=ours))
    for name in sorted(file.name for file in theirs.glob("*.h5")):
        dumps = (output(None, prefix / "bin/h5dump", name, folder=side) for side in (theirs, ours))
        assert_same(name, *(INCIDENTAL.sub("", dump) for dump in dumps))
    print(f"{prefix.name}: the C program prints the same {len(expected.splitlines())} lines, and writes the same")


def check_refusals(library: Path) -> None:
    for code, advice in (("import h5py", "arrayio.h5"), (OLD_PROGRAM, "built for HDF5 1.10.8")):
        done = attempt(library, sys.executable, "-c", code)
        assert done.returncode == 1, f"{code} ended with {done.returncode}"
        assert advice in done.stderr, done.stderr


def main(library: str, folder: str, *prefixes: str) -> None:
    for prefix in (Path(prefix) for prefix in prefixes if prefix != "--valgrind"):
        check_names(Path(library), prefix)
        check_program(Path(library), Path(folder), prefix, VALGRIND if "--valgrind" in prefixes else [])
    check_refusals(Path(library))


if __name__ == "__main__":
    main(*sys.argv[1:])
