"""The measurements as Markdown tables and as a chart."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .loops import LOOPS
from .workloads import KIND_WORKLOADS, PEERS, SERDE_WAYS, WORKLOADS, Workload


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
        return max(self.by_implementation.keys() & PEERS, key=self.speed, default=None)

    def size_change(self) -> str:
        ours, reference = (self.by_implementation[name].output_bytes for name in ("arrayio", "reference"))
        return f"{ours / reference - 1:+.1%}" if ours and reference else ""


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def milliseconds(measurement: Measurement) -> str:
    return f"{measurement.best_s * 1000:.{2 if measurement.best_s < 0.001 else 1}f}"


def table_row(comparison: Comparison) -> str:
    ours, reference = (comparison.by_implementation[name] for name in ("arrayio", "reference"))
    peer = comparison.best_peer()
    cells = [
        comparison.workload.name,
        milliseconds(reference),
        milliseconds(ours),
        f"**{comparison.speed('arrayio'):.2f}**",
        f"{comparison.speed(peer):.2f} ({peer})" if peer else "",
        f"{ours.peak_mib:.0f}",
        comparison.size_change(),
    ]
    return row(*cells)


def table(comparisons: list[Comparison]) -> str:
    header = "| workload | reference, ms | arrayio, ms | speed | best peer's speed | peak MiB | file size |"
    rule = "| --- | ---: | ---: | ---: | --- | ---: | ---: |"
    return "\n".join([header, rule, *map(table_row, comparisons)])


def kinds_table(comparisons: list[Comparison]) -> str:
    """A row for each kind of data, under the range and the geometric mean of each column."""
    ways = [("Rust", "arrayio", False), ("Python", "python", False), ("one thread", "arrayio", True)]
    columns = [f"{direction}, {way}" for direction in ("read", "write") for way, _, _ in ways]
    speeds: dict[str, dict[str, float]] = {}
    sizes: dict[str, str] = {}
    for comparison in comparisons:
        workload = comparison.workload
        label = Path(workload.input).stem + ", by rows" * (workload.operation == "kind-rows")
        sizes[label] = sizes.get(label) or comparison.size_change()
        for way, implementation, one_thread in ways:
            if implementation in comparison.by_implementation and one_thread == workload.one_thread:
                column = f"{'write' if workload.output else 'read'}, {way}"
                speeds.setdefault(label, {})[column] = comparison.speed(implementation)
    lines = [row("data", *columns, "file size"), row("---", *["---:"] * (len(columns) + 1))]
    by_column = [[found[column] for found in speeds.values() if column in found] for column in columns]
    for label, sum_up in (("least", min), ("mean", geometric_mean), ("most", max)):
        lines.append(row(f"**{label}**", *(f"**{sum_up(found):.1f}**" if found else "" for found in by_column), ""))
    for label, found in speeds.items():
        lines.append(row(label, *(f"{found[name]:.1f}" if name in found else "" for name in columns), sizes[label]))
    return "\n".join(lines)


def floors_table(comparisons: list[Comparison]) -> str:
    lines = [row("line", "arrayio, ms", "bare loop, ms", "bare loop's speed"), row("---", *["---:"] * 3)]
    for comparison in comparisons:
        times = (milliseconds(comparison.by_implementation[name]) for name in ("arrayio", "bare"))
        lines.append(row(comparison.workload.name, *times, f"{comparison.speed('bare'):.2f}"))
    return "\n".join(lines)


def specialists_table(comparisons: list[Comparison]) -> str:
    header = row("line", "h5py, ms", "Rust, ms", "Python, ms", "the other, ms", "the other")
    lines = [header, row("---", *["---:"] * 4, "---")]
    for comparison in comparisons:
        other = comparison.workload.specialist or ""
        found = (comparison.by_implementation.get(name) for name in ("reference", "arrayio", "python", other))
        lines.append(row(comparison.workload.name, *(milliseconds(one) if one else "" for one in found), other))
    return "\n".join(lines)


def loops_table(comparisons: list[Comparison]) -> str:
    lines = [row("loop", "h5py, ms", "arrayio, ms", "h5py, KiB", "arrayio, KiB"), row("---", *["---:"] * 4)]
    for comparison in comparisons:
        both = [comparison.by_implementation[name] for name in ("reference", "arrayio")]
        sizes = (f"{(found.output_bytes or 0) / 1024:,.0f}" for found in both)
        lines.append(row(comparison.workload.name, *map(milliseconds, both), *sizes))
    return "\n".join(lines)


def serde_table(comparisons: list[Comparison]) -> str:
    ways = (f"serde with {tensor}, ms" for tensor in SERDE_WAYS.values())
    lines = [row("line", "direct calls, ms", *ways), row("---", *["---:"] * (len(SERDE_WAYS) + 1))]
    for comparison in comparisons:
        direct, *others = (comparison.by_implementation[name] for name in ("arrayio", *SERDE_WAYS))
        times = (f"{milliseconds(found)} ({found.best_s / direct.best_s - 1:+.0%})" for found in others)
        lines.append(row(comparison.workload.name, milliseconds(direct), *times))
    return "\n".join(lines)


def further_tables(comparisons: list[Comparison]) -> list[str]:
    kinds = [comparison for comparison in comparisons if comparison.workload in KIND_WORKLOADS]
    floors = [comparison for comparison in comparisons if comparison.workload.has_floor]
    loops = [comparison for comparison in comparisons if comparison.workload.operation in LOOPS]
    serde = [comparison for comparison in comparisons if comparison.workload.has_serde]
    rivalled = [comparison for comparison in comparisons if comparison.workload.specialist]
    tables = [(kinds_table, kinds), (specialists_table, rivalled), (floors_table, floors)]
    tables += [(loops_table, loops), (serde_table, serde)]
    return [make(chosen) for make, chosen in tables if chosen]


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
    """Each table replaces the one on the page that has its header."""
    page = docs / "performance.md"
    with_peers = [comparison for comparison in comparisons if comparison.workload in WORKLOADS]
    text = page.read_text()
    for new in (table(with_peers), *further_tables(comparisons)):
        text = re.sub(rf"^{re.escape(new.splitlines()[0])}\n(\|.*\n)*", new + "\n", text, flags=re.M)
    page.write_text(text)
    (docs / "performance.svg").write_text(chart(with_peers))
