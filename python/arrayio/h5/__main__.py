"""Makes `import h5py` give the stand-in in every program of this Python environment, or undoes that."""

import argparse
import sysconfig
from pathlib import Path

from ._install import FOLDER


def main() -> None:
    """Writes or removes a `.pth` file, whose line Python runs at each start."""
    parser = argparse.ArgumentParser(prog="python -m arrayio.h5", description=__doc__)
    parser.add_argument("switch", choices=("on", "off"))
    is_on = parser.parse_args().switch == "on"
    path = Path(sysconfig.get_path("purelib"), "arrayio-as-h5py.pth")
    try:
        if is_on:
            path.write_text(f"import sys; sys.path.insert(0, {FOLDER!a})\n")
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        parser.exit(1, f"{error}\nUse a virtual environment, or put {FOLDER} on PYTHONPATH.\n")
    print(f"`import h5py` {'now gives' if is_on else 'no longer gives'} the stand-in ({path})")


if __name__ == "__main__":
    main()
