"""Compares MAT-files, as Debian's libmatio reads them, with their descriptions: `matio rewrite|read EXPECTED.json`.

`rewrite` also has matio write each file's variables into another, with the suffix `.matio`. The variable
`MATIO_LIBRARY` names another libmatio.
"""

import ctypes as c
import ctypes.util
import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

EMPTY, CELL, STRUCT, CHAR, SPARSE = 0, 1, 2, 4, 5
# By `matio_types`. The last two are UTF-8 and UTF-16.
TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8", 16: "u1", 17: "u2"}
NUMERIC_CLASSES = range(6, 16)
VERSION_7_3 = 0x0200


class Variable(c.Structure):
    _fields_ = (
        ("nbytes", c.c_size_t),
        *((name, c.c_int) for name in ("rank", "type", "size", "kind", "is_complex", "is_global", "is_logical")),
        ("dims", c.POINTER(c.c_size_t)),
        ("name", c.c_char_p),
        ("data", c.c_void_p),
    )


class Sparse(c.Structure):
    _fields_ = (
        ("room", c.c_uint32),
        ("rows", c.POINTER(c.c_uint32)),
        ("row_count", c.c_uint32),
        ("starts", c.POINTER(c.c_uint32)),
        ("start_count", c.c_uint32),
        ("count", c.c_uint32),
        ("data", c.c_void_p),
    )


matio = c.CDLL(os.environ.get("MATIO_LIBRARY") or ctypes.util.find_library("matio"))
matio.Mat_Open.restype = matio.Mat_CreateVer.restype = c.c_void_p
matio.Mat_VarRead.restype = c.POINTER(Variable)
matio.Mat_VarGetStructFieldnames.restype = c.POINTER(c.c_char_p)


def elements(variable: Variable, address: int, shape: list[int]) -> Any:
    dtype = np.dtype(TYPES[variable.type])

    def part(start: int) -> Any:
        return np.frombuffer(c.string_at(start, math.prod(shape) * dtype.itemsize), dtype).reshape(shape, order="F")

    if not variable.is_complex:
        return part(address).astype(bool) if variable.is_logical else part(address)
    parts = c.cast(address, c.POINTER(c.c_void_p))
    pairs = np.ascontiguousarray(np.stack([part(parts[0]), part(parts[1])], -1))
    return pairs.view(f"c{2 * dtype.itemsize}")


def numbers(values: Any) -> list[Any]:
    return [values.dtype.str, list(values.tobytes())]


def describe(variable: Variable) -> Any:
    shape = variable.dims[: variable.rank]
    count = math.prod(shape)
    in_c_order = np.arange(count).reshape(shape, order="F").ravel().tolist() if variable.kind != SPARSE else []
    parts = c.cast(variable.data, c.POINTER(c.POINTER(Variable)))
    if variable.kind in NUMERIC_CLASSES or (variable.kind == EMPTY and not count):
        return {"shape": shape, "numbers": numbers(elements(variable, variable.data, shape)) if count else None}
    if variable.kind == CHAR:
        return {"shape": shape, "char": elements(variable, variable.data, shape).ravel().tolist() if count else []}
    if variable.kind == CELL:
        return {"shape": shape, "cell": [describe(parts[at].contents) for at in in_c_order]}
    if variable.kind == STRUCT:
        width = matio.Mat_VarGetNumberOfFields(c.byref(variable))
        fields = [name.decode() for name in matio.Mat_VarGetStructFieldnames(c.byref(variable))[:width]]
        values = [[describe(parts[at * width + field].contents) for field in range(width)] for at in in_c_order]
        return {"shape": shape, "fields": fields, "struct": values}
    if variable.kind == SPARSE:
        matrix = c.cast(variable.data, c.POINTER(Sparse)).contents
        starts = matrix.starts[: matrix.start_count]
        data = numbers(elements(variable, matrix.data, starts[-1:])) if starts[-1] else None
        return {"shape": shape, "sparse": [starts, matrix.rows[: starts[-1]], data]}
    return "object"


def agrees(ours: Any, theirs: Any) -> bool:
    """matio takes some objects apart, which we leave alone."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(agrees(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(agrees, ours, theirs))
    return bool(ours in (theirs, "object"))


def main(task: str, listing: str) -> None:
    files, failures = json.loads(Path(listing).read_text()), 0
    for path, variables in files.items():
        file = c.c_void_p(matio.Mat_Open(path.encode(), 0))
        assert file, f"matio cannot open {path}"
        copy_path = bytes(Path(path).with_suffix(".matio"))
        copy = c.c_void_p(matio.Mat_CreateVer(copy_path, None, VERSION_7_3)) if task == "rewrite" else None
        for name, expected in variables.items():
            variable = matio.Mat_VarRead(file, name.encode())
            found = describe(variable.contents) if variable else None
            if not agrees(expected, found):
                failures += 1
                print(f"{path}: {name} is\n  {str(expected)[:600]}\nbut to matio\n  {str(found)[:600]}")
            elif copy:
                matio.Mat_VarWrite(copy, variable, 1)
        for handle in filter(None, (file, copy)):
            matio.Mat_Close(handle)
    count = sum(map(len, files.values()))
    print(f"matio ({task}): {count - failures} of {count} variables in {len(files)} files agree")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
