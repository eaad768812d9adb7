"""Answers requests until its input ends."""

import json
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py

import listing
from editing import script, states, strategies

from . import live, random_file


def probe_large(path: Path, name: str) -> dict[str, int]:
    """The length and last element of a dataset, or of a group whose members are named by their numbers."""
    with h5py.File(path) as file:
        data = file[name]
        last = data[-1] if isinstance(data, h5py.Dataset) else data[str(len(data) - 1)][()]
        return {"length": len(data), "last": int(last)}


TASKS: dict[str, Callable[[Path, Any], Any]] = {
    "create_empty": strategies.create_empty,
    "describe": lambda path, _: listing.describe(path, None),
    "edit_briefly": script.edit_briefly,
    "record_script": script.record,
    "repeat_steps": script.repeat,
    "state": states.of_path,
    "follow": live.follow,
    "generate": random_file.write,
    "open": live.open_plainly,
    "probe_large": probe_large,
}

# libhdf5 can loop for ever when it closes a paged file, even one that is all its own.
TIME_LIMITS = dict.fromkeys(["edit_briefly", "record_script", "repeat_steps"], 40)

for line in sys.stdin:
    task, path, argument = json.loads(line)
    signal.alarm(TIME_LIMITS.get(task, 0))
    try:
        answer = {"result": TASKS[task](Path(path), argument)}
    except Exception:
        answer = {"error": traceback.format_exc()}
    signal.alarm(0)
    print(json.dumps(answer), flush=True)
