"""Runs a program on either library."""

import difflib
import itertools
import os
import re
import subprocess
from pathlib import Path

# The addresses in references, and the type of a scale's axis, whose sign differs among libhdf5's own versions.
INCIDENTAL = re.compile(r'(?<=GROUP )\d+|(?<=DATASET )\d+|H5T_STD_.32LE(?= "dimension")')


def environment(library: Path | None) -> dict[str, str]:
    """Without `library`, programs run on their own libhdf5."""
    return os.environ | ({"LD_PRELOAD": str(library)} if library else {})


def attempt(library: Path | None, *command: object, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    return subprocess.run(
        words, env=environment(library), cwd=folder, capture_output=True, text=True, errors="backslashreplace"
    )


def output(library: Path | None, *command: object, folder: Path | None = None) -> str:
    done = attempt(library, *command, folder=folder)
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stderr}"
    return done.stdout


def assert_same(what: object, expected: str, found: str) -> None:
    if expected != found:
        lines = difflib.unified_diff(expected.splitlines(), found.splitlines(), "libhdf5", "arrayio", n=1, lineterm="")
        raise AssertionError("\n".join([f"{what} differs:", *itertools.islice(lines, 60)]))
