"""Usage: numpy_fixtures FOLDER. Writes .npy and .npz files with NumPy, and their expected values."""

import io
import os
import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import listing

GRID = np.arange(24, dtype="<i4").reshape(2, 3, 4)
WAVE = (np.arange(3000) % 251).astype("<f4").reshape(60, 50)
MEMBERS: dict[str, Any] = {"grid": GRID, "fortran": np.asfortranarray(GRID), "names": ["Tromsø", ""], "wave": WAVE}


def long_doubles(values: list[Any], dtype: Any) -> Any:
    """Without the chance bytes that pad each x86 long double."""
    array = np.array(values, dtype)
    array.view("u1").reshape(-1, 16)[:, 10:] = 0
    return array


def records(dtype: Any, rows: list[Any]) -> Any:
    """With zeros as padding."""
    array = np.zeros(len(rows), dtype)
    for index, name in enumerate(array.dtype.names or ()):
        array[name] = [row[index] for row in rows]
    return array


def saved_arrays() -> dict[str, Any]:
    integers = [(code, code) for code in ("i1", "u1", "<i2", ">u2", ">i4", "<u4", "<i8", ">u8")]
    awkward = ["it's", 'say "hi"', "both ' and \"", "back\\slash", "tab\tnew\nline\0", "é\xa0\xad", "')]} #"]
    inner = [("x", ">f4"), ("y", "<i2")]
    return {
        "c_order": GRID,
        "fortran_order": np.asfortranarray(GRID),
        "big_endian": GRID.astype(">f8"),
        "scalar": np.float32(2.5),
        "empty": np.zeros((3, 0, 2)),
        "rank_64": np.arange(2, dtype="u1").reshape((1,) * 63 + (2,)),
        "bool": np.array([True, False, True]),
        "integers": records(
            integers, [[np.iinfo(code).min for code, _ in integers], [np.iinfo(code).max for code, _ in integers]]
        ),
        "float16": np.array([1.5, 6e-8, -np.inf, np.nan], "<f2"),
        "long_double": long_doubles([1.5, -2.25, np.longdouble(1) / 3], np.longdouble),
        "complex64": np.array([1 + 2j, -0.5j], ">c8"),
        "complex_long_double": long_doubles([1 + 2j], np.clongdouble),
        "bytes": np.array([b"", b"full", b"a\0b", b"\xff"]),
        "unicode": np.array(["", "Tromsø", "a\0b", "\U0001f30d"]),
        "unicode_big_endian": np.array(["ab", "ø"], ">U2"),
        "void": np.frombuffer(bytes(range(6)), "V3"),
        "datetime": np.array(["1969-12-31T23:59:59", "NaT"], "<M8[ns]"),
        "timedelta": np.array([4, -2], ">m8[25ms]"),
        "record": records([("time", "<i8"), ("value", "<f4"), ("station", "<U6")], [(1, 0.5, "Tromsø"), (2, 1.5, "")]),
        "record_nested": records([("id", "u1"), ("at", inner)], [(1, (0.5, -3)), (2, (1.5, 4))]),
        "record_padded": records(
            {"names": ["a", "b"], "formats": ["u1", "<f4"], "offsets": [2, 8], "itemsize": 16}, [(1, 0.5), (2, 1.5)]
        ),
        "record_titled": records([(("Height in m", "h"), "<f4")], [(1.5,)]),
        "record_subarrays": records([("m", "<i2", (2, 2)), ("p", inner, (1,))], [([[1, 2], [3, 4]], [(0.5, 7)])]),
        "record_nested_subarrays": records([("m", ("u1", (2,)), (3,))], [([[1, 2], [3, 4], [5, 6]],)]),
        "record_awkward_names": records([(name, "u1") for name in awkward], [range(len(awkward))]),
        "version_2": np.zeros(1, [(f"{index:0990}", "u1") for index in range(66)]),
        "version_3": records([("温度", "<f4"), ("e\u0301\u200b", "u1")], [(0.5, 1)]),
    }


def write_foreign(name: str, text: str) -> None:
    """A header that NumPy reads but would not write, over the values 0 to 5."""
    header = text.encode("latin1")
    preamble = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little")
    Path(f"foreign_{name}.npy").write_bytes(preamble + header + np.arange(6, dtype="<i2").tobytes())


class Pipe(io.BytesIO):
    def seek(self, *_: Any) -> int:
        raise OSError("a pipe cannot seek")


def write_archives() -> None:
    np.savez("stored.npz", **MEMBERS)
    np.savez_compressed("deflated.npz", **MEMBERS)
    np.savez("no_members.npz")
    pipe = Pipe()
    np.savez_compressed(pipe, **MEMBERS)
    Path("data_descriptors.npz").write_bytes(pipe.getvalue())
    with mock.patch.multiple(zipfile, ZIP64_LIMIT=0, ZIP_FILECOUNT_LIMIT=0):
        np.savez("zip64.npz", grid=GRID, fortran=MEMBERS["fortran"])
    grid = Path("c_order.npy").read_bytes()
    contents = {"run 1/": b"", "run 1/größe.npy": grid, "../up.npy": grid, "bare": grid, "text.npy": b"no array"}
    with zipfile.ZipFile("mixed.npz", "w") as archive:
        archive.comment = b"made for a test"
        for name, data in contents.items():
            archive.writestr(zipfile.ZipInfo(name), data)


def main() -> None:
    warnings.simplefilter("ignore")
    os.chdir(sys.argv[1])
    for name, array in saved_arrays().items():
        np.save(name, array)
    write_foreign("python_2", "{u'descr': u'<i2', 'fortran_order': False, 'shape': (2L, 3L), }   \n")
    write_foreign("spelling", '{ "shape":(2,\n0x3 ,), # rows\n "fortran_order" :False,"d\\145scr":"\\x3c" \'i2\'}')
    write_archives()
    for path in list(Path().glob("*.np[yz]")):
        listing.write_beside(path)
    Path("refused").mkdir()
    objects = np.array([None, "text"], object)
    np.save("refused/objects.npy", objects)
    np.savez("refused/objects.npz", objects=objects, grid=GRID)


main()
