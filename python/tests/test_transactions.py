"""Rollbacks, calls that fail, and syncs. h5py reads the results."""

import io
import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from arrayio import h5


def contents(file):
    """All names, attributes and elements."""

    def describe(item):
        values = np.asarray(item[()]).tobytes() if hasattr(item, "shape") and item.dtype != object else None
        texts = item[()].tolist() if hasattr(item, "shape") and item.dtype == object else None
        return {name: str(value) for name, value in item.attrs.items() if not name.endswith("_LIST")}, values, texts

    found = {"/": describe(file)}
    file.visititems(lambda name, item: found.update({name: describe(item)}))
    return found


def test_objects_of_the_last_flush_outlive_a_rollback():
    with h5.File("a.h5", "w") as file, h5.File("a.h5", "r+") as again:
        log = file.create_dataset("g/log", data=[1, 2], maxshape=(None,), compression=1)
        removed = file.create_dataset("removed", data=[3])
        same = again["g/log"]
        file.flush()
        log.resize((5,))
        log[:] = 7
        log.attrs["a"] = 1
        file.move("g", "h")
        moved = again["h/log"]
        del file["removed"]
        assert (log.name, log.shape, removed.name) == ("/h/log", (5,), None)
        file.rollback()
        for dataset in log, same, moved:
            assert (dataset.name, dataset.shape, dataset[:].tolist(), len(dataset.attrs)) == ("/g/log", (2,), [1, 2], 0)
        assert removed.name == "/removed"
        removed[0] = 4
    assert h5py.File("a.h5")["removed"][0] == 4


def test_objects_made_since_the_last_flush_are_invalid():
    with h5.File("a.h5", "w") as file:
        group = file.create_group("g")
        dataset = file.create_dataset("d", data=[1])
        seen = {group, dataset, dataset.dtype}
        file.rollback()
        assert (list(file), bool(group), bool(dataset), dataset.name) == ([], False, False, None)
        assert not {file.create_group("g"), file.create_dataset("d", data=[2])} & seen
        uses = [lambda: dataset[0], lambda: dataset.shape, lambda: dataset.dtype, lambda: dataset.attrs.create("a", 1)]
        for use in [*uses, lambda: "x" in group, lambda: list(group), lambda: group.create_group("x")]:
            with pytest.raises((OSError, RuntimeError, ValueError), match="rolled back"):
                use()
    assert h5py.File("a.h5")["d"][0] == 2


def test_a_rollback_empties_a_file_that_was_replaced():
    with h5py.File("a.h5", "w") as file:
        file["old"] = 1
    with h5.File("a.h5", "w") as file:
        file["new"] = file.attrs["a"] = 1
        file.rollback()
    assert contents(h5py.File("a.h5")) == {"/": ({}, None, None)}


@pytest.mark.parametrize(
    "call",
    [
        lambda file: file.copy("d", "copy"),
        lambda file: h5.File("b.h5", "w").copy(file["d"], "copy"),
        lambda file: file.id.get_filesize(),
        lambda file: file["d"].id.read_direct_chunk((0,)),
        lambda _: h5.File("a.h5").close(),
    ],
)
def test_no_call_flushes_unasked(call):
    with h5.File("a.h5", "w") as file:
        file.create_dataset("d", data=[1, 2], compression=1)
        call(file)
        file.rollback()
        assert list(file) == []


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_virtual_dataset_follows_its_source_through_a_rollback(mode):
    with h5.File("source.h5", "w") as other:
        source = other.create_dataset("x", data=[1, 2], maxshape=(None,), compression=1)
        other.flush()
        with h5py.File("a.h5", "w") as file:
            layout = h5py.VirtualLayout((2,), "i8", maxshape=(None,))
            whole = slice(0, h5py.h5s.UNLIMITED)
            layout[whole] = h5py.VirtualSource("source.h5", "x", (2,), maxshape=(None,))[whole]
            file.create_virtual_dataset("v", layout)
        with h5.File("a.h5", mode) as file:
            virtual = file["v"]
            source.resize((3,))
            source[1:] = 7
            assert virtual.shape == (3,)
            virtual.read_direct(out := np.zeros(3, "i8"))
            assert virtual[:].tolist() == out.tolist() == [1, 7, 7]
            other.rollback()
            assert virtual[:].tolist() == [1, 2]
            source[0] = 5
            other.close()
            assert virtual[:].tolist() == [5, 2]


@pytest.mark.parametrize("source", ["g", "g/d"])
def test_a_copy_has_its_filters_on_chunks_that_are_being_filled(source):
    with h5.File("a.h5", "w") as file:
        file.create_dataset("g/d", (1000,), "f8", chunks=(1000,), scaleoffset=1)[:2] = [0.5, 1.5]
        file.copy(source, "copy")
    copy = h5py.File("a.h5")["copy/d" if source == "g" else "copy"]
    assert (copy[:3].tolist(), copy.id.get_chunk_info(0).filter_mask) == ([0.5, 1.5, 0], 0)


class Failing(io.BytesIO):
    """Raises `error` from one call, after `countdown` others."""

    countdown = -1
    error = None


def failing_method(name):
    def method(self, *arguments):
        self.countdown -= 1
        if self.countdown == -1:
            raise self.error
        return getattr(io.BytesIO, name)(self, *arguments)

    return method


