"""Random steps that build netCDF files: `netcdf_steps script|second-round|last-round FOLDER COUNT`.

There are four rounds. netCDF4 makes all of them in a mirror; in the other file arrayio makes the first and the third.
"""

import json
import math
import sys
from pathlib import Path
from random import Random
from typing import Any

import netCDF4
import numpy as np

Step = dict[str, Any]
NUMBERS = ["<i1", "<u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8"]
NAMES = ["time", "x", "y", "höhe", "2d", "a b", "t"]


class Script:
    def __init__(self, seed: int) -> None:
        self.rng = Random(seed)
        self.groups = [""]
        self.dimensions: dict[str, int | None] = {}
        self.variables: dict[str, Step] = {}

    def values(self, kind: str, shape: list[int]) -> Step:
        count = math.prod(shape)
        items: list[Any] = self.rng.choices(["", "K", "größer", "two words"], k=count)
        if kind == "|S1":
            items = self.rng.choices(b"abc", k=count)
        elif kind != "str":
            numbers = self.rng.choices([-127, -3, 0, 1, 2, 5, 9, 100], k=count)
            items = list(np.array(numbers).astype(kind).tobytes())
        return {"type": kind, "shape": shape, "items": items}

    def step(self) -> Step | None:
        rng = self.rng
        group = rng.choice(self.groups)
        path = f"{group}/{rng.choice(NAMES)}"
        match rng.choices(["group", "dimension", "variable", "attribute", "write"], [1, 3, 5, 6, 6])[0]:
            case "group":
                self.groups.append(f"{group}/g{len(self.groups)}")
                return {"action": "group", "path": self.groups[-1]}
            # netCDF-C fails when a dimension gets the name of a variable that it has stored.
            case "dimension" if path not in self.dimensions | self.variables and not self.would_hide(path):
                self.dimensions[path] = rng.choice([None, 1, 2, 3, 4])
                return {"action": "dimension", "path": path, "length": self.dimensions[path]}
            case "variable" if path not in self.variables:
                return self.variable(group, path)
            case "attribute":
                return self.attribute(rng.choice([group or "/", *self.variables]))
            case "write" if self.variables:
                variable = rng.choice(list(self.variables.values()))
                lengths = [self.dimensions[dimension] or 5 for dimension in variable["dimensions"]]
                origin = [rng.randrange(length) for length in lengths]
                shape = [rng.randint(1, length - start) for start, length in zip(origin, lengths, strict=True)]
                values = self.values(variable["type"], shape)
                return {"action": "write", "path": variable["path"], "origin": origin, "values": values}
        return None

    def would_hide(self, dimension: str) -> bool:
        group, _, name = dimension.rpartition("/")
        below = (variable for path, variable in self.variables.items() if path.startswith(f"{group}/"))
        return any(used.endswith(f"/{name}") for variable in below for used in variable["dimensions"])

    def variable(self, group: str, path: str) -> Step:
        rng = self.rng
        above = sorted((d for d in self.dimensions if f"{group}/".startswith(d.rpartition("/")[0] + "/")), key=len)
        # netCDF4 knows a variable's dimensions only by name, so those that a nearer one hides are of no use.
        visible = list({dimension.rpartition("/")[2]: dimension for dimension in above}.values())
        dimensions = rng.sample(visible, min(len(visible), rng.randint(0, 3)))
        if path in visible and rng.random() < 0.7:
            dimensions = [path, *(other for other in dimensions[:1] if other != path and rng.random() < 0.3)]
        kind = rng.choice([*NUMBERS, "|S1", "str"])
        fill = self.values(kind, []) if kind != "str" and rng.random() < 0.4 else None
        deflate = 4 if dimensions and kind != "str" and rng.random() < 0.3 else None
        step = {"action": "variable", "path": path, "dimensions": dimensions, "type": kind}
        self.variables[path] = step | {"fill": fill, "deflate": deflate}
        return self.variables[path]

    def attribute(self, path: str) -> Step:
        rng, kind = self.rng, self.variables.get(path, {}).get("type")
        name, values = "note", self.values(rng.choice([*NUMBERS, "str"]), rng.choice([[], [2]]))
        if kind in NUMBERS:
            name, values = rng.choice(
                [
                    (name, values),
                    ("missing_value", self.values(kind, [rng.randint(1, 2)])),
                    ("valid_range", self.values(kind, [2])),
                    (rng.choice(["valid_min", "valid_max"]), self.values(kind, [])),
                    (rng.choice(["scale_factor", "add_offset"]), self.values(rng.choice(["<f4", "<f8"]), [])),
                    ("_Unsigned", {"type": "str", "shape": [], "items": ["true"]}),
                ]
            )
        return {"action": "attribute", "path": path, "name": name, "values": values}


