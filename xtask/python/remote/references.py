"""Usage: remote.references ARRAYIO FOLDER. Through `arrayio refs`, Zarr reads what h5py and NumPy do."""

import json
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fsspec
import h5py
import hdf5plugin
import netCDF4
import numpy as np
import xarray
import zarr

from command import FIXTURES, run

# Zarr takes milliseconds for a chunk and for an array, and some fixtures have thousands.
MAX_CHUNKS = 200
MAX_ARRAYS = 60
# h5py reads these only with special settings.
UNREAD = {"cache_image", "external_storage", "fill_value_variable_length", "left_open", "left_open_swmr"}
UNREAD |= {"long_source_names"}


def references(folder: Path, *arguments: str | Path) -> tuple[Any, str]:
    """The store, and the command's notes."""
    result = run("refs", *arguments, "--force", "--fill-missing", "-o", folder / "refs.json", status=None)
    notes = result.stderr
    assert result.returncode == ("the set lacks" in notes), notes
    content = json.loads((folder / "refs.json").read_text())
    system = fsspec.filesystem("reference", fo=content, asynchronous=True, skip_instance_cache=True)
    return zarr.storage.FsspecStore(system, read_only=True, path=""), notes


def is_variable(item: Any) -> bool:
    return isinstance(item, h5py.Dataset) and "not a netCDF variable" not in str(item.attrs.get("NAME"))


