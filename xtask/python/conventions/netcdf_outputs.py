"""netCDF4 and xarray read what `convert` and `cp` make of other formats: `netcdf_outputs ARRAYIO FOLDER`."""

import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
import xarray

RECORD = np.dtype([("id", "u1"), ("half", ">f2"), ("ok", "?"), ("code", "S3"), ("name", "U2"), ("xy", "f8", 2)])
ARRAYS: dict[str, Any] = {
    "half": np.array([[0.1, np.inf], [np.nan, 65504]], "f2"),
    "big": np.array([1, -2], ">i4"),
    "long": np.array([0.5, 3], np.longdouble),
    "pixels": np.array([0, 255], "u1"),
    "saturated": np.array([0, 65535], "u2"),
    "extreme": np.array([2**64 - 2, 2**64 - 1, 7], "u8"),
    "flags": np.array([True, False]),
    "scalar": np.float32(2.5),
    "empty": np.zeros((0, 2)),
    "fortran": np.asfortranarray(np.arange(6).reshape(2, 3)),
    "words": np.array(["Köln", ""]),
    "signs": np.array([b"+", b"-"]),
    "days": np.array(["1969-12-31", "2024-02-29", "NaT"], "M8[D]"),
    "months": np.array(["1900-03", "2024-12"], "M8[M]"),
    "quarters": np.array(["2024-01-01T00:15"], ">M8[15m]"),
    "whole_seconds": np.array(["2024-01-01T01:02:03"], "M8[ns]"),
    "instants": np.array(["2024-01-01T01:02:03.000000007"], "M8[ns]"),
    "waits": np.array([90, "NaT"], "m8[m]"),
}


def arrayio(*arguments: str, refusal: str | None = None) -> None:
    done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode == 1 and refusal in done.stderr) if refusal else done.returncode == 0, (arguments, done)


def check_arrays(path: str, group: str = "/") -> None:
    with netCDF4.Dataset(path, "a") as file, xarray.open_dataset(Path(path).read_bytes(), group=group) as decoded:
        for name, array in ARRAYS.items():
            stored = file[f"{group}/{name}".strip("/")][...]
            if array.dtype.kind in "SU":
                assert stored.tolist() == array.astype("U").tolist(), name
            elif array.dtype.kind in "bmM":
                assert decoded[name].dtype.kind == array.dtype.kind, name
                np.testing.assert_array_equal(decoded[name].values, array, name)
            else:
                assert not np.ma.is_masked(stored), name
                np.testing.assert_array_equal(stored, array, name, strict=False)
        seconds = file[f"{group}/whole_seconds".strip("/")]
        assert str(netCDF4.num2date(seconds[0], seconds.units, seconds.calendar)) == "2024-01-01 01:02:03"


def check_numpy() -> None:
    np.savez("a.npz", **ARRAYS)
    arrayio("convert", "a.npz", "a.nc")
    check_arrays("a.nc")
    arrayio("cp", "a.npz", "/", "a.nc", "again/deep", "--deflate", "1")
    check_arrays("a.nc", "again/deep")
    arrayio("convert", "a.npz", "a.h5")
    arrayio("cp", "a.h5", "/", "b.nc", "/")
    check_arrays("b.nc")

    records = np.array([(1, 0.5, True, b"abc", "é€", (1, 2))], RECORD)
    dated = np.array([("2024-01-05", (3, 4))], [("day", "M8[D]"), ("xy", "i2", 2)])
    np.savez("b.npz", records=records, dated=dated, wave=[1 + 2j], latin=[b"K\xf6ln"], void=np.void(b"\1\2"))
    arrayio("convert", "b.npz", "c.nc")
    with netCDF4.Dataset("c.nc", "a") as file:
        *members, xy = file["records"][0]
        assert (members, xy.tolist()) == ([1, 0.5, 1, b"abc", "é€".encode()], [1, 2])
        assert (file["dated/day"][0], file["dated/xy"][:].tolist()) == (19727, [[3, 4]])
        assert file["wave"][:].tolist() == [(1, 2)] and file["void"][:].tolist() == [1, 2]
        assert file["latin"][:].tobytes() == b"K\xf6ln"
    for array, reason in [(np.array([1], "m8[M]"), "no fixed length"), (np.longdouble(1) / 3, "would change")]:
        np.save("bad.npy", np.asarray(array))
        arrayio("convert", "bad.npy", "bad.nc", refusal=reason)
    assert not Path("bad.nc").exists()


