"""The ways in which libhdf5 manages the space of a file."""

import random
from pathlib import Path
from typing import Any

import h5py
from h5py import h5f

NAMES = {
    h5f.FSPACE_STRATEGY_FSM_AGGR: "fsm",
    h5f.FSPACE_STRATEGY_PAGE: "page",
    h5f.FSPACE_STRATEGY_AGGR: "aggregate",
    h5f.FSPACE_STRATEGY_NONE: "none",
}
SETTINGS: list[dict[str, Any]] = [
    {},
    {"fs_strategy": "page"},
    {"fs_strategy": "aggregate"},
    {"fs_strategy": "none"},
    {"fs_strategy": "fsm", "fs_persist": True},
    {"fs_strategy": "page", "fs_persist": True},
]


def create_empty(path: Path, seed: int) -> None:
    oldest = random.Random(seed).choice(["earliest", "v108", "v110"])
    h5py.File(path, "w", libver=(oldest, "v110"), **SETTINGS[seed % len(SETTINGS)]).close()


def name(file: Any) -> str:
    strategy, is_persistent, _ = file.id.get_create_plist().get_file_space_strategy()
    return NAMES[strategy] + (", persistent" if is_persistent else "")
