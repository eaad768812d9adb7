"""Runs `calls` under valgrind, with its files and the report in a folder: `extension_memory FOLDER`.

Python, NumPy and the loader have reports of their own, so only those count that have a frame of the extension.
"""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

EXTENSION = "arrayio/_native"
VALGRIND = ["valgrind", "--xml=yes", "--num-callers=30", "--error-limit=no", "--child-silent-after-fork=yes"]
# The threads of the pool never end, and what they hold counts as possibly lost.
VALGRIND += ["--leak-check=full", "--show-leak-kinds=definite", "--track-origins=yes"]
HARMLESS = [
    # Optimised safe code may compare what a `None` does not hold, and then discard the answer.
    "created by a stack allocation",
    # PyO3 and rust-numpy make these once for each process.
    "pyo3::pyclass::create_type_object",
    "numpy::borrow::shared::insert_shared",
]


def is_ours(error: ElementTree.Element) -> bool:
    """The stacks that allocated and freed the memory count too."""
    text = "".join(error.itertext())
    return EXTENSION in text and not any(mark in text for mark in HARMLESS)


def describe(error: ElementTree.Element) -> str:
    functions = "".join(f"\n    {function.text}" for function in error.iter("fn"))
    return f"{error.findtext('what') or error.findtext('xwhat/text')}{functions}"


def main() -> None:
    folder = Path(sys.argv[1])
    report = folder / "valgrind.xml"
    # Python's own allocator would hide the bounds of small objects.
    environment = {**os.environ, "PYTHONMALLOC": "malloc", "OPENBLAS_NUM_THREADS": "1"}
    program = [sys.executable, "-m", "extension_memory.calls", str(folder)]
    subprocess.run([*VALGRIND, f"--xml-file={report}", *program], env=environment, check=True)
    errors = [describe(error) for error in ElementTree.parse(report).iter("error") if is_ours(error)]
    if errors:
        sys.exit("\n".join(errors))
    print("valgrind reports no error in the extension")


main()
