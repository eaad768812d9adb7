"""Runs the program under test, which is the first argument of every check that uses this."""

import os
import subprocess
import sys
from pathlib import Path

FIXTURES = Path(__file__).parents[2] / "fixtures"


def run(
    *arguments: str | Path, status: int | None = 0, env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """With `status=None`, any status will do."""
    command = [sys.argv[1], *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, env=os.environ | (env or {}))
    assert status in (None, result.returncode), f"{command} ended with {result.returncode}: {result.stderr}"
    return result
