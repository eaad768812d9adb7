"""Answers requests until its input ends."""

import json
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import listing
from editing import script, states

from . import edit, large, live, random_file

TASKS: dict[str, Callable[[Path, Any], Any]] = {
    "describe": lambda path, _: listing.describe(path, None),
    "edit": edit.apply,
    "edit_briefly": script.edit_briefly,
    "record_script": script.record,
    "repeat_steps": script.repeat,
    "state": states.of_path,
    "follow": live.follow,
    "generate": random_file.write,
    "open": live.open_plainly,
    "probe_large": large.probe,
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
