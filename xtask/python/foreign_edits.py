"""Usage: foreign_edits ARRAYIO FOLDER... Edits the files of netCDF4 and pandas, which must be able to go on using them.

Each variable of each netCDF-4 file is copied within its file, into a new one and into another netCDF file, and is then
removed. Attributes are set, records appended, and plain HDF5 objects copied in. One more file is made here.
"""

import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import h5py
import netCDF4
import numpy as np

from netcdf_picks import add_to, content, in_child, is_netcdf_4, names_in, plain, variables, write_rare_traits


def run(*arguments: object) -> None:
    done = subprocess.run([sys.argv[1], *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments[0]}: {done.stderr}"


def stored_path(original: Path, name: str) -> str:
    group, slash, last = name.rpartition("/")
    with h5py.File(original) as file:
        return clash if (clash := f"{group}{slash}_nc4_non_coord_{last}") in file else name


def check_variable(original: Path, name: str, scratch: Path) -> None:
    within, fresh, other = scratch / "within.nc", scratch / "fresh.nc", scratch / "other.nc"
    shutil.copyfile(original, within)
    shutil.copyfile(scratch / "rare_traits.nc", other)
    fresh.unlink(missing_ok=True)
    path, again = stored_path(original, name), f"{name}_again"
    for source, target, new in (within, within, again), (original, fresh, "copy"), (original, other, "new/copy"):
        run("cp", source, path, target, new)
        with netCDF4.Dataset(original) as before, netCDF4.Dataset(target) as after:
            _, values, attributes = content(before[name])
            assert content(after[new])[1:] == (values, attributes), f"the copy in {target.name} differs"
        if target != within:
            add_to(target, new)
    run("rm", within, again)
    with netCDF4.Dataset(original) as before, netCDF4.Dataset(within) as after:
        assert [content(one) for _, one in variables(before)] == [content(one) for _, one in variables(after)]
    add_to(within, name)


def check_netcdf(scratch: Path) -> None:
    path = scratch / "edited.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createVariable("heat", "f4", ["time"], zlib=True)[:2] = [1, 2]
        file["heat"].units = "K"
    with h5py.File(scratch / "plain.h5", "w") as file:
        file["tree/branch/leaf"] = [[1, 2, 3]]
    np.save(scratch / "rows.npy", np.array([3, 4], "f4"))
    run("set", path, "heat@units", "°C")
    run("set", path, "heat[0]", 9)
    run("append", path, "heat", scratch / "rows.npy")
    run("cp", scratch / "plain.h5", "tree", path, "new/tree")
    run("mv", path, "heat", "moved/heat")
    add_to(path, "moved/heat")
    with netCDF4.Dataset(path) as file:
        assert (file["moved/heat"].units, list(file["moved/heat"][:])) == ("°C", [9, 2, 3, 4, 9])
        assert plain(file["new/tree/branch/leaf"][...]) == plain([[1, 2, 3]])


def check_pandas(scratch: Path) -> None:
    import pandas

    path, frame = scratch / "frames.h5", pandas.DataFrame({"x": np.arange(5000.0)})
    for key in "plain", "indexed", "gone":
        frame.to_hdf(path, key=key, format="table", data_columns=True, index=key != "plain")
    with h5py.File(path) as file:
        np.save(scratch / "rows.npy", file["plain/table"][-2:])
    run("append", path, "plain/table", scratch / "rows.npy")
    run("set", path, "plain/table[0, 'x']", 9999)
    run("set", path, "indexed@TITLE", "renamed")
    run("mv", path, "indexed", "moved")
    run("cp", path, "moved", path, "second")
    run("rm", path, "gone")
    for key, count in ("plain", 7), ("moved", 4), ("second", 4):
        frame.to_hdf(path, key=key, append=True)
        assert len(pandas.read_hdf(path, key, where="x > 4997")) == count, key


def main(folders: list[str], scratch: Path) -> bool:
    write_rare_traits(rare := scratch / "rare_traits.nc")
    outcomes = {check.__name__: in_child(check, scratch) for check in (check_netcdf, check_pandas)}
    for original in [rare, *sorted(p for folder in folders for p in Path(folder).rglob("*") if is_netcdf_4(p))]:
        opens, names = in_child(names_in, original)
        for name in names if opens else []:
            outcomes[f"{original}: {name}"] = in_child(check_variable, original, name, scratch)
    for what, (holds, why) in outcomes.items():
        if not holds:
            print(f"{what}: {why}")
    counts = Counter(holds for holds, _ in outcomes.values())
    print(f"{counts[True]} hold, {counts[False]} fail")
    return counts[False] == 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(sys.argv[2:], Path(folder)))
