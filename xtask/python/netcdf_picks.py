"""Usage: netcdf_picks ARRAYIO FOLDER... Puts parts of netCDF-4 files, cut out by `arrayio convert`, before netCDF4.

Each variable of each netCDF-4 file that netCDF4 opens is picked alone, and then excluded alone, and each dimension
is cut. netCDF4 must read in the copy what it reads in the original, and must be able to add to it. A file that netCDF4
cannot add to in the first place is only read. One more file is made here, with the traits that are rare in real ones.
"""

import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def write_rare_traits(path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for name, length in {"unused": 7, "time": None, "letters": 3, "city": 2, "clash": 4}.items():
            file.createDimension(name, length)
        file.createVariable("time", "f8", ["time"])[:3] = [1, 2, 3]
        file.createVariable("long", "i4", ["time", "city"])[:5] = np.arange(10).reshape(5, 2)
        file.createVariable("short", "f4", ["time"])[:2] = [0.5, 1.5]
        file.createVariable("words", str, ["time"])[0] = "only one"
        file.createVariable("city", "S1", ["city", "letters"])[:] = np.array([list("Rio"), list("Ulm")], "S1")
        file.createVariable("clash", "i2", ["letters"])[:] = [4, 5, 6]
        inner = np.dtype([("a", "i2"), ("b", "f8")])
        file.createCompoundType(inner, "inner")
        outer = file.createCompoundType(np.dtype([("n", "i1"), ("pair", inner)]), "outer")
        sky = file.createEnumType("u1", "sky", {"clear": 0, "cloudy": 1})
        group = file.createGroup("site")
        group.createDimension("depth", 2)
        group.createVariable("nested", outer, ["depth"])
        group.createGroup("mast").createVariable("cover", sky, ["depth", "city"], fill_value=0)[0] = [1, 0]


def variables(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    yield from ((prefix + name, variable) for name, variable in group.variables.items())
    for name, below in group.groups.items():
        yield from variables(below, f"{prefix}{name}/")


def plain(value: Any) -> Any:
    """The value in a form that `==` compares, NaN and ragged arrays too."""
    array = np.asarray(value)
    if array.dtype.names:
        return [plain(array[name]) for name in array.dtype.names]
    return [plain(item) for item in array.flat] if array.dtype == object else (array.shape, array.tobytes())


def content(variable: Any) -> Any:
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    axes = [(axis.name, len(axis), axis.isunlimited()) for axis in variable.get_dims()]
    return axes, plain(variable[...]), {name: plain(variable.getncattr(name)) for name in variable.ncattrs()}


def add_to(path: Path, name: str | None) -> None:
    """Adds a dimension and variables, and one more record to the variable `name`, and reads them back."""
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension("added_axis", 3)
        file.createVariable("added_alone", "i4", ["added_axis"])[:] = [1, 2, 3]
        if name is not None:
            old = file[name]
            shape = list(old.shape)
            beside = old.group().createVariable("added_beside", "f4", old.dimensions)
            if 0 not in shape:
                beside[tuple(slice(0, length) for length in shape)] = np.full(shape, 7)
                if shape and old.get_dims()[0].isunlimited():
                    old.set_auto_maskandscale(False)
                    old.set_auto_chartostring(False)
                    old[shape[0]] = old[0]
                    shape[0] += 1
    with netCDF4.Dataset(path) as file:
        assert file["added_alone"].dimensions == ("added_axis",) and list(file["added_alone"][:]) == [1, 2, 3]
        if name is not None:
            old = file[name]
            beside = old.group()["added_beside"]
            assert (beside.dimensions, list(old.shape)) == (old.dimensions, shape), "the additions read back wrong"
            assert 0 in shape or beside[(0,) * len(shape)] == 7


def check(command: str, original: Path, copy: Path, name: str, is_picked: bool, can_add: bool) -> None:
    choice = ["--", name] if is_picked else [f"--exclude={name}"]
    done = subprocess.run([command, "convert", "-f", original, copy, *choice], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with netCDF4.Dataset(original) as before, netCDF4.Dataset(copy) as after:
        expected, found = dict(variables(before)), dict(variables(after))
        if is_picked:
            assert name in found, "it is missing"
        else:
            assert list(found) == [other for other in expected if other != name], f"the copy has {list(found)}"
        for other, variable in found.items():
            assert content(variable) == content(expected[other]), f"{other} differs"
    if can_add:
        add_to(copy, name if is_picked else None)


def check_cut(command: str, original: Path, copy: Path, dimension: str, can_add: bool) -> None:
    done = subprocess.run([command, "convert", "-f", original, copy, f"--sel={dimension}=1::2"], capture_output=True)
    assert done.returncode == 0, done.stderr
    with netCDF4.Dataset(original) as before, netCDF4.Dataset(copy) as after:
        for (name, whole), (_, found) in zip(variables(before), variables(after), strict=True):
            for variable in whole, found:
                variable.set_auto_maskandscale(False)
                variable.set_auto_chartostring(False)
            part = tuple(slice(1, None, 2) if axis == dimension else slice(None) for axis in whole.dimensions)
            assert plain(found[...]) == plain(np.asarray(whole[...])[part]), f"{name} differs"
    if can_add:
        add_to(copy, None)


def in_child(work: Callable[..., Any], *arguments: Any) -> tuple[bool, Any]:
    """Whether `work` succeeded, and its result or what went wrong. netCDF can crash on a bad file."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        warnings.simplefilter("ignore")
        try:
            sender.send((True, work(*arguments)))
        except Exception as error:
            sender.send((False, f"{type(error).__name__}: {error}"))

    (child := multiprocessing.get_context("fork").Process(target=run)).start()
    sender.close()
    try:
        outcome: tuple[bool, Any] = receiver.recv()
    except EOFError:
        outcome = False, "netCDF4 crashed"
    child.join()
    return outcome


def names_in(path: Path) -> list[str]:
    with netCDF4.Dataset(path) as file:
        return [name for name, _ in variables(file)]


def dimensions_in(path: Path) -> list[str]:
    with netCDF4.Dataset(path) as file:
        return sorted({axis.name for _, variable in variables(file) for axis in variable.get_dims() if len(axis) > 1})


def is_netcdf_4(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1 << 20)
    is_marked = path.suffix in (".nc", ".nc4") or b"_NCProperties" in start or b"_Netcdf4" in start
    return is_marked and start.startswith(HDF5_SIGNATURE)


def main(command: str, folders: list[str], scratch: Path) -> bool:
    write_rare_traits(rare := scratch / "rare_traits.nc")
    copy, counts = scratch / "copy.nc", Counter[str]()
    for original in [
        rare,
        *sorted(path for folder in folders for path in Path(folder).rglob("*") if is_netcdf_4(path)),
    ]:
        opens, names = in_child(names_in, original)
        counts["files" if opens else "files that netCDF4 refuses"] += 1
        if not opens:
            continue
        shutil.copyfile(original, copy)
        can_add, _ = in_child(add_to, copy, None)
        counts["files that netCDF4 can only read"] += not can_add
        for name in names:
            for way in "picked", "excluded":
                holds, why = in_child(check, command, original, copy, name, way == "picked", can_add)
                counts[f"variables {way}"] += 1
                counts["failures"] += not holds
                if not holds:
                    print(f"{original}: {name} {way}: {why}", flush=True)
        for dimension in in_child(dimensions_in, original)[1]:
            holds, why = in_child(check_cut, command, original, copy, dimension, can_add)
            counts["dimensions cut"] += 1
            counts["failures"] += not holds
            if not holds:
                print(f"{original}: {dimension} cut: {why}", flush=True)
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    return counts["failures"] == 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(sys.argv[1], sys.argv[2:], Path(folder)))
