"""Runs another project's tests on the stand-in, and fails if too few pass: `suites.py RUNNER ARGUMENT...`."""

import re
import subprocess
import sys

LEAST_SHARE = 0.98

runner, *arguments = sys.argv[1:]
command = [sys.executable, runner, "--cache", "target/suites", *arguments]
output = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
print(output, end="")
counts = re.search(r"^(\d+) of (\d+) passed", output, re.MULTILINE)
sys.exit(0 if counts and int(counts[1]) >= LEAST_SHARE * int(counts[2]) else 1)
