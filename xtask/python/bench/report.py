"""The measurements as a Markdown table and as a chart."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from .workloads import Workload


@dataclass(frozen=True)
class Measurement:
    best_s: float
    peak_mib: float
    output_bytes: int | None
    # What one run reads and writes with system calls; the reference does not say.
    io_bytes: int | None


@dataclass(frozen=True)
class Comparison:
    workload: Workload
    by_implementation: dict[str, Measurement]

    def speed(self, implementation: str) -> float:
        return self.by_implementation["reference"].best_s / self.by_implementation[implementation].best_s

    def best_peer(self) -> str | None:
        return max(self.by_implementation.keys() - {"reference", "arrayio"}, key=self.speed, default=None)


def milliseconds(measurement: Measurement) -> str:
    return f"{measurement.best_s * 1000:.{2 if measurement.best_s < 0.001 else 1}f}"


def table_row(comparison: Comparison) -> str:
    ours, reference = (comparison.by_implementation[name] for name in ("arrayio", "reference"))
    peer = comparison.best_peer()
    size = ours.output_bytes and reference.output_bytes and ours.output_bytes / reference.output_bytes - 1
    shows_io = comparison.workload.operation.startswith(("h5-edit-", "h5-swmr-"))
    cells = [
        comparison.workload.name,
        milliseconds(reference),
        milliseconds(ours),
        f"**{comparison.speed('arrayio'):.2f}**",
        f"{comparison.workload.target:g}",
        f"{comparison.speed(peer):.2f} ({peer})" if peer else "",
        f"{ours.peak_mib:.0f}",
        "" if size is None else f"{size:+.1%}",
        f"{ours.io_bytes / 1024:,.0f}" if ours.io_bytes and shows_io else "",
    ]
    return f"| {' | '.join(cells)} |"


def table(comparisons: list[Comparison]) -> str:
    header = "| workload | reference, ms | arrayio, ms | speed | target | best peer's speed | peak MiB | file size |"
    rule = "| --- | ---: | ---: | ---: | ---: | --- | ---: | ---: | ---: |"
    return "\n".join([f"{header} KiB read and written |", rule, *map(table_row, comparisons)])


def chart(comparisons: list[Comparison]) -> str:
    """Bars on a logarithmic axis that start at the reference's speed."""
    top, pitch, width = 56, 28, 860
    bottom = top + pitch * len(comparisons)

    def x(speed: float) -> float:
        return 350 + 190 * math.log10(min(max(speed, 0.2), 300))

    def text(at_x: float, at_y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
        return f'<text x="{at_x:.0f}" y="{at_y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    def bar(y: int, speed: float, colour: str) -> str:
        left, right = sorted((x(1), x(speed)))
        box = f'<rect x="{left:.0f}" y="{y}" width="{right - left:.0f}" height="11" fill="{colour}"/>'
        return box + text(right + 4, y + 10, f"{speed:.3g}", colour=colour)

    ours, theirs = "#0b62a4", "#a65a00"
    parts = [f'<rect width="{width}" height="{bottom + 10}" fill="white"/>']
    parts += [text(10, 20, "Speed as a multiple of h5py's or NumPy's")]
    parts += [text(x(1), 20, "■ arrayio", colour=ours), text(x(3), 20, "■ best other Rust crate", colour=theirs)]
    for speed in (0.3, 1, 3, 10, 30, 100):
        parts.append(f'<path d="M{x(speed):.0f} {top - 6}V{bottom}" stroke="{"#555" if speed == 1 else "#ddd"}"/>')
        parts.append(text(x(speed), top - 12, str(speed), "middle"))
    for y, comparison in zip(range(top, bottom, pitch), comparisons, strict=True):
        parts += [text(200, y + 16, comparison.workload.name, "end"), bar(y, comparison.speed("arrayio"), ours)]
        if peer := comparison.best_peer():
            parts.append(bar(y + 12, comparison.speed(peer), theirs))
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}" font-family="sans-serif"'
    return "\n".join([f'<svg {frame} font-size="12">', *parts, "</svg>\n"])


def publish(comparisons: list[Comparison], docs: Path) -> None:
    page = docs / "performance.md"
    old_table = r"^\| workload \| reference.*\n(\|.*\n)*"
    page.write_text(re.sub(old_table, table(comparisons) + "\n", page.read_text(), flags=re.M))
    (docs / "performance.svg").write_text(chart(comparisons))
