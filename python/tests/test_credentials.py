"""Keys go only where the program sends them. The servers are the test's own, on loopback."""

import io
import pickle
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import h5py
import pytest
import xarray

from arrayio import h5


class Bucket(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        body = self.server.content[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{len(self.server.content)}")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with h5py.File(content := io.BytesIO(), "w") as file:
        file["x"] = [1, 2, 3]
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.content, server.requests = content.getvalue(), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "environment")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "environment")
        monkeypatch.setenv("AWS_SESSION_TOKEN", "environment")
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"{server.url}/environment")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def s3fs_options(server):
    return {"key": "given", "secret": "hush-hush", "client_kwargs": {"endpoint_url": server.url}}


def assert_signed_with_given_key(server):
    assert server.requests
    assert all("Credential=given/" in headers["Authorization"] for headers in server.requests)
    assert not any("environment" in str(headers) for headers in server.requests)


def test_given_keys_replace_those_of_the_environment(server):
    assert h5.File("s3://bucket/a.h5", storage_options=s3fs_options(server))["x"][2] == 3
    assert_signed_with_given_key(server)


def test_ros3_signs_with_its_keys(server):
    keys = {"aws_region": b"eu-west-1", "secret_id": b"given", "secret_key": b"hush-hush"}
    assert h5.File(f"{server.url}/bucket/a.h5", driver="ros3", **keys)["x"][2] == 3
    assert_signed_with_given_key(server)


def test_anonymous_requests_are_not_signed(server):
    h5.File("s3://bucket/a.h5", storage_options={"anon": True, "endpoint_url": server.url}).close()
    assert [headers["Authorization"] for headers in server.requests] == [None]


def test_an_unknown_option_is_refused(server):
    with pytest.raises(OSError, match="profile"):
        h5.File("s3://bucket/a.h5", storage_options=s3fs_options(server) | {"profile": "other"})
    assert not server.requests


def test_the_pickle_of_a_loaded_dataset_has_no_key(server):
    dataset = xarray.open_dataset("s3://bucket/a.h5", engine="arrayio", storage_options=s3fs_options(server)).load()
    assert b"hush-hush" not in pickle.dumps(dataset)
    assert pickle.loads(pickle.dumps(dataset))["x"].values.tolist() == [1, 2, 3]
