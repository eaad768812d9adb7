"""netCDF-C reads and appends to the variables that `netcdf_types.rs` has written: `netcdf_types FILE...`."""

import ctypes
import sys
import warnings
from typing import Any

import netCDF4
import numpy as np

NC_GLOBAL = -1


class Gusts(ctypes.Structure):
    _fields_ = (("length", ctypes.c_size_t), ("values", ctypes.POINTER(ctypes.c_float)))


class Report(ctypes.Structure):
    _fields_ = (("sky", ctypes.c_uint8), ("station", ctypes.c_char_p), ("gusts", Gusts))


def check_report(file: Any) -> None:
    """netCDF4 skips a compound with such members, so this calls the library that it has loaded."""
    library = ctypes.CDLL(sys.modules["netCDF4._netCDF4"].__file__)
    variable, report = ctypes.c_int(NC_GLOBAL), Report()
    assert library.nc_inq_varid(file._grpid, b"report", ctypes.byref(variable)) == 0
    assert library.nc_get_var(file._grpid, variable, ctypes.byref(report)) == 0
    assert (report.sky, report.station.decode()) == (7, "Tromsø")
    assert report.gusts.values[: report.gusts.length] == [1.5, 2.5]
    assert library.nc_put_var(file._grpid, variable, ctypes.byref(report)) == 0


def check(file: Any, length: int) -> None:
    assert len(file.dimensions["time"]) == length and "late" not in file.variables
    assert file["sky"].datatype.name == "weather" and file["sky"].datatype.enum_dict == {"Fair": 0, "Dull": 7}
    assert file["sky"][:].tolist() == [7] * length
    assert file["wet"][:].tolist() == [1, 0, 1][:length]
    assert file["unset"][:].tolist() == [255] * length
    assert file["wind"][:].tolist() == [(3, 4.5)] * length and file["wind"].filters()["zstd"]
    assert file["wave"][:].tolist() == [(0, 0)] * length
    assert file["inner/sample"][:]["levels"].tolist() == [[1, 2, 3]] * length
    assert file["inner/sample"][:]["wind"].tolist() == [(3, 4.5)] * length
    assert [row.tolist() for row in file["inner/ragged"][:]] == [[1, 2], [], [1, 2]][:length]
    assert file.strongest.tolist() == (3, 4.5)
    assert file["inner"].getncattr("caf\u00e9") == 7 and np.size(file["inner"].none) == 0
    check_report(file)


def main(paths: list[str]) -> None:
    warnings.filterwarnings("ignore", "WARNING: (unsupported Compound type|variable 'report')")
    for path in paths:
        with netCDF4.Dataset(path, "a") as file:
            check(file, 2)
            for name in "sky", "wet", "wind", "wave", "inner/sample", "inner/ragged":
                file[name][2] = file[name][0]
            file.createVariable("more", file.cmptypes["wind_t"], ["time"])[:] = file["wind"][:]
        with netCDF4.Dataset(path, "a") as file:
            check(file, 3)
            assert file["more"][:].tolist() == [(3, 4.5)] * 3
    print("netcdf: netCDF-C reads compound, enum and variable-length types and appends to them, also after a kill")


if __name__ == "__main__":
    main(sys.argv[1:])
