"""xarray's own tests of netCDF-4, from the installed xarray, with our writer in place of its own. netCDF4 reads."""

import os

import pytest
import xarray
from xarray.tests import test_backends, test_backends_datatree
from xarray.tests.conftest import create_test_datatree, simple_datatree, time_unit, use_dask  # noqa: F401

import arrayio

# Importing its tests turns this on for all others too.
xarray.set_options(warn_for_unclosed_files=False)

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def our_writer(monkeypatch, record_property):
    def to_netcdf(data, path=None, mode="w", *, engine=None, **options):
        if not isinstance(path, str | os.PathLike) or engine not in (None, "netcdf4"):
            pytest.skip("it is about another engine, or a file in memory")
        if (options.get("format") or "").startswith("NETCDF3"):
            pytest.skip("it is about netCDF-3")
        record_property("writer", "arrayio")
        return arrayio.to_netcdf(data, path, mode, **options)

    for kind in xarray.Dataset, xarray.DataArray, xarray.DataTree:
        monkeypatch.setattr(kind, "to_netcdf", to_netcdf)


class TestNetcdf4(test_backends.TestNetCDF4Data):
    pass


class TestClassicModel(test_backends.TestNetCDF4ClassicViaNetCDF4Data):
    pass


class TestDask(test_backends.TestNetCDF4ViaDaskData):
    pass


class TestDataArray(test_backends.TestDataArrayToNetCDF):
    pass


class TestDataTree(test_backends_datatree.TestNetCDF4DatatreeIO):
    @pytest.mark.skip(reason="it opens the file before it is computed, when ours does not exist yet")
    def test_compute_false(self):
        pass