def array(values: Step) -> Any:
    if values["type"] == "str":
        return np.array(values["items"], object).reshape(values["shape"])
    return np.frombuffer(bytes(values["items"]), values["type"]).reshape(values["shape"])


def apply(file: Any, step: Step) -> None:
    parent, _, name = step["path"].rpartition("/")
    group = file[parent] if parent else file
    match step["action"]:
        case "group":
            group.createGroup(name)
        case "dimension":
            group.createDimension(name, step["length"])
        case "variable":
            kind, fill = str if step["type"] == "str" else step["type"], step["fill"] and array(step["fill"])
            paths = (dimension.rpartition("/") for dimension in step["dimensions"])
            dimensions = [(file[above] if above else file).dimensions[last] for above, _, last in paths]
            group.createVariable(name, kind, dimensions, fill_value=fill, zlib=bool(step["deflate"]))
        case "attribute":
            values = array(step["values"])
            (group[name] if name else file).setncattr(
                step["name"], values.tolist() if values.dtype == object else values
            )
        case "write":
            values = array(step["values"])
            group[name].set_auto_maskandscale(False)
            box = tuple(slice(start, start + n) for start, n in zip(step["origin"], values.shape, strict=True))
            group[name][box or ...] = values if values.ndim else values[()]


def play(path: Path, steps: list[Step]) -> None:
    with netCDF4.Dataset(path, "a" if path.exists() else "w") as file:
        for step in steps:
            apply(file, step)


def stored_values(variable: Any) -> Any:
    """One at a time, since netCDF-C misplaces the values of a short variable with several unlimited dimensions."""
    return [variable[position] for position in np.ndindex(variable.shape)]


def content(group: Any) -> Any:
    def attributes(owner: Any) -> Any:
        return {name: repr(owner.getncattr(name)) for name in owner.ncattrs()}

    group.set_auto_maskandscale(False)
    return [
        [(name, len(dimension), dimension.isunlimited()) for name, dimension in group.dimensions.items()],
        {n: (v.dimensions, v.dtype, attributes(v), repr(stored_values(v))) for n, v in group.variables.items()},
        attributes(group),
        [(name, content(member)) for name, member in group.groups.items()],
    ]


def compare(ours: Path, mirror: Path) -> None:
    with netCDF4.Dataset(ours) as a, netCDF4.Dataset(mirror) as b:
        assert content(a) == content(b), f"{ours} has\n{content(a)}\nand its mirror\n{content(b)}"


def main(task: str, folder: Path, count: int) -> None:
    for seed in range(count):
        script_path, ours, mirror = (folder / f"{seed}{suffix}" for suffix in (".json", ".nc", ".mirror.nc"))
        if task == "script":
            script = Script(seed)
            script_path.write_text(json.dumps([[s for _ in range(25) if (s := script.step())] for _ in range(4)]))
            continue
        rounds = json.loads(script_path.read_text())
        by_arrayio, by_netcdf = rounds[:2] if task == "second-round" else rounds[2:]
        play(mirror, by_arrayio)
        compare(ours, mirror)
        for path in (mirror, ours):
            play(path, by_netcdf)
        compare(ours, mirror)
    if task == "last-round":
        print(f"netcdf: netCDF4 reads {count} random files as their mirrors, and goes on writing them")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
