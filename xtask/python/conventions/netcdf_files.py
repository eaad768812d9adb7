"""Usage: netcdf_files ARRAYIO RANDOM_FILES [FOLDER...]. Puts what the command makes of netCDF-4 files before netCDF4.

Each variable is decoded. In the files of each FOLDER, and in one that is made here with the traits that are rare in
real ones, it is also picked alone, excluded alone and copied, and each dimension is cut. netCDF4 must read in the
result what it reads in the original, and must be able to add to it if it can add to the original.
"""

import multiprocessing
import re
import shutil
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

from command import run

from .netcdf_content import add_to, content, plain, variables

Outcome = tuple[bool, Any]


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
        for calendar in "standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day":
            edges = file.createVariable(f"edges_{calendar}", "f4", ["city"])
            when = file.createVariable(f"in_{calendar}", "f8", ["letters"])
            when.setncatts({"units": "days since 1600-1-1 6:00", "calendar": calendar, "bounds": edges.name})
            when[:2], edges[:] = [59.1, 150_000 + 1 / 24], [-7000.5, 1]
        inner = np.dtype([("a", "i2"), ("b", "f8")])
        file.createCompoundType(inner, "inner")
        outer = file.createCompoundType(np.dtype([("n", "i1"), ("pair", inner)]), "outer")
        sky = file.createEnumType("u1", "sky", {"clear": 0, "cloudy": 1})
        group = file.createGroup("site")
        group.createDimension("depth", 2)
        group.createVariable("nested", outer, ["depth"])
        group.createGroup("mast").createVariable("cover", sky, ["depth", "city"], fill_value=0)[0] = [1, 0]


def decoded(variable: Any) -> Any:
    if sum(dimension.isunlimited() for dimension in variable.get_dims()[1:]) == 0:
        return np.ma.asarray(variable[...])
    # netCDF-C misplaces the values of a variable that is short on a later axis, unless they are read one by one.
    values = [variable[position] for position in np.ndindex(variable.shape)]
    masks = [np.ma.is_masked(value) for value in values]
    items = [0 if is_masked else np.asarray(value).item() for value, is_masked in zip(values, masks, strict=True)]
    return np.ma.masked_array(np.array(items, object), masks).reshape(variable.shape)


def as_dates(variable: Any, values: Any) -> list[str] | None:
    """The times of a variable, or of the bounds of one, as num2date gives them."""
    owners = [one for one in variable.group().variables.values() if getattr(one, "bounds", None) == variable.name]
    stated = {name: value for one in (*owners, variable) for name, value in one.__dict__.items()}
    if " since " not in str(stated.get("units")):
        return None
    numbers = np.ma.masked_invalid(np.ma.masked_array(values.filled(0).tolist(), values.mask)).ravel()
    dates: Any = netCDF4.num2date(numbers.filled(0), stated["units"], stated.get("calendar", "standard"))
    is_missing = np.ma.getmaskarray(numbers)
    return ["NaT" if missing else date.isoformat() for date, missing in zip(dates, is_missing, strict=True)]


def check_dates(original: Path, name: str, expected: list[str], scratch: Path) -> bool:
    """Checks the printed dates and the saved ones. Returns whether NumPy's file has dates at all."""
    printed = re.findall(r"NaT|-?\d+-\d\d-\d\dT[\d:.]+", run("cat", "--all", original, name).stdout)
    assert [date.removesuffix(".000000") for date in printed] == expected, f"it prints {printed[:5]}"
    run("cat", original, name, "-fo", scratch / "part.npy")
    if (saved := np.load(scratch / "part.npy")).dtype.kind != "M":
        return False
    np.testing.assert_array_equal(saved.ravel(), np.array(expected, "M8[us]"))
    return True


def check_decoding(original: Path, name: str, scratch: Path) -> None:
    with netCDF4.Dataset(original) as file:
        variable, listed = file[name], run("ls", original, name).stdout
        axes = ", ".join(f"{axis}: {length}" for axis, length in zip(variable.dimensions, variable.shape, strict=True))
        assert f"({axes})" in listed, f"it has the axes ({axes}), but is listed as {listed}"
        if not isinstance(variable.datatype, np.dtype | netCDF4.EnumType) or variable.dtype.kind not in "iuf":
            return
        expected = decoded(variable)
        if (dates := as_dates(variable, expected)) is not None and check_dates(original, name, dates, scratch):
            return
    if (done := run("cat", original, name, "-fo", scratch / "part.npy", status=None)).returncode:
        too_long = re.search(r"no float is exactly (-?\d+)", done.stderr)
        assert too_long and int(too_long[1]) in expected.compressed().tolist(), done.stderr
        return
    found = np.load(scratch / "part.npy").astype("f8")
    np.testing.assert_allclose(found, expected.astype("f8").filled(np.nan), rtol=1e-6, strict=True)


def check_pick(original: Path, name: str, copy: Path, is_picked: bool, can_add: bool) -> None:
    run("convert", "-f", original, copy, *(["--", name] if is_picked else [f"--exclude={name}"]))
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


