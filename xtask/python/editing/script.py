"""Edits a file at random, and records the steps and the states between them."""

import contextlib
import functools
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py

from listing.hdf5_file import Listing, Names
from listing.values import Entry

from . import attributes, datasets, large, links, old_library, states, steps
from .chooser import Chooser, Steps, step
from .places import KEPT, root
from .steps import Step

WEIGHTS: dict[Callable[[Chooser], Steps], float] = {
    links.add: 10,
    links.remove: 7,
    links.rename: 6,
    links.keep: 1,
    links.copy: 0.7,
    links.make_mistake: 3,
    attributes.set_values: 12,
    attributes.duplicate: 3,
    attributes.remove: 9,
    attributes.rename: 4,
    attributes.use_scales: 0.6,
    datasets.create: 8,
    datasets.duplicate: 2,
    datasets.refer_to_new: 1,
    datasets.change: 35,
    large.change: 2,
}


def record(path: Path, options: dict[str, Any]) -> list[Entry]:
    """Rounds of `steps`, each with the `state` after them and with `churn` for that state. The first has no steps, and
    the last removes everything. libhdf5 1.10 can repeat a round that `is_old`. If libhdf5 fails at a step, there are
    fewer rounds, and one that says why.
    """
    rng = random.Random(options["seed"])
    is_atomic = options["is_atomic"]
    choose = Chooser(rng, None, not is_atomic and rng.random() < 0.5, options["donors"])
    share_viewed = 0 if is_atomic else rng.choice([0, 0.05, 0.3, 1])
    flushes = not is_atomic and rng.random() < 0.7
    for_any_library = functools.partial(random_steps, count=options["steps"], flushes=flushes)
    for_old_library = functools.partial(old_library.random_steps, count=options["steps"])
    sources: list[Callable[[Chooser], Steps]] = [lambda _: iter(()), prepare, for_any_library]
    sources += rng.choices([for_any_library, for_old_library], [2, options["has_old_rounds"]], k=options["rounds"] - 1)
    rounds = []
    for source in [*sources, remove_everything]:
        made: list[Step] = []
        try:
            with contextlib.chdir(path.parent):
                with h5py.File(path, "r+") as choose.file:
                    for chosen in source(choose):
                        made.append(chosen)
                        steps.apply(choose.file, chosen)
                        if source is not remove_everything and rng.random() < share_viewed:
                            made += filter(None, [states.view_after(choose.file, chosen)])
                with h5py.File(path) as choose.file:
                    state, churn = states.of_file(choose.file), list(old_library.churn(choose))
            rounds.append({"steps": made, "state": state, "churn": churn, "is_old": source is for_old_library})
        except (OSError, RuntimeError, KeyError, ValueError) as error:
            return [*rounds, {"failure": f"{error} after {str(made[-1:])[:200]}"}]
    return rounds


def repeat(path: Path, recorded: list[Step]) -> None:
    with contextlib.chdir(path.parent), h5py.File(path, "r+") as file:
        for each in recorded:
            steps.apply(file, each)


def edit_briefly(path: Path, seed: int) -> None:
    """Adds a dataset, an attribute or both, and checks that they and the other names are there afterwards."""
    rng = random.Random(seed)
    adds_dataset, adds_attribute = rng.choice([(True, False), (False, True), (True, True)])
    with h5py.File(path, "r+") as file:
        names = set(file)
        if adds_dataset:
            file["brief"] = list(range(rng.randrange(1, 200)))
            names.add("brief")
        if adds_attribute:
            file.attrs["brief"] = "text"
    with h5py.File(path) as file:
        assert set(file) == names
        assert file.attrs.get("brief") == ("text" if adds_attribute else None)


def prepare(choose: Chooser) -> Steps:
    yield from keep_referents(choose)
    # Two bytes of offset or length leave no room for a large dataset.
    if min(choose.file.id.get_create_plist().get_sizes()) > 2 and choose.rng.random() < 0.3:
        yield from large.create(choose)


def keep_referents(choose: Chooser) -> Steps:
    listing = Listing(choose.file, None, is_brief=True)
    listing.complete()
    yield step("group", f"/{KEPT}", track_order=False)
    for path in sorted(listing.referenced_paths):
        yield from choose.keep(path)


def random_steps(choose: Chooser, count: int, flushes: bool) -> Steps:
    """About `count` steps. Without `flushes` they make up one flush."""
    yield from large.change(choose)
    while count > 0:
        for chosen in choose.rng.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](choose):
            if flushes or chosen["action"] not in ("flush", "reopen"):
                count -= 1
                yield chosen
        if flushes and choose.rng.random() < 0.15:
            yield step(choose.rng.choice(["flush", "flush", "reopen"]), "/")


def remove_everything(choose: Chooser) -> Steps:
    """Either whole trees at once, or each link by itself, which also frees cycles."""
    for name in root(choose.file).attributes():
        yield step("remove_attr", "/", name=name)
    paths = [entry["path"] for entry in reversed(Names(choose.file).entries[1:])]
    deepest = choose.rng.choice([1, len(paths)])
    for path in paths:
        if path.count("/") <= deepest and "\N{REPLACEMENT CHARACTER}" not in path:
            yield step("remove", path)
