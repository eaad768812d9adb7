"""Usage: remote.cluster ARRAYIO FOLDER. The Dask example of docs/remote.md gives h5py's result for 20 netCDF files."""

import re
import subprocess
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np

from command import FIXTURES, run
from remote.server import files_in, serving

MISSING = -999.0


def write_month(path: Path, first_day: int, days: int) -> None:
    values = np.random.default_rng(first_day).normal(280, 10, (days, 45, 90))
    with netCDF4.Dataset(path, "w") as file:
        for name, axis in [("time", first_day + np.arange(days)), ("lat", np.arange(45)), ("lon", np.arange(90))]:
            file.createDimension(name, None if name == "time" else len(axis))
            file.createVariable(name, "f8", [name])[:] = axis
        file["time"].units = "days since 2024-01-01"
        layout = {"chunksizes": (1, 32, 64), "zlib": True, "fill_value": MISSING}
        variable = file.createVariable("temperature", "f4", ["time", "lat", "lon"], **layout)  # type: ignore[call-overload]
        # One day's chunks stay unwritten, and half of another's.
        variable[: days - 2] = np.where(values < 260, MISSING, values)[:-2]
        variable[days - 1, :10] = values[-1, :10]


def expected_mean(paths: list[Path]) -> np.ndarray:
    months = []
    for path in paths:
        with h5py.File(path) as file:
            months.append(file["temperature"][...].astype("f8"))
    return np.asarray(np.ma.masked_equal(np.concatenate(months), MISSING).mean(axis=0))


def main(folder: Path) -> None:
    lengths = [5 + month % 4 for month in range(20)]
    paths = [folder / f"month{month:02}.nc" for month in range(20)]
    for month, path in enumerate(paths):
        write_month(path, sum(lengths[:month]), lengths[month])
    (example,) = re.findall(r"```python no_run\n(.*?)```", (FIXTURES.parent / "docs/remote.md").read_text(), re.DOTALL)
    (folder / "example.py").write_text(example)
    with serving(files_in(folder)) as server:
        run("refs", *(f"{server.url}/{path.name}" for path in paths), "--concat=time", "-o", folder / "refs.json")
        subprocess.run([sys.executable, "example.py"], cwd=folder, check=True, timeout=300)
    np.testing.assert_allclose(np.load(folder / "mean.npy"), expected_mean(paths), rtol=1e-12)
    print(f"Dask's mean over {sum(lengths)} days in {len(paths)} files equals h5py's")


if __name__ == "__main__":
    main(Path(sys.argv[2]))
