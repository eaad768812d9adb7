"""Makes `import h5py` give the stand-in, in one script or in every program of this Python environment."""

import argparse
import runpy
import sys
import sysconfig
from pathlib import Path

from ._install import FOLDER, install


def main() -> None:
    """Runs the script, or turns the switch."""
    parser = argparse.ArgumentParser(prog="python -m arrayio.h5", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("on", help="use the stand-in in this environment")
    actions.add_parser("off", help="undo that")
    script = actions.add_parser("run", help="run one script on the stand-in")
    script.add_argument("script", type=Path)
    script.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.action == "run":
        _run(options.script, options.arguments)
        return
    try:
        _switch(is_on=options.action == "on")
    except OSError as error:
        parser.exit(1, f"{error}\nUse a virtual environment, or put {FOLDER} on PYTHONPATH.\n")


def _run(script: Path, arguments: list[str]) -> None:
    """The script finds its arguments and its neighbours as if Python had started it."""
    sys.argv = [str(script), *arguments]
    if not sys.flags.safe_path:
        sys.path[0] = str(script.resolve().parent)
    install()
    runpy.run_path(str(script), run_name="__main__")


def _switch(is_on: bool) -> None:
    """Writes or removes a `.pth` file, whose line Python runs at each start."""
    path = Path(sysconfig.get_path("purelib"), "arrayio-as-h5py.pth")
    if is_on:
        path.write_text(f"import sys; sys.path.insert(0, {FOLDER!a})\n")
    else:
        path.unlink(missing_ok=True)
    print(f"`import h5py` {'now gives' if is_on else 'no longer gives'} the stand-in ({path})")


if __name__ == "__main__":
    main()
