"""Compares h5-filters, through its `pipe` example, with libhdf5 and hdf5plugin in both directions."""

import argparse
import ctypes
import json
import random
import subprocess
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import libhdf5
from filters import draw, frames, pytables
from filters.reference import (
    CHECKSUM,
    NBIT,
    SCALE_OFFSET,
    SHUFFLE,
    SZIP,
    VBZ,
    Array,
    Chunk,
    Filter,
    deflate,
    describe,
    filters_of,
    narrow,
    plugin,
    read_unconverted,
)
from filters.samples import ZFP_MODES, ZFP_TYPES, noise, steps, wave

Comparison = tuple[str, str, Callable[[], None]]


class Skipped(Exception):
    """The reference cannot read the dataset, or h5-filters has no such filter."""


class Ours:
    def __init__(self, command: Sequence[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, request: dict[str, Any]) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if "is not available" in answer.get("error", ""):
            raise Skipped(answer["error"])
        assert "error" not in answer, answer["error"]
        return answer

    def decode(self, description: dict[str, Any]) -> bytes:
        return bytes.fromhex(self.ask(description)["bytes"])

    def encode(self, values: Array, codecs: Sequence[Filter], **details: Any) -> Any:
        request = {"dtype": values.dtype.str, "shape": values.shape, "codecs": codecs, "source": values.tobytes().hex()}
        return self.ask(request | details)


def exchange(ours: Ours, chunk: Chunk, values: Array, codecs: Sequence[Filter]) -> Chunk:
    """Decodes the reference's chunk, and returns its file with our chunk in that place."""
    theirs = chunk.describe()
    encoded = ours.encode(values, codecs, **{key: theirs[key] for key in ("bits", "fill") if key in theirs})
    assert ours.decode(theirs) == chunk.read(), f"decoded values differ: {theirs['filters']}"
    assert encoded["filters"] == [[number, list(values)] for number, values in theirs["filters"]], (
        f"client values {encoded['filters']} differ from {theirs['filters']}"
    )
    return chunk.with_stored(bytes.fromhex(encoded["bytes"]), encoded["mask"])


def both_ways(ours: Ours, chunk: Chunk, values: Array, codecs: Sequence[Filter]) -> bytes:
    expected = chunk.read()
    assert exchange(ours, chunk, values, codecs).read() == expected, "the reference reads other values from our chunk"
    return expected


def loses_nothing(ours: Ours, values: Array, codecs: Sequence[Filter], **options: Any) -> None:
    written = exchange(ours, Chunk.write(values, codecs, **options), values, codecs)
    assert written.read() == values.tobytes(), f"the reference reads other values from our chunk: {codecs}"
    assert written.appended_to().read() == 2 * values.tobytes(), f"appending changes values: {codecs}"


def lossless(ours: Ours, dice: random.Random) -> None:
    loses_nothing(ours, draw.array(dice, dice.choice([*draw.NUMBERS, "V3", "V16", "V21"])), draw.writable(dice))


def szip(ours: Ours, dice: random.Random) -> None:
    values = draw.array(dice, dice.choice(draw.NUMBERS))
    block = 2 * dice.randint(1, min(16, values.size // 2))
    loses_nothing(ours, values, [*[SHUFFLE] * dice.randrange(2), (SZIP, (dice.choice([4, 32]), block))])


def narrow_integers(ours: Ours, dice: random.Random) -> None:
    values = draw.array(dice, dice.choice(draw.UNSIGNED))
    # libhdf5 takes a type that uses less than half of its bytes for damage.
    precision = dice.randint(1 if values.itemsize == 1 else 4 * values.itemsize + 1, 8 * values.itemsize)
    offset = dice.choice([0, dice.randint(0, 8 * values.itemsize - precision)])
    values = ((values & 2**precision - 1) << offset).astype(values.dtype)
    codec: Filter = dice.choice([(NBIT, ()), (SZIP, (32, 2))])
    loses_nothing(ours, values, [codec], datatype=narrow(values.dtype.str, precision, offset))


def scale_offset(ours: Ours, dice: random.Random) -> None:
    values = draw.array(dice, dice.choice(draw.NUMBERS))
    fill = dice.choice([None, values.flat[1]])
    if values.dtype.kind != "f":
        loses_nothing(ours, values, [(SCALE_OFFSET, (2, 0))], fill=fill)
        return
    digits = dice.randint(0, 4)
    codecs = [(SCALE_OFFSET, (0, digits))]
    # libhdf5 itself makes nonsense of NaN and huge values, so only we get those.
    with np.errstate(invalid="ignore"):
        tame = np.where(np.abs(values) < 100, values, 1).astype(values.dtype)
        chunk = Chunk.write(tame, codecs, fill=None if fill is None else tame.flat[1])
        for source in (values, tame):
            written = exchange(ours, chunk, source, codecs)
            back = np.frombuffer(written.read(), source.dtype)
            np.testing.assert_allclose(back, source.ravel(), rtol=0, atol=10.0**-digits)
    twice = np.frombuffer(written.appended_to().read(), tame.dtype)
    np.testing.assert_allclose(twice, np.tile(tame.ravel(), 2), rtol=0, atol=2.1 * 10.0**-digits)


def blosc2(ours: Ours, dice: random.Random) -> None:
    values = draw.array(dice, dice.choice([*draw.NUMBERS, "V3", "V16", "V21"]))
    loses_nothing(ours, values, [*dice.choice([[], [], [], [SHUFFLE]]), draw.blosc2(dice, values), CHECKSUM])


def blosc2_frames(ours: Ours, dice: random.Random) -> None:
    values = draw.array(dice, "<f4")
    chunks = [dice.choice([extent, dice.randint(1 + extent // 4, extent)]) for extent in values.shape]
    blocks = [dice.randint(1 + extent // 4, extent) for extent in chunks]
    chunk = frames.write(values, pipeline := dice.choice(list(frames.PIPELINES)), chunks, blocks)
    assert ours.decode(chunk.describe()) == frames.read(chunk), f"decoded values differ: {pipeline} {chunks} {blocks}"


def blosc_size(ours: Ours, name: str, inner: str) -> None:
    """The levels take effect, and are as good as the plugin's."""
    values, sizes = deflate_samples()["counts"] // 8, []
    for level in [1, 5, 9]:
        codecs = [plugin(name, cname=inner, clevel=level)]
        sizes.append(len(ours.encode(values, codecs)["bytes"]))
        theirs = len(Chunk.write(values, codecs).describe()["stored"])
        assert sizes[-1] <= 1.05 * theirs, f"level {level} takes {sizes[-1] / theirs:.3f} times the plugin's bytes"
    assert len(set(sizes)) == 3, f"the sizes are {sizes}"


def vbz(ours: Ours, dice: random.Random) -> None:
    values = draw.array(dice, dice.choice(["i1", "u1", "<i2", "<i2", ">u2", "<i4", "<f4"]))
    loses_nothing(ours, values, [(VBZ, (dice.randrange(2), values.itemsize, dice.randrange(2), dice.randrange(4)))])


def lzo(ours: Ours, dice: random.Random) -> None:
    values = draw.array(dice, dice.choice(["u1", "<i2", "<f4", "<f8"]))
    values = dice.choice([values, np.rec.fromarrays([values.ravel()] * 2)])
    chunk = pytables.write(values, shuffle=dice.random() < 0.5)
    theirs = chunk.describe()
    assert ours.decode(theirs) == values.tobytes(), "decoded values differ"
    encoded = ours.encode(values.view(theirs["dtype"]), theirs["filters"])
    written = chunk.with_stored(bytes.fromhex(encoded["bytes"]), encoded["mask"])
    assert pytables.read_after_appending(written) == 2 * values.tobytes(), "PyTables reads other values from our chunk"


def zfp(ours: Ours, dice: random.Random, mode: str, dtype: str, rank: int) -> None:
    shape = draw.shape(dice, rank, 5000)
    shape.insert(dice.randint(0, rank), 1)
    jitter = np.random.default_rng(dice.getrandbits(32)).normal(size=shape)
    values = (wave(shape, "f8", 100 if "f" in dtype else 1e7) + jitter).astype(dtype)
    codec, tolerance = draw.zfp_mode(dice, mode)
    chunk = Chunk.write(values, [codec]) if "<" in dtype else Chunk.write_big_endian_zfp(values, codec)
    encoded = ours.encode(values, [codec])
    if encoded["mask"]:
        assert "i" in dtype, "ordinary floats are stored unfiltered"
        assert chunk.with_stored(bytes.fromhex(encoded["bytes"]), 1).read() == values.tobytes(), "values differ"
        return
    back = np.frombuffer(both_ways(ours, chunk, values, [codec]), dtype)
    assert np.abs(back.astype("f8") - values.ravel()).max() <= tolerance, "the tolerance is passed"


def deflate_samples() -> dict[str, Array]:
    count, rng = 1 << 18, np.random.default_rng(1)
    measured = 280 + wave([count], "f8", 30) + rng.normal(0, 0.05, count)
    return {
        "rounded floats": (np.round(measured * 128) / 128).astype("<f4"),
        "doubles": measured,
        "counts": rng.poisson(900, count).astype("<u2"),
        "ramp": np.arange(count, dtype="<i4"),
        "repeated noise": np.resize(noise([7001], "<u4"), count),
        "categories": rng.choice(noise([2000], "<u4"), count),
        "steps": steps([count], "<i4"),
    }


def images_and_text() -> dict[str, Array]:
    rng, count = np.random.default_rng(1), 20_000
    photo = (wave([300, 300, 3], "f8", 180) + rng.normal(30, 5, (300, 300, 3))).astype("u1")
    table = np.rec.fromarrays([np.arange(count), rng.normal(size=count).round(2), rng.choice([b"AB", b"CDE"], count)])
    return {
        "photo": photo.ravel(),
        "doubled pixels": noise([90_000], "V3").repeat(2),
        "text": np.frombuffer(Path(__file__).read_bytes(), "u1"),
        "names": np.array([f"station_{index % 1000}" for index in range(count)], "U16").view("V64"),
        "numbered names": np.array([f"cell_{index}" for index in range(count)], "U16").view("V64"),
        "table": np.asarray(table).view(f"V{table.itemsize}"),
    }


def deflate_size(ours: Ours, values: Array, level: int, shuffled: bool, margin: float = 1.02) -> None:
    plain = values.view("u1").reshape(len(values), -1).T.tobytes() if shuffled else values.tobytes()
    size = len(ours.encode(values, [SHUFFLE] * shuffled + [deflate(level)])["bytes"]) // 2
    theirs = len(zlib.compress(plain, level))
    assert size <= margin * theirs, f"{size} bytes against zlib's {theirs}"


def stored_chunks(ours: Ours, dataset: Any) -> None:
    try:
        expected = read_unconverted(dataset.id)
    except OSError as error:
        raise Skipped(error) from error
    plain_edges = ctypes.c_uint()
    libhdf5.call("H5Pget_chunk_opts", dataset.id.get_create_plist(), ctypes.byref(plain_edges))
    for region in dataset.iter_chunks() if dataset.size else []:
        origin, part = tuple(axis.start for axis in region), expected[region]
        is_stored = dataset.id.get_chunk_info_by_coord(origin).size
        if is_stored and not (plain_edges.value and part.shape != dataset.chunks):
            decoded = np.frombuffer(ours.decode(describe(dataset.id, origin)), part.dtype).reshape(dataset.chunks)
            assert decoded[tuple(map(slice, part.shape))].tobytes() == part.tobytes(), f"chunk {origin} differs"


def filtered_datasets(folder: Path) -> Iterator[Any]:
    for path in sorted(filter(h5py.is_hdf5, folder.rglob("*"))):
        try:
            with h5py.File(path) as file:
                names: list[str] = []
                file.visit(names.append)
                for item in map(file.get, names):
                    if (
                        isinstance(item, h5py.Dataset)
                        and filters_of(item.id)
                        and not libhdf5.has_pointers(item.id.get_type())
                    ):
                        yield item
        except (OSError, RuntimeError, KeyError) as error:
            print(f"skipped {path}: {error}")


def comparisons(ours: Ours, seeds: int, folders: Sequence[Path]) -> Iterator[Comparison]:
    kinds = [lossless, szip, narrow_integers, scale_offset, blosc2, blosc2_frames, vbz]
    for seed, compare in product(range(seeds), kinds):
        yield compare.__name__, f"seed {seed}", partial(compare, ours, random.Random(seed))
    # Each of these starts Python twice.
    for seed in range(seeds // 10):
        yield "lzo", f"seed {seed}", partial(lzo, ours, random.Random(seed))
    for name, inner in product(["Blosc", "Blosc2"], ["blosclz", "lz4", "lz4hc", "zlib", "zstd"]):
        yield "blosc size", f"{name} {inner}", partial(blosc_size, ours, name, inner)
    settings = product(ZFP_MODES, map("".join, product("<>", ZFP_TYPES)), range(1, 5)) if seeds else iter(())
    for seed, setting in enumerate(settings):
        yield "zfp", str(setting), partial(zfp, ours, random.Random(seed), *setting)
    for (name, values), level, shuffled in product(deflate_samples().items(), [1, 2, 4, 6, 9], [False, True]):
        yield "deflate size", f"{name} {level} {shuffled=}", partial(deflate_size, ours, values, level, shuffled)
    for (name, values), level in product(images_and_text().items(), [1, 2, 4, 6, 9]):
        yield "deflate size", f"{name} {level}", partial(deflate_size, ours, values, level, shuffled=False, margin=1.03)
    for folder in folders:
        for dataset in filtered_datasets(folder):
            yield "files", f"{dataset.file.filename}:{dataset.name}", partial(stored_chunks, ours, dataset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, required=True)
    parser.add_argument("--files", type=Path, action="append", default=[])
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    for kind, name, compare in comparisons(Ours(options.command), options.seeds, options.files):
        try:
            compare()
            tally[kind, "passed"] += 1
        except (Skipped, AssertionError, OSError, subprocess.CalledProcessError) as error:
            outcome = "skipped" if isinstance(error, Skipped) else "FAILED"
            tally[kind, outcome] += 1
            print(f"{outcome} {kind}, {name}: {error}", flush=True)
    for (kind, outcome), count in sorted(tally.items()):
        print(f"{kind}: {count} {outcome}")
    sys.exit(any(outcome == "FAILED" for _, outcome in tally))


if __name__ == "__main__":
    main()
