"""Usage: edits ARRAYIO SEEDS. Makes random edits with the command, and has each file's own program read what was set.

netCDF4 makes the same edits in a mirror. For pandas, the expected values are kept in a frame.
"""

import json
import shutil
import sys
import tempfile
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import tables
from pandas.testing import assert_frame_equal

from command import run

from .netcdf_content import add_to, variables

STEPS = 25
CALENDARS = ["standard", "noleap", "360_day", "julian"]
NUMBERS = ["packed", "unsigned", "float", "count"]
Random = np.random.Generator


def create_netcdf(path: Path, random: Random, is_classic: bool) -> None:
    with netCDF4.Dataset(path, "w", format="NETCDF4_CLASSIC" if is_classic else "NETCDF4") as file:
        for name, length in {"time": None, "x": 3, "letters": 8}.items():
            file.createDimension(name, length)
        time = file.createVariable("time", "f8", ["time"])
        time.setncatts({"units": "hours since 1990-06-01", "calendar": random.choice(CALENDARS)})
        time[:] = range(4)
        file.createVariable("x", "f4", ["x"])[:] = [1, 2, 3]
        file.createVariable("name", "S1", ["x", "letters"]).setncattr("_Encoding", "utf-8")
        axes = ["time", "x"]
        packed = file.createVariable("packed", "i2", axes, fill_value=-32767)
        packed.setncatts({"scale_factor": 0.02, "add_offset": 99})
        file.createVariable("unsigned", "i1", axes, fill_value=-1).setncattr("_Unsigned", "true")
        file.createVariable("float", "f4", axes, fill_value=-999, zlib=True)
        file.createVariable("count", "i4", axes)
        for name in NUMBERS:
            rows = int(random.integers(1, 5))
            file[name][:rows] = np.ones((rows, 3))
            file[name].setncatts({"level": np.float32(1), "version": "1.0"})


def netcdf_edit(mirror: Any, random: Random, step: int, scratch: Path) -> list[str | Path]:
    """Makes an edit in the mirror, and returns the command's call for it, without the file."""
    name = random.choice([name for name, one in mirror.variables.items() if one.dimensions == ("time", "x")])
    variable, row = mirror[name], int(random.integers(-len(mirror["time"]), len(mirror["time"])))
    values: Any = np.ma.masked_array(random.integers(0, 250, 3), random.random(3) < 0.3)
    floats = values.astype("f8").filled(np.nan)
    match int(random.integers(9)):
        case 0 | 1:
            variable[row] = values
            return ["set", f"{name}[{row}]", json.dumps(floats.tolist())]
        case 2:
            # The first call makes the variable as long as its dimension, so that the row is added at the end of both.
            variable[-1] = variable[len(mirror["time"])] = values
            np.save(scratch / "row.npy", floats)
            run("set", scratch / "ours.nc", f"{name}[-1]", "--from", scratch / "row.npy")
            return ["append", name, scratch / "row.npy"]
        case 3:
            time = mirror["time"]
            time[row] = hours = float(random.integers(-(10**6), 10**6)) / 4
            dates: Any = netCDF4.num2date([hours], time.units, time.calendar)
            return ["set", f"time[{row}]", dates[0].isoformat()]
        case 4:
            mirror["name"][row % 3] = np.array(word := random.choice(["Köln", "12", "a b"]))
            return ["set", f"name[{row % 3}]", word]
        case 5:
            variable.level = np.float32(text := random.choice([".1", "+0.25", "7"]))
            return ["set", f"{name}@level", text]
        case 6:
            variable.setncattr(attribute := random.choice(["version", "units"]), text := random.choice(["1", "1.10"]))
            return ["set", f"{name}@{attribute}", text]
        case 7:
            mirror.setncattr(attribute := f"é{step}", np.array([step, 2], "i4"))
            return ["set", unicodedata.normalize("NFD", f"@{attribute}"), f"[{step}, 2]", "--type", "i4"]
        case _:
            mirror.renameVariable(name, new := f"renamed_{step}")
            return ["mv", name, new]


def meant(path: Path) -> Iterator[tuple[str, Any]]:
    with netCDF4.Dataset(path) as file:
        yield "/", {name: repr(value) for name, value in file.__dict__.items()}
        for name, one in variables(file):
            yield name, (one.dimensions, one[:].tolist(), {key: repr(value) for key, value in one.__dict__.items()})