def check_cut(original: Path, dimension: str, copy: Path, can_add: bool) -> None:
    run("convert", "-f", original, copy, f"--sel={dimension}=1::2")
    with netCDF4.Dataset(original) as before, netCDF4.Dataset(copy) as after:
        for (name, whole), (_, found) in zip(variables(before), variables(after), strict=True):
            for variable in whole, found:
                variable.set_auto_maskandscale(False)
                variable.set_auto_chartostring(False)
            part = tuple(slice(1, None, 2) if axis == dimension else slice(None) for axis in whole.dimensions)
            assert plain(found[...]) == plain(np.asarray(whole[...])[part]), f"{name} differs"
    if can_add:
        add_to(copy, None)


def stored_path(original: Path, name: str) -> str:
    group, slash, last = name.rpartition("/")
    with h5py.File(original) as file:
        return clash if (clash := f"{group}{slash}_nc4_non_coord_{last}") in file else name


def as_copied(variable: Any) -> Any:
    """The values and attributes. A coordinate counts by its values, since it is renamed where its name is taken."""
    _, values, attributes = content(variable)
    if "coordinates" in attributes:
        beside = {name.rpartition("/")[2]: other for name, other in variables(root_of(variable.group()))}
        named = variable.coordinates.split()
        attributes["coordinates"] = [content(beside[name])[1] if name in beside else name for name in named]
    return values, attributes


def root_of(group: Any) -> Any:
    return root_of(group.parent) if group.parent else group


def check_copies(original: Path, name: str, scratch: Path) -> None:
    """Copies the variable within its file, into a new one and into another netCDF file, and removes the first copy."""
    within, fresh, other = scratch / "within.nc", scratch / "fresh.nc", scratch / "other.nc"
    shutil.copyfile(original, within)
    shutil.copyfile(scratch / "rare_traits.nc", other)
    fresh.unlink(missing_ok=True)
    path, again = stored_path(original, name), f"{name}_again"
    for source, target, new in (within, within, again), (original, fresh, "copy"), (original, other, "new/copy"):
        done = run("cp", source, path, target, new, status=None)
        # A second coordinate would be a second unlimited dimension.
        if target == within and "classic model has one unlimited" in done.stderr:
            return
        assert done.returncode == 0, done.stderr
        with netCDF4.Dataset(original) as before, netCDF4.Dataset(target) as after:
            assert as_copied(after[new]) == as_copied(before[name]), f"the copy in {target.name} differs"
        if target != within:
            add_to(target, new)
    run("rm", within, again)
    with netCDF4.Dataset(original) as before, netCDF4.Dataset(within) as after:
        assert [content(one) for _, one in variables(before)] == [content(one) for _, one in variables(after)]
    add_to(within, name)


def in_child(work: Callable[..., Any], *arguments: Any) -> Outcome:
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
        outcome: Outcome = receiver.recv()
    except EOFError:
        outcome = False, "netCDF4 crashed"
    child.join()
    return outcome


def names_in(path: Path) -> tuple[list[str], list[str]]:
    """Those of the variables, and of the dimensions that can be cut."""
    with netCDF4.Dataset(path) as file:
        found = dict(variables(file))
        return list(found), sorted({axis.name for one in found.values() for axis in one.get_dims() if len(axis) > 1})


def is_netcdf_4(path: Path) -> bool:
    if not path.is_file() or not h5py.is_hdf5(path):
        return False
    with path.open("rb") as file:
        return path.suffix in (".nc", ".nc4") or bool(re.search(b"_NCProperties|_Netcdf4", file.read(1 << 20)))


def outcomes(original: Path, scratch: Path, only_decodes: bool) -> Iterator[tuple[str, str, Outcome]]:
    """What was tried, on which variable or dimension, and how that went."""
    opens, found = in_child(names_in, original)
    yield "files", "", (opens or not only_decodes, found)
    names, dimensions = found if opens else ([], [])
    yield from (("decoded", name, in_child(check_decoding, original, name, scratch)) for name in names)
    if only_decodes:
        return
    can_add, _ = in_child(add_to, copy := Path(shutil.copyfile(original, scratch / "copy.nc")), None)
    for name in names:
        yield "picked", name, in_child(check_pick, original, name, copy, True, can_add)
        yield "excluded", name, in_child(check_pick, original, name, copy, False, can_add)
        yield "copied", name, in_child(check_copies, original, name, scratch)
    yield from (("cut", dimension, in_child(check_cut, original, dimension, copy, can_add)) for dimension in dimensions)


def main(scratch: Path, random_files: Path, *folders: Path) -> None:
    write_rare_traits(rare := scratch / "rare_traits.nc")
    others = sorted(path for folder in (random_files, *folders) for path in folder.rglob("*") if is_netcdf_4(path))
    counts = Counter[str]()
    for original in rare, *others:
        for what, name, (holds, why) in outcomes(original, scratch, only_decodes=original.parent == random_files):
            counts[what if holds else "FAILED"] += 1
            if not holds:
                print(f"{original}: {name} {what}: {why}", flush=True)
    print("netcdf:", ", ".join(f"{count} {what}" for what, count in counts.items()))
    sys.exit("FAILED" in counts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *map(Path, sys.argv[2:]))
