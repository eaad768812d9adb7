"""Usage: remote.s3 ARRAYIO FOLDER. Remote reads equal local ones over HTTP and S3, through faults too."""

import json
import logging
import shutil
import ssl
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import boto3
import h5py
import moto.settings
import numpy as np
from moto.server import ThreadedMotoServer
from werkzeug.serving import make_ssl_devcert

from command import FIXTURES, run
from remote.server import files_in, forwarded_to, serving

REGION = "us-east-1"


def make_files(folder: Path) -> list[Path]:
    field = np.random.default_rng(1).integers(0, 1000, (24, 256, 256)).astype("<f4")
    np.save(folder / "field.npy", field)
    np.savez(folder / "stored.npz", a=field[:4], b=field[4:8].T)
    np.savez_compressed(folder / "deflated.npz", a=field[:4], b=field[4:8].T)
    with h5py.File(folder / "field.h5", "w") as file:
        file["contiguous"] = field[:8]
        file.create_dataset("deflated", data=field, chunks=(2, 50, 64), shuffle=True, compression="gzip")
        file.create_dataset("unfiltered", data=field[:8], chunks=(3, 100, 100))
        file["names"] = [f"name {number}" for number in range(10_000)]
    shutil.copy(FIXTURES / "hdf5/climate.h5", folder)
    return sorted(folder.iterdir())


def client(service: str, port: int) -> Any:
    credentials = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    return boto3.client(service, REGION, endpoint_url=f"http://127.0.0.1:{port}", **credentials)


def fill_bucket(port: int, files: list[Path]) -> dict[str, str]:
    """Uploads the files, has the server check signatures from now on, and gives the environment of a reader."""
    s3, iam = client("s3", port), client("iam", port)
    s3.create_bucket(Bucket="data")
    for path in files:
        s3.put_object(Bucket="data", Key=f"runs/{path.name}", Body=path.read_bytes())
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}
    iam.create_user(UserName="reader")
    iam.put_user_policy(UserName="reader", PolicyName="read", PolicyDocument=json.dumps(policy))
    key = iam.create_access_key(UserName="reader")["AccessKey"]
    moto.settings.INITIAL_NO_AUTH_ACTION_COUNT = 0
    return {
        "AWS_ACCESS_KEY_ID": key["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"],
        "AWS_REGION": REGION,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ALLOW_HTTP": "true",
    }


def compare(expected: dict[str, str], prefix: str, env: dict[str, str]) -> None:
    """The listings hold a checksum of all of each array's values."""
    for name, listing in expected.items():
        assert run("dump", "--json", "--max-values=100", f"{prefix}/{name}", env=env).stdout == listing, name


def check_refusals(env: dict[str, str]) -> None:
    missing = run("ls", "s3://data/runs/missing.h5", status=1, env=env).stderr
    assert "s3://data/runs/missing.h5: there is no such object (HTTP 404" in missing, missing
    denied = run("ls", "s3://data/runs/field.h5", status=1, env=env | {"AWS_SECRET_ACCESS_KEY": "forged"}).stderr
    assert "access is denied (HTTP 403 Forbidden, SignatureDoesNotMatch)" in denied, denied
    assert env["AWS_ACCESS_KEY_ID"] not in denied and "forged" not in denied, denied


def check_tls(folder: Path, expected: dict[str, str]) -> None:
    certificate, key = make_ssl_devcert(str(folder / "tls"), "localhost")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(files_in(folder), tls=tls) as server:
        compare(expected, f"https://localhost:{server.server_port}", {"SSL_CERT_FILE": certificate})
    print(f"HTTPS: {len(expected)} files equal")


def check(folder: Path, port: int) -> None:
    files = make_files(folder)
    expected = {path.name: run("dump", "--json", "--max-values=100", path).stdout for path in files}
    env = fill_bucket(port, files)
    for is_flaky in [False, True]:
        with serving(files_in(folder), is_flaky=is_flaky) as web, serving(forwarded_to(port), is_flaky=is_flaky) as s3:
            compare(expected, web.url, {})
            compare(expected, "s3://data/runs", env | {"AWS_ENDPOINT_URL": s3.url})
        for name, server in [("HTTP", web), ("S3", s3)]:
            faults = Counter(filter(None, server.requests))
            assert len(faults) == (3 if is_flaky else 0), faults
            print(f"{name}: {len(files)} files equal, in {len(server.requests)} requests with {faults.total()} faults")
    check_refusals(env)
    check_tls(folder, expected)


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto_server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    moto_server.start()
    try:
        check(Path(sys.argv[2]), moto_server.get_host_and_port()[1])
    finally:
        moto_server.stop()
