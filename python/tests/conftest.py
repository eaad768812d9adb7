import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_python():
    """Runs a program in another interpreter, and returns what it printed."""

    def run(program, status=0):
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout

    return run


@pytest.fixture
def as_on_nfs(monkeypatch, tmp_path_factory):
    """Programs that the test starts find the behaviour of `nfs.c`."""
    library = tmp_path_factory.mktemp("library") / "nfs.so"
    subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("nfs.c"), "-o", library], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(library))
