"""Usage: remote.costs WORKLOADS FOLDER requests|speed. What reading the benchmark's files over HTTP takes."""

import json
import subprocess
import sys
from pathlib import Path

from bench import inputs
from remote.server import Server, files_in, serving
from remote.workloads import measure

# The file, and the most requests allowed.
WORKLOADS = {"chunk": ("deflate.h5", 4), "whole": ("deflate.h5", 16), "walk": ("tree.h5", 30)}
OURS = [sys.argv[1]]
H5PY = [sys.executable, "-m", "remote.workloads"]
DELAY_S = 0.02
RUNS = 3


def cost(program: list[str], workload: str, server: Server, digest: int) -> tuple[float, int]:
    """Seconds and requests. The program times itself, from before it opens the file."""
    server.requests.clear()
    output = subprocess.check_output([*program, workload, f"{server.url}/{WORKLOADS[workload][0]}"], timeout=600)
    result = json.loads(output)
    assert result["digest"] == digest, f"{program} read other values in {workload}"
    return result["seconds"], len(server.requests)


def is_frugal(workload: str, server: Server, digest: int) -> bool:
    (_, requests), (_, most) = cost(OURS, workload, server, digest), WORKLOADS[workload]
    print(f"{workload:6} {requests:3} requests, of at most {most}")
    return requests <= most


def is_faster(workload: str, server: Server, digest: int) -> bool:
    ours, theirs = (min(cost(program, workload, server, digest) for _ in range(RUNS)) for program in [OURS, H5PY])
    print(f"{workload:6} arrayio {ours[0]:.3f} s, {ours[1]} requests; h5py {theirs[0]:.3f} s, {theirs[1]} requests")
    return ours[0] < theirs[0]


def main(folder: Path, mode: str) -> None:
    inputs.make(folder, [name for name, _ in WORKLOADS.values()])
    holds = is_faster if mode == "speed" else is_frugal
    digests = {workload: measure(workload, str(folder / name))["digest"] for workload, (name, _) in WORKLOADS.items()}
    with serving(files_in(folder), DELAY_S) as server:
        missed = [workload for workload, digest in digests.items() if not holds(workload, server, digest)]
    assert not missed, f"missed: {missed}"


if __name__ == "__main__":
    main(Path(sys.argv[2]), sys.argv[3])
