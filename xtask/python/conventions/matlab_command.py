"""Holds the command against mat-io and mat73: `matlab_command ARRAYIO FOLDER SEEDS [FILE.mat ...]`.

Without a flag, every value of the files has to be mat-io's. After random edits, both readers have to find what was set.
"""

import random
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mat73
import numpy as np
import pandas as pd
import scipy.sparse
from matio import load_from_mat, save_to_mat
from matio.utils.matclass import MatlabCanonicalEmpty

from command import FIXTURES, run

# The arrays of a file by their paths. An object that the command does not read is None.
Arrays = dict[str, np.ndarray | None]


def plain(value: Any) -> np.ndarray | None:
    """A value of mat-io's as the command's array, or None if it is none."""
    if isinstance(value, pd.DataFrame):
        table = value if isinstance(value.index, pd.RangeIndex) else value.reset_index(names="Row")
        columns = {name: np.array(plain(table[name].array)) for name in table}
        return np.rec.fromarrays(columns.values(), [(name, column.dtype) for name, column in columns.items()])
    if isinstance(value, pd.Categorical):
        return np.array(["", *value.categories])[value.codes + 1]  # type: ignore[no-any-return]
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return np.array(value.tolist() if value.dtype == "str" else value)
    if isinstance(value, MatlabCanonicalEmpty):
        return np.empty((0, 0))
    if scipy.sparse.issparse(value):
        return np.array(value.toarray())
    if type(value) is not np.ndarray or (value.dtype.hasobject and value.dtype.kind != "T"):
        return None
    if value.dtype.kind == "T":
        return np.array([text if isinstance(text, str) else "" for text in value.flat]).reshape(value.shape)
    return value


def single(value: Any) -> np.ndarray | None:
    array = None if scipy.sparse.issparse(value) or isinstance(value, pd.DataFrame) else plain(value)
    if array is not None and array.dtype.kind == "U" and not array.size:
        return np.array("")
    return array.reshape(()) if array is not None and array.size == 1 else None


def arrays_in(path: str, value: Any) -> Iterator[tuple[str, np.ndarray | None]]:
    if type(value) is not np.ndarray or plain(value) is not None:
        yield path, plain(value)
    elif value.dtype.names:
        for name in value.dtype.names:
            yield from arrays_in(f"{path}/{name}", value[name].item() if value.size == 1 else value[name])
    else:
        singles = [single(item) for item in value.flat]
        kinds = {item if item is None else "text" if item.dtype.kind == "U" else item.dtype for item in singles}
        if len(kinds) <= 1 and all(item is not None for item in singles):
            yield path, np.array(singles).reshape(value.shape)
            return
        is_vector = value.ndim == 2 and 1 in value.shape
        for at, position in enumerate(np.ndindex(value.shape)):
            yield from arrays_in(f"{path}/{at if is_vector else ','.join(map(str, position))}", value[position])


def load(file: Path) -> Arrays:
    variables = load_from_mat(file)
    return {path: array for name in variables if name[:2] != "__" for path, array in arrays_in(name, variables[name])}


def assert_equal(ours: Any, theirs: Any, place: str) -> None:
    if theirs is None or (theirs.dtype.kind == "U" and not theirs.size):
        assert ours is None or not ours.size, place
    elif theirs.dtype.names:
        assert ours.dtype.names == theirs.dtype.names, place
        for name in theirs.dtype.names:
            assert_equal(ours[name], theirs[name], f"{place}[{name}]")
    else:
        assert ours.shape == theirs.shape and (ours.dtype == theirs.dtype or ours.dtype.kind in "UMm"), place
        np.testing.assert_array_equal(ours, theirs, err_msg=place)


def compare(file: Path, folder: Path) -> int:
    expected = load(file)
    objects = [path for path, array in expected.items() if array is None]
    for path in objects:
        assert "of class" in run("cat", file, path, status=1).stderr, f"{file}: {path}"
    run("convert", file, folder / "all.npz", "--force", *(f"--exclude={path}" for path in objects))
    with np.load(folder / "all.npz") as found:
        assert set(found) == set(expected) - set(objects), f"{file}: {set(found) ^ set(expected)}"
        for path in found:
            assert_equal(found[path], expected[path], f"{file}: {path}")
    return len(expected)


