"""Usage: numpy_reference TASK FOLDER [ARGUMENT...]."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from . import cases, large

TASKS: dict[str, Callable[..., None]] = {
    "write-cases": cases.write,
    "check-cases": cases.check,
    "write-large": large.write,
    "check-large": large.check,
}

warnings.simplefilter("ignore")
task, folder, *arguments = sys.argv[1:]
TASKS[task](Path(folder), *arguments)
