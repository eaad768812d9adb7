"""Files as everyday programs write them."""

import json
from typing import Any

import netCDF4
import numpy as np

from .build import ramp
from .registry import fixture, script

STATIONS = [
    ("Tromsø", 69.65, 18.96, 100),
    ("Nairobi", -1.29, 36.82, 1795),
    ("Quito", -0.18, -78.47, 2850),
    ("Hobart", -42.88, 147.33, 51),
]


@fixture()
def climate(file: Any) -> None:
    file.attrs["title"] = "A synthetic year of surface temperature"
    axes = {
        "month": ("month of the year", np.arange(1, 13, dtype="i4")),
        "latitude": ("degrees_north", np.arange(-87.5, 90, 5)),
        "longitude": ("degrees_east", np.arange(-177.5, 180, 5)),
    }
    month, north, east = np.meshgrid(*(values for _, values in axes.values()), indexing="ij")
    north, east = np.radians(north), np.radians(east)
    season = -14 * np.sin(north) * np.cos((month - 1) * np.pi / 6)
    continents = 5 * np.sin(2 * east + 3 * north) * np.cos(north)
    # Rounding to sixteenths makes the bytes independent of the machine's sine.
    kelvin = np.round((252 + 48 * np.cos(north) + season + continents) * 16) / 16
    field = file.create_dataset(
        "surface/temperature", data=kelvin.astype("f4"), chunks=(3, 36, 72), shuffle=True, compression="gzip"
    )
    field.attrs.update(units="K", long_name="monthly mean air temperature")
    for axis, (name, (units, values)) in zip(field.dims, axes.items(), strict=True):
        scale = file.create_dataset(f"coordinates/{name}", data=values)
        scale.attrs["units"] = units
        scale.make_scale(name)
        axis.attach_scale(scale)
        axis.label = name
    columns = [("name", "S12"), ("latitude", "f4"), ("longitude", "f4"), ("elevation", "i2")]
    file["stations"] = np.array([(name.encode(), *rest) for name, *rest in STATIONS], columns)


@fixture()
def keras_weights(file: Any) -> None:
    layers = {"dense": (4, 8), "dropout": None, "dense_1": (8, 3)}
    config = {"class_name": "Sequential", "config": {"layers": [{"name": name} for name in layers]}}
    file.attrs.update(backend="tensorflow", keras_version="2.15.0", model_config=json.dumps(config))
    model = file.create_group("model_weights")
    model.attrs["layer_names"] = np.array(list(layers), "S")
    for name, shape in layers.items():
        weights = {}
        if shape:
            kernel = (np.arange(np.prod(shape)) * 7 % 17 - 8).reshape(shape) / 16
            weights = {f"{name}/kernel:0": kernel, f"{name}/bias:0": kernel[0] / 4}
        layer = model.create_group(name)
        # Keras stores the empty list of a layer without weights as an empty array of doubles.
        layer.attrs["weight_names"] = np.array([path.encode() for path in weights])
        for path, values in weights.items():
            layer[path] = values.astype("f4")
    file["optimizer_weights/iteration:0"] = np.int64(1200)


@script
def netcdf() -> None:
    with netCDF4.Dataset("netcdf4.nc", "w") as file:
        file.setncatts({"title": "A small forecast", "Conventions": "CF-1.8"} | {f"note_{i}": i for i in range(9)})
        for name, length in ("time", None), ("lat", 3), ("lon", 4), ("station", 2):
            file.createDimension(name, length)
        for name, values in ("time", [0, 6]), ("lat", [-30, 0, 30]), ("lon", [0, 90, 180, 270]):
            file.createVariable(name, "f8", (name,))[:] = values
        file["time"].units = "hours since 2000-01-01"
        pressure = file.createVariable("pressure", "f4", ("time", "lat", "lon"), compression="zlib", fill_value=-999)
        pressure.units = "hPa"
        pressure[0] = 1000 + ramp((3, 4))
        pressure[1, :2] = 990 + ramp((2, 4))
        file.createGroup("stations").createVariable("name", str, ("station",))[:] = np.array(["Oslo", "Tromsø"], object)