def write_plain(file: Path) -> None:
    fields = np.empty((1, 1), [(name, object) for name in ("z", "grid", "a")])
    fields[0, 0] = np.zeros((1, 4), "f4"), np.zeros((3, 2), "i2"), np.array(["field"])
    names = np.empty((2, 3), object)
    for position in np.ndindex(names.shape):
        names[position] = np.array([f"name {position}"])
    variables = {"cube": np.zeros((2, 3, 4)), "flags": np.zeros((2, 3), "?"), "waves": np.zeros((3, 2), "c16")}
    save_to_mat(file, variables | {"title": np.array(["run"]), "s": fields, "names": names}, version="v7.3")


def set_randomly(file: Path, path: str, array: np.ndarray, rng: random.Random) -> np.ndarray:
    choices = [("0", 0), ("-1", -1), (":", slice(None)), ("::-1", slice(None, None, -1)), ("::2", slice(None, None, 2))]
    texts, part = zip(*(rng.choice(choices) for _ in array.shape), strict=True)
    array = array.astype("U20") if array.dtype.kind == "U" else array.copy()
    shape = np.shape(array[part])
    numbers = np.random.default_rng(rng.getrandbits(32)).integers(0, 100, shape[rng.randint(0, len(shape)) :])
    by_kind = {"U": np.char.add("ø", np.array(numbers, "U2")), "b": numbers % 2 == 0, "c": numbers + 2j}
    array[part] = values = np.array(by_kind.get(array.dtype.kind, numbers))
    np.save(file.with_suffix(".npy"), values)
    run("set", file, f"{path}[{','.join(texts)}]", "--from", file.with_suffix(".npy"))
    return array


def edit_randomly(file: Path, rng: random.Random, can_set: bool) -> Arrays:
    """Returns what the file must hold now."""
    expected = load(file)
    for step in range(6):
        # The fields of the array of structs and the items of the mixed cell stay together.
        path = rng.choice(sorted({path if path[:2] in ("s/", "t/") else path.split("/")[0] for path in expected}))
        action = rng.choice(["mv", "rm", *["set"] * 4 * can_set])
        if action == "set" and (array := expected[path]) is not None:
            expected[path] = set_randomly(file, path, array, rng)
            continue
        below = {own[len(path) :]: expected.pop(own) for own in list(expected) if f"{own}/".startswith(f"{path}/")}
        if action == "rm":
            run("rm", file, path)
        else:
            new = rng.choice(["", "s/", "t/"] if list(below) == [""] else [""]) + f"moved{step}"
            run("mv", file, path, new)
            expected |= {new + rest: array for rest, array in below.items()}
    return expected


def check_with_mat_io(file: Path, expected: Arrays) -> None:
    # A struct that has lost all its fields is one of mat-io's own types.
    found = {path: array for path, array in load(file).items() if path not in ("s", "t")}
    assert found.keys() == expected.keys(), f"{file}: {found.keys() ^ expected.keys()}"
    for path, array in expected.items():
        assert_equal(found[path], array, f"{file}: {path}")


def check_with_mat73(file: Path, expected: Arrays) -> None:
    variables = mat73.loadmat(file)
    for path, array in expected.items():
        value = variables
        for name in path.split("/"):
            value = value[name]
        np.testing.assert_array_equal(np.squeeze(value), np.squeeze(np.array(array)), err_msg=f"{file}: {path}")


def main(folder: Path, seeds: int, files: list[Path]) -> None:
    warnings.simplefilter("ignore")
    objects = FIXTURES / "matlab/objects.mat"
    count = sum(compare(file, folder) for file in [objects, *files])
    for seed in range(seeds):
        rng, file = random.Random(seed), folder / f"edited{seed}.mat"
        if seed % 2:
            shutil.copyfile(objects, file)
        else:
            write_plain(file)
        expected = edit_randomly(file, rng, can_set=not seed % 2)
        check_with_mat_io(file, expected)
        if not seed % 2:
            check_with_mat73(file, expected)
    print(f"{count} values of {len(files) + 1} files are mat-io's, and {seeds} edited files hold what was set")


if __name__ == "__main__":
    main(Path(sys.argv[2]), int(sys.argv[3]), [Path(name) for name in sys.argv[4:]])
