"""Puts the stand-in into `sys.modules` in its own place, which is then what `import h5py` gives."""

import importlib
import importlib.util
import sys
from pathlib import Path

del sys.modules[__name__]
if importlib.util.find_spec("arrayio"):
    importlib.import_module("arrayio.h5._install").take_the_name()
else:
    # A program of another environment has inherited PYTHONPATH, and keeps its own h5py.
    sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    importlib.import_module(__name__)
