"""Dask's distributed scheduler, with worker processes and an S3 server on loopback."""

import os

import boto3
import dask.array
import h5py
import numpy as np
import pytest
import xarray
from distributed import Client
from moto.server import ThreadedMotoServer

import arrayio

FIELD = np.random.default_rng(0).integers(0, 1000, (12, 100, 80))


@pytest.fixture(scope="module")
def client():
    with Client(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as client:
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        yield client


@pytest.fixture
def files():
    with h5py.File("field.h5", "w") as file:
        file.create_dataset("field", data=FIELD, chunks=(2, 50, 40), compression="gzip")
    np.save("field.npy", FIELD)
    return ["field.h5", "field.npy"]


@pytest.fixture
def storage_options(files):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    s3 = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys)
    s3.create_bucket(Bucket="data")
    for name in files:
        s3.upload_file(name, "data", name)
    yield {"aws_endpoint_url": endpoint, "aws_region": "us-east-1", "aws_allow_http": True, **keys}
    server.stop()


def check_sums(client, *arrays):
    for array in arrays:
        sums = dask.array.from_array(array, chunks=(4, 50, 80)).sum(axis=0)
        assert np.array_equal(client.compute(sums).result(), FIELD.sum(axis=0))


def test_workers_read_local_files(client, files):
    with arrayio.h5.File("field.h5") as file:
        check_sums(client, file["field"], arrayio.open("field.npy"))


def test_workers_read_from_s3(client, storage_options):
    with arrayio.h5.File("s3://data/field.h5", storage_options=storage_options) as file:
        check_sums(client, file["field"], arrayio.open("s3://data/field.npy", storage_options=storage_options))
    assert np.array_equal(arrayio.load("s3://data/field.npy", storage_options=storage_options), FIELD)
    with pytest.raises(FileNotFoundError):
        arrayio.h5.File("s3://data/missing.h5", storage_options=storage_options)


def test_workers_compute_with_xarray(client, storage_options):
    for place, options in (("field.h5", {}), ("s3://data/field.h5", {"storage_options": storage_options})):
        field = xarray.open_dataset(place, engine="arrayio", chunks={}, **options).field
        assert field.data.chunksize == (2, 50, 40)
        assert np.array_equal(client.compute(field.data.sum(axis=0)).result(), FIELD.sum(axis=0))


def test_a_file_that_was_written_anew_is_not_taken_for_the_old_one():
    names = set()
    for value in range(2):
        with arrayio.h5.File("x.h5", "w") as file:
            file["x"] = [value]
        with arrayio.h5.File("x.h5") as file:
            names.add(dask.array.from_array(file["x"]).name)
    assert len(names) == 2
