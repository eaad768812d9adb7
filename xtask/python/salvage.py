"""Usage: salvage ARRAYIO FOLDER COUNT. Cuts files at random, and judges what `convert --salvage` makes of them.

The judge is libhdf5: it reads the uncut file and the copy. Whatever differs has to be named as lost.
"""

import math
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import h5py
import numpy as np

import listing
from command import run
from hdf5_fixtures.registry import FORMATS, create
from hdf5_reference.random_file import add_dataset, random_file_settings, write_part
from listing.values import Entry

CUTS_PER_FILE = 10


def write_file(path: Path, random: Random) -> None:
    """Comes back to its objects as a measurement does, so that parts of each lie all over the file."""
    settings = random_file_settings(random)
    with create(str(path), random.choice(["earliest", *FORMATS]), **settings) as file:
        groups = [file]
        datasets: list[Any] = []
        for step in range(random.randint(5, 40)):
            action = random.choice(["dataset", "dataset", "group", "attribute", "attribute", "write", "links"])
            if action == "dataset" or not datasets:
                add_dataset(random, parent := random.choice(groups), name := f"data_{step}")
                datasets.append(parent[name])
            elif action == "group":
                groups.append(random.choice(groups).create_group(f"group_{step}"))
            elif action == "attribute":
                owner = random.choice(groups + datasets)
                for number in range(random.choice([1, 1, 12])):
                    owner.attrs[f"note_{step}_{number}"] = random.choice([f"text {step}", step, np.arange(40) + step])
            elif action == "write":
                write_part(random, random.choice(datasets))
            else:
                group = random.choice(groups)
                for number in range(12):
                    group[f"small_{step}_{number}"] = 100 * step + number
            if random.random() < 0.3:
                file.flush()


@dataclass
class Losses:
    """What the command has said of one object."""

    is_gone: bool = False
    may_lack_members: bool = False
    may_lack_attributes: bool = False
    attributes: set[str] = field(default_factory=set)
    boxes: list[tuple[slice, ...]] = field(default_factory=list)


def parse(report: str) -> dict[str, Losses]:
    losses: dict[str, Losses] = defaultdict(Losses)
    for path, rest in re.findall(r"^error: (/[^\s:]*):? (.*)$", report, re.MULTILINE):
        own, is_header = losses[path], rest.startswith("part of its header")
        own.is_gone |= rest.startswith("is lost")
        own.may_lack_members |= is_header or rest.startswith("members")
        own.may_lack_attributes |= is_header or rest.startswith("attributes")
        own.attributes.update(re.findall(r'^the attribute "(.*?)" is lost', rest))
        for box in re.findall(r"^the elements \[(.*?)\] are lost", rest):
            own.boxes.append(tuple(slice(int(start), int(end)) for start, end in re.findall(r"(\d+):(\d+)", box)))
    return losses


def original_paths(original: Path) -> dict[str, str]:
    """The real names of objects, by those that they get if their names are lost."""
    names = {}
    with h5py.File(original) as file:
        file.visititems(lambda path, item: names.update({f"unnamed_at_{h5py.h5o.get_info(item.id).addr}": path}))
    return {unnamed: path.rpartition("/")[2] for unnamed, path in names.items()}


def judge_values(original: Entry, copy: Entry, losses: Losses, dataset: Any, tally: Counter[str]) -> None:
    assert copy["shape"] == original["shape"], "the shape differs"
    is_lost = np.zeros(original["shape"], bool)
    for box in losses.boxes:
        is_lost[box] = True
    for lost, right, found in zip(is_lost.flat, original["values"], copy["values"], strict=True):
        assert lost or found == right, f"{found} passes for intact, but was {right}"
    if is_lost.any() and dataset.dtype.kind in "iuf":
        assert (dataset[...][is_lost] == dataset.fillvalue).all() or np.isnan(dataset.fillvalue), "not the fill value"
    tally["elements named as lost"] += int(is_lost.sum())
    tally["elements intact"] += math.prod(original["shape"]) - int(is_lost.sum())


def judge(originals: dict[str, Entry], names: dict[str, str], copy: Path, report: str, tally: Counter[str]) -> None:
    def real(path: str) -> str:
        return "/".join(names.get(name, name) for name in path.split("/"))

    losses = defaultdict(Losses, {real(path): own for path, own in parse(report).items()})
    copies = {real(entry["path"]): entry for entry in listing.describe(copy, None)}
    assert copies.keys() <= originals.keys(), f"made up: {copies.keys() - originals.keys()}"
    with h5py.File(copy) as file:
        for path, original in originals.items():
            own, parent = losses[path], path.rpartition("/")[0] or "/"
            if (entry := copies.get(path)) is None:
                assert own.is_gone or parent not in copies or losses[parent].may_lack_members, f"{path} has vanished"
                continue
            assert entry["kind"] == original["kind"], f"{path} has become a {entry['kind']}"
            attributes = entry.get("attrs", {})
            assert all(original["attrs"][name] == value for name, value in attributes.items()), f"attributes of {path}"
            unnamed = original.get("attrs", {}).keys() - attributes.keys() - own.attributes
            assert own.may_lack_attributes or not unnamed, f"{path} lacks {unnamed}"
            if original["kind"] == "dataset":
                judge_values(original, entry, own, file[entry["path"]], tally)


def main(folder: Path, count: int) -> None:
    original, cut, copy = (folder / name for name in ("original.h5", "cut.h5", "copy.h5"))
    tally: Counter[str] = Counter()
    for seed in range(math.ceil(count / CUTS_PER_FILE)):
        write_file(original, random := Random(seed))
        try:
            whole, names = original.read_bytes(), original_paths(original)
        except RuntimeError as error:
            # With shared messages, libhdf5 2.0 can write a header that it then refuses.
            assert "flagged as shareable" in str(error), error
            tally["files that libhdf5 cannot read uncut"] += 1
            continue
        originals = {entry["path"]: entry for entry in listing.describe(original, None)}
        for _ in range(CUTS_PER_FILE):
            cut.write_bytes(whole[: (length := random.randrange(len(whole)))])
            copy.unlink(missing_ok=True)
            done = run("convert", "--salvage", cut, copy, status=None)
            try:
                assert done.returncode == int("error: " in done.stderr), f"the status is {done.returncode}"
                if copy.exists():
                    judge(originals, names, copy, done.stderr, tally)
                else:
                    assert re.search("superblock|root group|h5: /: |no .npy|is empty", done.stderr), "there is no copy"
            except AssertionError as error:
                error.add_note(f"seed {seed}, cut to {length} of {len(whole)} bytes, in {folder}:\n{done.stderr}")
                raise
            tally["copies" if copy.exists() else "without a superblock or root"] += 1
    print("salvage: no wrong value passed for intact;", ", ".join(f"{what}: {n:,}" for what, n in tally.items()))


if __name__ == "__main__":
    main(Path(sys.argv[2]), int(sys.argv[3]))