def arrays_in(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix == ".npy":
        yield "data", np.load(path, max_header_size=1 << 20)
    elif path.suffix == ".npz":
        with np.load(path) as archive:
            yield from ((name, archive[name]) for name in archive.files if isinstance(archive[name], np.ndarray))
    else:
        with h5py.File(path) as file:
            names: list[str] = []
            file.visit(names.append)
            texts = [name for name in names if isinstance(name, str)]
            yield from ((name, file[name]) for name in texts[:MAX_ARRAYS] if is_variable(file[name]))


def assert_same(found: Any, expected: Any) -> None:
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape, (found.shape, expected.shape)
    if expected.dtype.names:
        for name in expected.dtype.names:
            assert_same(found[name], expected[name])
    elif found.dtype.kind in "OTU" and expected.dtype.kind in "OS":
        texts = [text.encode() if isinstance(text, str) else text for text in found.ravel().tolist()]
        assert texts == expected.ravel().tolist()
    else:
        np.testing.assert_array_equal(found, expected)


def check_file(path: Path, folder: Path, outcomes: Counter[str]) -> None:
    store, notes = references(folder, path)
    for name, expected in arrays_in(path):
        if f"{name}/.zarray" not in store.fs.references:
            assert f"/{name}: left out: " in notes, f"{path}: {name} is dropped silently"
            outcomes["named as left out"] += 1
            continue
        array = zarr.open_array(store, path=name, mode="r", zarr_format=2)
        if any(f"/{name}: {note}" in notes for note in ["Zarr shows any", "it is padded"]) or name == "opaque_tagged":
            outcomes["not comparable"] += 1
        elif array.nchunks <= MAX_CHUNKS and array.nbytes < 1 << 28:
            try:
                assert_same(array[...], expected[...])
            except Exception as error:
                error.add_note(f"in {name} of {path}")
                raise
            outcomes["equal"] += 1


def write_large(folder: Path) -> list[Path]:
    """Arrays that are too large to be inlined."""
    field = np.arange(600_000, dtype="<f8").reshape(600, 1000) % 1000
    filters: dict[str, Any] = {
        "zstd": hdf5plugin.Zstd(),
        "bzip2": hdf5plugin.BZip2(),
        "blosc": hdf5plugin.Blosc(),
        "snappy": hdf5plugin.Blosc("snappy"),
        "lzf": {"compression": "lzf"},
        "checked": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    }
    with h5py.File(folder / "large.h5", "w", userblock_size=512) as file:
        for name, options in filters.items():
            file.create_dataset(name, data=field, chunks=(256, 256), **options)
        file.create_dataset("sparse", field.shape, ">i2", chunks=(256, 256), fillvalue=-7)[300:400] = 1
    np.save(folder / "huge.npy", np.arange(18_000_000, dtype="<u4").reshape(300, -1).T)
    np.savez(folder / "stored.npz", rows=field, columns=field.T)
    np.savez_compressed(folder / "deflated.npz", large=field, small=field[0])
    return [folder / name for name in ["large.h5", "huge.npy", "stored.npz", "deflated.npz"]]


def write_netcdf(path: Path, start: int, length: int) -> None:
    time = start + np.arange(length)
    with netCDF4.Dataset(path, "w") as file:
        file.title = "Tromsø"
        for name, size in [("time", length), ("x", 10_000), ("bounds", 2), ("station", 2), ("letter", 3)]:
            file.createDimension(name, size)
        file.createVariable("time", "i4", ["time"])[:] = time
        file["time"].units = "hours since 2000-01-01"
        file.createVariable("issued", "i2", ["time"])[:] = time
        file["issued"].units = f"seconds since 2000-01-{start + 1:02}"
        file.createVariable("time_bounds", "i4", ["bounds", "time"])[:] = [time, time + 1]
        file.createVariable("station", "S1", ["station", "letter"])[:] = [list("abc"), list("def")]
        file.createVariable("label", str, ["time"])[:] = np.array([f"hour {hour}" for hour in time], object)
        file.createVariable("plain", "f4", ["time", "x"], fill_value=np.nan)[:] = np.add.outer(time, np.arange(10_000))
        packed = file.createVariable("packed", "i2", ["x", "time"], zlib=True, chunksizes=(6000, 1), fill_value=-1)
        packed.setncatts({"scale_factor": 0.5, "valid_range": np.array([0, 999], "i2")})
        packed[:6000] = np.add.outer(np.arange(6000) % 7, time)


def check_netcdf(folder: Path) -> None:
    """xarray sees the same through the references as through the netCDF library."""
    paths = [folder / f"{start}.nc" for start in [0, 4, 10]]
    for path, length in zip(paths, [4, 6, 3], strict=True):
        write_netcdf(path, int(path.stem), length)
    parts = [xarray.load_dataset(path) for path in paths]
    expected = xarray.concat(parts, "time", data_vars="minimal", coords="minimal", compat="equals")
    store, _ = references(folder, *paths, "--concat=time")
    xarray.testing.assert_identical(xarray.open_zarr(store, consolidated=False, zarr_format=2).load(), expected)
    references(folder, *paths)
    group = xarray.open_zarr("reference://4", storage_options={"fo": str(folder / "refs.json")}, consolidated=False)
    xarray.testing.assert_identical(group.load(), parts[1])


def check_absent_elements(folder: Path) -> None:
    """Records that a variable lacks, and chunks that were never written, read as through the netCDF library."""
    for fills in [True, False]:
        path = folder / f"ragged_{fills}.nc"
        with netCDF4.Dataset(path, "w") as file:
            if not fills:
                file.set_fill_off()
            for name, size in [("time", None), ("x", 3), ("bare", None)]:
                file.createDimension(name, size)
            file.createVariable("time", "f8", ["time"], chunksizes=[4])[:11] = np.arange(11)
            for kind in ["i1", "u2", "i4", "u8", "f4"]:
                variable = file.createVariable(kind, kind, ["x", "time"], chunksizes=[2, 4], zlib=True, fletcher32=True)
                variable[:, :3] = np.arange(9).reshape(3, 3)
            if fills:
                file.createVariable("masked", "f4", ["time"], chunksizes=[4], fill_value=-1)[:2] = 5
            file.createVariable("empty", "u1", ["time"])
            file.createVariable("text", str, ["time"])[0] = "Tromsø"
            file.createVariable("long", "f4", ["bare"])[:7] = 1
            file.createVariable("short", "i8", ["bare"])[:2] = 1
        store, _ = references(folder, path)
        found = xarray.open_zarr(store, consolidated=False, zarr_format=2).load()
        # netCDF-C misplaces the values of a variable that is short on a later axis, unless it is read row by row.
        with xarray.open_dataset(path) as expected:
            for row in range(expected.sizes["x"]):
                xarray.testing.assert_equal(found.isel(x=row), expected.isel(x=row).load())
    with h5py.File(folder / "sparse.h5", "w") as file:
        file.create_dataset("x", (5,), "f4", chunks=(2,), fillvalue=7, compression="gzip")[:2] = [1, -999]
        file["x"].attrs["_FillValue"] = np.float32(-999)
    store, _ = references(folder, folder / "sparse.h5")
    assert_same(xarray.open_zarr(store, consolidated=False, zarr_format=2)["x"], [1, np.nan, 7, 7, 7])


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", UserWarning)
    outcomes: Counter[str] = Counter()
    fixtures = [listing.with_suffix("") for listing in sorted(FIXTURES.rglob("*.jsonl"))]
    for path in write_large(folder) + [path for path in fixtures if path.is_file() and path.stem not in UNREAD]:
        check_file(path, folder, outcomes)
    print("Arrays through Zarr:", dict(outcomes))
    check_netcdf(folder)
    check_absent_elements(folder)


if __name__ == "__main__":
    main(Path(sys.argv[2]))