def write_plain_hdf5() -> None:
    with h5py.File("plain.h5", "w") as file:
        time = file.create_dataset("time", data=[0.0, 6, 12], maxshape=[None])
        time.make_scale()
        time.attrs["units"] = "hours since 2024-01-01"
        t = file.create_dataset(
            "run/t", data=np.array([[1, 2], [3, -1], [5, 6]], "i2"), compression="lzf", chunks=(2, 2)
        )
        t.dims[0].attach_scale(time)
        t.attrs.update(_FillValue=-1, scale_factor=np.float16(0.5), CLASS="IMAGE", axis_of=time.ref, valid=True)
        file.attrs.update(title="Größe", matrix=np.eye(2), none=h5py.Empty("f4"), names=np.array([b"a", b"bc"]))
        file.create_dataset("kept", data=np.arange(50.0), chunks=(7,), compression=3, shuffle=True)
        file.create_dataset("sky", data=[0, 5], dtype=h5py.enum_dtype({"fair": 0, "dull": 5}, ">i2"))
        file.create_dataset("ragged", [2], h5py.vlen_dtype("f2"))[0] = [1, 2]
        file.create_dataset("blocks", [1], np.dtype(("i4", (2, 2))))[0] = [[1, 2], [3, 4]]
        file["people"] = np.array([("Ada", 36)], [("name", h5py.string_dtype()), ("age", "i2")])
        file.attrs[".specloc"] = "here"
        file.create_dataset("white", data=[255], dtype="u1", fillvalue=1)
        file["nothing"] = h5py.Empty("i4")
        file["cafe\u0301"] = "text"


def check_plain_hdf5() -> None:
    write_plain_hdf5()
    arrayio("convert", "plain.h5", "plain.nc")
    with netCDF4.Dataset("plain.nc", "a") as file:
        t = file["run/t"]
        t[3] = [7, 8]
        assert t.dimensions[0] == "time" and t[:].tolist() == [[0.5, 1], [1.5, None], [2.5, 3], [7, 8]]
        assert file["time"][:].tolist() == [0, 6, 12, None] and t.filters()["zlib"]
        assert (t.CLASS_, t.axis_of, t.valid) == ("IMAGE", "/time", 1)
        assert (file.title, file.names, file.none.size) == ("Größe", ["a", "bc"], 0)
        assert file.getncattr("_.specloc") == "here" and file["white"][:].tolist() == [255]
        assert file.matrix.reshape(file.matrix_shape).tolist() == [[1, 0], [0, 1]]
        assert (file["kept"].chunking(), file["kept"].filters()["complevel"], file["kept"][-1]) == ([7], 3, 49)
        assert file["sky"].datatype.enum_dict == {"fair": 0, "dull": 5} and file["sky"][:].tolist() == [0, 5]
        assert [row.tolist() for row in file["ragged"][:]] == [[1, 2], []]
        assert file["blocks"][:].tolist() == [[[1, 2], [3, 4]]] and file["nothing"].size == 0
        assert (file["people/name"][0], file["people/age"][0], file["caf\u00e9"][...]) == ("Ada", 36, "text")

    arrayio("convert", "plain.h5", "part.nc", "run/t[1:]")
    arrayio("cp", "plain.h5", "run/t[1:]", "part.nc", "same")
    arrayio("cp", "plain.h5", "run/t", "part.nc", "longer")
    arrayio("convert", "plain.h5", "bare.nc", "run", "--exclude", "time")
    with netCDF4.Dataset("part.nc", "a") as file, netCDF4.Dataset("bare.nc") as bare:
        assert file["time"][:].tolist() == [6, 12] and file.title == "Größe"
        assert [file[name].dimensions[0] for name in ("run/t", "same", "longer")] == ["time", "time", "time_1"]
        assert bare["run/t"].dimensions[0] == "time" and "time" not in bare.variables


def check_classic_model_and_groups() -> None:
    with netCDF4.Dataset("classic.nc", "w", format="NETCDF4_CLASSIC") as file:
        file.title = "classic"
    for name in "fortran", "words", "days", "pixels":
        arrayio("cp", "a.npz", name, "classic.nc", name)
    arrayio("cp", "a.npz", "extreme", "classic.nc", "extreme", refusal="would change")
    arrayio("cp", "a.nc", "fortran", "classic.nc", "wide", refusal="classic model")
    arrayio("cp", "a.nc", "half", "classic.nc", "g/half", refusal="classic model")
    with netCDF4.Dataset("classic.nc", "a") as file:
        assert file.data_model == "NETCDF4_CLASSIC" and file["fortran"].dtype == "i4"
        assert (file["words"][:].tolist(), file["pixels"][:].tolist()) == (["Köln", ""], [0, 255])
        assert file["days"][:].tolist() == [-1, 19782, None]
    arrayio("cp", "a.nc", "again/deep/half", "plain.nc", "half")
    arrayio("cp", "a.nc", "half", "plain.nc", "new/e\u0301")
    with netCDF4.Dataset("plain.nc", "a") as file:
        assert file["new/\u00e9"][1, 1] == file["half"][1, 1] == 65504


if __name__ == "__main__":
    COMMAND = Path(sys.argv[1]).resolve()
    os.chdir(sys.argv[2])
    # netCDF4 warns of a variable that it skips.
    warnings.simplefilter("error", UserWarning)
    check_numpy()
    check_plain_hdf5()
    check_classic_model_and_groups()
    print("netcdf: netCDF4 and xarray read the copies of NumPy's and plain HDF5's types, and add to them")