for method_name in "seek", "tell", "readinto", "write", "truncate", "flush":
    setattr(Failing, method_name, failing_method(method_name))

LARGE = np.arange(40_000.0)
CALLS = {
    "create": lambda file: file.create_dataset("new/d", data=LARGE),
    "create chunks": lambda file: file.create_dataset("new/d", data=LARGE, chunks=(20_000,)),
    "require": lambda file: file.require_dataset("g/new/d", (2,), "i1", data=[1, 2]),
    "overwrite": lambda file: file["g/plain"].write_direct(-LARGE),
    "broadcast": lambda file: file["g/chunks"].__setitem__(slice(5, None), 3),
    "text": lambda file: file["g/text"].__setitem__(1, "x" * 200_000),
    "shrink": lambda file: file["g/chunks"].resize((7,)),
    "attribute": lambda file: file["g"].attrs.create("a", "y" * 200_000),
    "copy": lambda file: file.copy("g", "copy"),
    "move": lambda file: file.move("g/plain", "new/plain"),
    "remove": lambda file: file.pop("g/text"),
    "scale": lambda file: file["g/chunks"].dims[0].attach_scale(file["g/plain"]),
    "flush": lambda file: file.flush(),
    "close": lambda file: file.close(),
}


@pytest.mark.parametrize("kind", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("name", CALLS)
def test_a_file_object_fails_at_each_of_its_calls(name, kind):
    with h5py.File(start := io.BytesIO(), "w") as file:
        file["g/plain"] = LARGE
        file.create_dataset("g/chunks", data=LARGE, chunks=(20_000,))
        file["g/text"] = ["a", "b"]
        file["g"].attrs["a"] = "old"

    def attempt(call, countdown):
        target = Failing(start.getvalue())
        target.error = kind("injected")
        file = h5.File(target, "r+")
        file["earlier"] = file.attrs["earlier"] = 1
        target.countdown = countdown
        raised = []
        try:
            call(file)
        except kind as error:
            raised.append(error)
        has_raised = bool(raised)
        was_reached = target.countdown < 0
        target.countdown = -1
        try:
            file.close()
        except kind as error:
            raised.append(error)
        assert raised == [target.error] * (was_reached and countdown >= 0), countdown
        return contents(h5py.File(io.BytesIO(target.getvalue()))), was_reached, has_raised

    before = attempt(lambda _: None, -1)[0]
    after = attempt(CALLS[name], -1)[0]
    assert "earlier" in before
    for countdown in itertools.count():
        found, was_reached, has_raised = attempt(CALLS[name], countdown)
        if not was_reached:
            break
        if kind is KeyboardInterrupt:
            is_right = has_raised and found in (before, after)
        else:
            is_right = found == (before if has_raised else after)
        assert is_right, (countdown, has_raised, list(found))
    assert countdown > 0


def test_a_file_object_that_is_out_of_order_for_one_call():
    class Remote(io.BytesIO):
        is_down = False

        def seek(self, *arguments):
            if self.is_down:
                raise ConnectionError
            return super().seek(*arguments)

    with h5.File(target := Remote(), "w") as file:
        file["keep"] = 1
        target.is_down = True
        with pytest.raises(ConnectionError):
            file["lost"] = LARGE
        target.is_down = False
    assert list(h5py.File(target)) == ["keep"]


def test_an_assignment_in_blocks_outlasts_one_failure():
    class Interrupted(io.BytesIO):
        is_armed = True

        def write(self, data):
            if self.is_armed and self.tell() > 40 << 20:
                self.is_armed = False
                raise KeyboardInterrupt
            return super().write(data)

    with pytest.raises(KeyboardInterrupt), h5.File(target := Interrupted(), "w") as file:
        file.create_dataset("d", (70, 1 << 17), "f8", chunks=(1, 1 << 17))[...] = 1
    assert h5py.File(target)["d"][:, -1].tolist() == [1] * 70


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_closing_on_a_full_disk_saves_the_earlier_work(run_python):
    printed = run_python("""if True:
        import resource, signal
        import numpy as np
        from arrayio import h5
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, -1))
        try:
            with h5.File("a.h5", "w") as file:
                file["keep"] = 1
                file["big"] = np.ones(1 << 20)
        except OSError as error:
            print(error.errno, error.__context__)
    """)
    assert (printed, list(h5py.File("a.h5"))) == ("27 None\n", ["keep"])


@pytest.mark.skipif(not shutil.which("strace"), reason="it needs strace")
@pytest.mark.parametrize(
    ("mode", "sync", "variable", "is_synced"),
    [
        ("r+", None, "", True),
        ("a", None, "1", True),
        ("a", False, "", False),
        ("a", None, "0", False),
        ("a", True, "0", True),
        ("w", None, "", False),
        ("w", True, "", True),
    ],
)
def test_which_files_are_synced(mode, sync, variable, is_synced, monkeypatch):
    h5py.File("a.h5", "w").close()
    monkeypatch.setenv("ARRAYIO_SYNC", variable)
    program = f"from arrayio import h5\nwith h5.File('a.h5', {mode!r}, sync={sync}) as file: file['x'] = 1"
    subprocess.run(["strace", "-fo", "log", "-e", "trace=fsync,fdatasync", sys.executable, "-c", program], check=True)
    syncs = Path("log").read_text().count("sync(")
    assert (syncs > 0) == is_synced
    assert mode == "w" or syncs <= 4
