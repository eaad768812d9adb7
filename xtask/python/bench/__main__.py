"""Runs each workload through each implementation, one process at a time, and checks every result."""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import inputs, reference, report
from .report import Comparison, Measurement
from .workloads import KIND_WORKLOADS, PEERS, ROW_WORKLOADS, SERDE_WAYS, SPECIALISTS, WORKLOADS, Workload

PEER_TIMEOUT_S = 30


def run(command: list[str], environment: dict[str, str]) -> Any:
    return json.loads(subprocess.check_output(command, env=environment))


def run_peer(label: str, command: list[str], environment: dict[str, str], scale: int) -> Any:
    """None if the peer lacks the operation, fails, or is far too slow to matter."""
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PEER_TIMEOUT_S * scale)
    except subprocess.TimeoutExpired:
        print(f"{label} took over {PEER_TIMEOUT_S * scale} s, and is left out", file=sys.stderr)
        return None
    if done.returncode:
        print(f"{label} is left out.", done.stderr.partition("\n")[0], file=sys.stderr)
    return json.loads(done.stdout) if done.stdout and not done.returncode else None


def runners_for(workload: Workload, options: argparse.Namespace) -> dict[str, list[str]]:
    in_python = [sys.executable, "-m", reference.__name__]
    runners = {"reference": in_python, "arrayio": [options.arrayio]}
    if workload.has_floor:
        runners["bare"] = [options.arrayio]
    if workload.has_serde:
        runners |= {way: [options.arrayio] for way in SERDE_WAYS}
    if workload.specialist == "b2h5py" and options.peers:
        runners["b2h5py"] = in_python
    if workload.specialist == "hidefix" and options.hidefix:
        runners["hidefix"] = [options.hidefix]
    if workload in WORKLOADS:
        runners |= {peer: [options.peers] for peer in PEERS if options.peers}
    elif options.python and not workload.one_thread:
        runners["python"] = in_python
    return runners


def compare(workload: Workload, runners: dict[str, list[str]], folder: Path, scale: int) -> Comparison:
    """The reference runs first, and says what the others must find."""
    output = folder / f"output{workload.output or ''}"
    files = [str(folder / workload.input), str(output)]
    task = [*files, str(scale), "cold" if workload.cold else "warm"]
    environment = os.environ | ({"RAYON_NUM_THREADS": "1"} if workload.one_thread else {})
    measurements, digests = {}, {}
    for name, runner in runners.items():
        access = f"-{workload.access}" if workload.access and name == "arrayio" else ""
        command = [*runner, name, workload.operation + access, *task]
        label = f"{workload.name}: {name}"
        is_peer = name in PEERS + SPECIALISTS
        answer = run_peer(label, command, environment, scale) if is_peer else run(command, environment)
        if answer is None:
            output.unlink(missing_ok=True)
            continue
        digests[name] = reference.written_digest(output, workload.operation) if workload.output else answer["digest"]
        size = output.stat().st_size if workload.output else None
        output.unlink(missing_ok=True)
        if digests[name] == digests["reference"]:
            measurements[name] = Measurement(answer["best_s"], answer["peak_mib"], size, answer.get("io_bytes"))
        elif is_peer:
            print(f"{label} gave other values than the reference, and is left out", file=sys.stderr)
        else:
            sys.exit(f"{label} gave other values than the reference")
    return Comparison(workload, measurements)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--arrayio", required=True)
    parser.add_argument("--peers")
    parser.add_argument("--hidefix")
    parser.add_argument("--python", action="store_true")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--docs", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    known = {workload.name: workload for workload in WORKLOADS + KIND_WORKLOADS + ROW_WORKLOADS}
    if unknown := set(options.names) - known.keys():
        sys.exit(f"no workload is named {', '.join(unknown)}; there are {', '.join(known)}")
    workloads = [known[name] for name in options.names or known]

    inputs.make(options.folder, [workload.input for workload in workloads], options.scale)
    os.sync()
    if not options.json:
        print(report.table([]))
    comparisons = []
    for workload in workloads:
        comparison = compare(workload, runners_for(workload, options), options.folder, options.scale)
        comparisons.append(comparison)
        lines = [
            json.dumps({"workload": workload.name, "impl": name, **asdict(found)})
            for name, found in comparison.by_implementation.items()
        ]
        print("\n".join(lines) if options.json else report.table_row(comparison), flush=True)
    if not options.json:
        print("", *report.further_tables(comparisons), sep="\n\n")
    if options.docs:
        report.publish(comparisons, options.docs)


main()
