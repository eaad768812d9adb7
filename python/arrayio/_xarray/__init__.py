"""All that needs xarray: the engine, and the work behind `open_mfdataset` and `to_netcdf`."""

from .engine import Engine

__all__ = ["Engine"]
