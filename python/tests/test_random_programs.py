"""Seeded random programs give the same results on h5py and on the stand-in, and leave files with the same contents."""

import random

import h5py
import numpy as np
import pytest
from outcomes import contents, outcome

import arrayio.h5

NAMES = ["a", "b", "c", "é", "g/a", "g/b", "g/h/a", "k/a"]
GROUPS = ["g", "g/h", "k", "m"]
NUMBERS = ["u1", "<i2", ">i4", "i8", "<f4", ">f8"]


def random_dtype(h5, rng):
    record = np.dtype([("n", "<i2"), ("x", ">f8"), ("pair", "u1", (2,))], align=rng.random() < 0.5)
    with_text = np.dtype([("n", "u1"), ("text", h5.string_dtype()), ("x", "<f4")])
    special = [
        h5.string_dtype(),
        h5.vlen_dtype(np.dtype("i4")),
        h5.enum_dtype({"lo": 0, "hi": 1}, "i2"),
        record,
        with_text,
    ]
    return np.dtype(rng.choice([*NUMBERS, "?", "c8", "S5", *special]))


def random_values(h5, rng, shape, dtype):
    values = np.zeros(shape, dtype)
    numbers = np.array([rng.randrange(100) for _ in range(values.size)], "i8").reshape(shape)
    if dtype.names:
        for name in dtype.names:
            values[name] = random_values(h5, rng, shape + dtype[name].shape, dtype[name].base)
    elif dtype.kind == "O":
        for index in np.ndindex(shape):
            count = numbers[index] % 4
            values[index] = "aß"[: count % 3] * count if h5.check_string_dtype(dtype) else np.arange(count, dtype="i4")
    else:
        values[...] = numbers % 2 if dtype.kind == "b" else numbers
    return values


def random_index(rng, shape, allows_list=True):
    index = []
    for extent in shape[: rng.randint(0, len(shape))]:
        kind = rng.random()
        if kind < 0.3 and extent:
            index.append(rng.randrange(-extent, extent))
        elif kind < 0.45 and extent and allows_list:
            index.append(sorted(rng.sample(range(extent), rng.randint(1, extent))))
            allows_list = False
        else:
            ends = [rng.choice([None, rng.randint(-extent - 1, extent + 1)]) for _ in range(2)]
            index.append(slice(*ends, rng.choice([None, 2, 3])))
    return tuple(index)


def create(h5, rng, file):
    shape, dtype = tuple(rng.randint(1, 6) for _ in range(rng.randint(0, 3))), random_dtype(h5, rng)
    options = {"track_order": rng.random() < 0.3}
    if shape and rng.random() < 0.6:
        options["chunks"] = rng.choice([True, tuple(rng.randint(1, extent) for extent in shape)])
        options["maxshape"] = tuple(rng.choice([None, extent, extent + 3]) for extent in shape)
        options["compression"] = rng.choice([None, "gzip", "lzf"])
        options["shuffle"] = rng.random() < 0.5
    if dtype.str in NUMBERS and rng.random() < 0.5:
        options["fillvalue"] = 7
    data = random_values(h5, rng, shape, dtype) if dtype.hasobject or rng.random() < 0.7 else None
    name = rng.choice(NAMES)
    parents = [name[:at] for at, letter in enumerate(name) if letter == "/"]
    if all(parent not in file or isinstance(file.get(parent), h5.Group) for parent in parents):
        return file.create_dataset(name, shape, dtype, data, **options)
    return None


def some_dataset(h5, rng, file):
    found = [name for name in NAMES if isinstance(file.get(name), h5.Dataset)]
    return file[rng.choice(found)]


def read(h5, rng, file):
    dataset = some_dataset(h5, rng, file)
    index = random_index(rng, dataset.shape)
    if dataset.dtype.names and rng.random() < 0.5:
        return dataset.fields(rng.choice(dataset.dtype.names))[index]
    if dataset.dtype.kind in "iuf" and rng.random() < 0.3:
        return dataset.astype(rng.choice(NUMBERS))[index]
    return dataset[index]


def write(h5, rng, file):
    dataset = some_dataset(h5, rng, file)
    broadcasts = dataset.dtype.kind in "iuf" and not h5.check_enum_dtype(dataset.dtype) and rng.random() < 0.4
    index = random_index(rng, dataset.shape, allows_list=not broadcasts)
    shape = np.shape(dataset.asstr()[index] if h5.check_string_dtype(dataset.dtype) else dataset[index])
    if broadcasts and 0 not in shape:
        dataset[index] = (random_values(h5, rng, shape[rng.randint(0, len(shape)) :], np.dtype("f8")) - 20) * 3.5
    elif 0 not in shape and not isinstance(h5.check_vlen_dtype(dataset.dtype), np.dtype):
        dataset[index] = random_values(h5, rng, shape, dataset.dtype)


def resize(h5, rng, file):
    dataset = some_dataset(h5, rng, file)
    dataset.resize(tuple(rng.randint(0, most or 8) for most in dataset.maxshape))


def set_attribute(h5, rng, file):
    shape = tuple(rng.randint(1, 3) for _ in range(rng.randint(0, 2)))
    value = rng.choice([random_values(h5, rng, shape, random_dtype(h5, rng)), "text", 5, [1.5, 2], h5.Empty("f4")])
    attributes = file[rng.choice(NAMES + GROUPS + ["/"] * 4)].attrs
    attributes[f"n{rng.randrange(12)}"] = value
    return list(attributes.items())


def remove_attribute(h5, rng, file):
    del file[rng.choice(NAMES + GROUPS + ["/"] * 4)].attrs[f"n{rng.randrange(12)}"]


def make_group(h5, rng, file):
    return file.create_group(rng.choice(["g", "k", "m"]), track_order=rng.random() < 0.5)


def remove(h5, rng, file):
    del file[rng.choice(NAMES + GROUPS)]


def link(h5, rng, file):
    target = rng.choice(NAMES[4:])
    file[rng.choice(NAMES[:4])] = h5.SoftLink(f"/{target}") if rng.random() < 0.5 else file[target]


def move_or_copy(h5, rng, file):
    source, destination = rng.choice(NAMES), rng.choice(NAMES[:4])
    if isinstance(file.get(source, getlink=True), h5.HardLink):
        rng.choice([file.move, file.copy])(source, destination)


def look(h5, rng, file):
    name = rng.choice(NAMES + GROUPS)
    return name in file, file.get(name), list(file), len(file)


def flush(h5, rng, file):
    file.flush()


STEPS = [create, read, write, set_attribute] * 3 + [
    resize,
    remove_attribute,
    make_group,
    remove,
    link,
    move_or_copy,
    look,
    flush,
]


@pytest.mark.parametrize("seed", range(40))
def test_both_run_a_program_alike(seed):
    options = {"libver": [None, "v108", "latest"][seed % 3]}
    modules, paths, rng = [h5py, arrayio.h5], ["first.h5", "second.h5"], random.Random(seed)
    for mode in ["w", "r+", "a"]:
        with modules[0].File(paths[0], mode, **options) as theirs, modules[1].File(paths[1], mode, **options) as ours:
            for number in range(50):
                step, choices = rng.choice(STEPS), rng.random()
                expected = outcome(step, h5py, random.Random(choices), theirs)
                assert outcome(step, arrayio.h5, random.Random(choices), ours) == expected, (mode, number, step)
        with h5py.File(paths[0]) as theirs, h5py.File(paths[1]) as ours:
            assert contents(ours) == contents(theirs)
        # Each goes on with the file that the other left.
        paths.reverse()