def check_netcdf(random: Random, scratch: Path) -> None:
    ours, theirs = scratch / "ours.nc", scratch / "theirs.nc"
    create_netcdf(ours, random, is_classic=random.random() < 0.3)
    shutil.copyfile(ours, theirs)
    for step in range(STEPS):
        with netCDF4.Dataset(theirs, "a") as mirror:
            subcommand, *arguments = netcdf_edit(mirror, random, step, scratch)
        run(subcommand, ours, *arguments)
        assert dict(meant(ours)) == dict(meant(theirs)), f"the files differ after {subcommand} {arguments}"
    run("mv", ours, "x", "column")
    run("rm", ours, "time", "--force")
    expected = {name: content[1] for name, content in meant(theirs) if name not in ("/", "x", "name", "time")}
    found = dict(meant(ours))
    for name, values in expected.items():
        assert found[name][:2] == (("time", "column"), values[: len(found[name][1])]), name
    add_to(ours, next(iter(expected)))


def check_moved_companions(scratch: Path) -> None:
    """The attributes that name a variable follow it."""
    path = scratch / "companions.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("x", 1)
        for name in "height", "edges", "crs", "area":
            file.createVariable(name, "f4", ["x"])
        file["height"].setncattr_string("bounds", "edges")
        lists = {"coordinates": "height x", "grid_mapping": "crs: height", "cell_measures": "area: area"}
        file.createVariable("field", "f4", ["x"]).setncatts(lists)
    for old, new in ("height", "höhe"), ("edges", "ends"), ("area", "grid/size"), ("field", "g/field"), ("grid", "h"):
        run("mv", path, old, new)
    with netCDF4.Dataset(path, "a") as file:
        assert file["höhe"].bounds == "ends"
        lists = {"coordinates": "höhe x", "grid_mapping": "crs: höhe", "cell_measures": "area: /h/size"}
        assert file["g/field"].__dict__ == lists


def check_pandas(random: Random, scratch: Path) -> None:
    path, key = scratch / "frames.h5", "frame"
    frame = pd.DataFrame({"level": random.random(50), "count": random.integers(0, 9, 50)})
    frame.to_hdf(path, key=key, mode="w", format="table", data_columns=True)
    for step in range(STEPS // 3):
        match int(random.integers(4)):
            case 0:
                frame.loc[row := int(random.integers(len(frame))), "count"] = count = int(random.integers(9))
                run("set", path, f"{key}/table[{row}, 'count']", str(count))
            case 1:
                frame.loc[len(frame)] = [0.5, step]
                frame = frame.astype({"count": "i8"})
                np.save(scratch / "rows.npy", frame.tail(1).to_records())
                run("append", path, f"{key}/table", scratch / "rows.npy")
            case 2:
                run("mv", path, key, key := f"moved_{step}")
            case _:
                added = pd.DataFrame({"level": [0.25], "count": [3]}, index=[len(frame)])
                added.to_hdf(path, key=key, append=True)
                frame = pd.concat([frame, added])
        for query in "count > 4", "index >= 48":
            assert_frame_equal(pd.read_hdf(path, key, where=query), frame.query(query), check_index_type=False)


def check_pytables(random: Random, scratch: Path) -> None:
    seconds = float(random.integers(-(10**9), 10**9)) + 0.25
    with tables.open_file(path := scratch / "tables.h5", "w") as file:
        for name in "log", "obsolete":
            table = file.create_table("/", name, {"at": tables.Time64Col(), "n": tables.Int32Col()})
            table.append([(1.5, 1), (2.5, 2)])
            table.cols.n.create_index()
    run("set", path, "log[1, 'at']", str(seconds))
    run("mv", path, "log", "kept/log")
    run("rm", path, "obsolete")
    with tables.open_file(path) as file:
        table = file.root.kept.log
        assert table.cols.n.is_indexed and table.read_where("n == 2")["at"].tolist() == [seconds]
        assert not file.root._v_hidden


def main(seeds: int, scratch: Path) -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    check_moved_companions(scratch)
    for seed in range(seeds):
        for check in check_netcdf, check_pandas, check_pytables:
            try:
                check(np.random.default_rng(seed), scratch)
            except Exception as error:
                error.add_note(f"in {check.__name__} with seed {seed}")
                raise
    print(f"edits: {seeds} files each of netCDF, pandas and PyTables")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[2]), Path(folder))
