"""The low-level calls give what h5py's do, and libhdf5 reads what they write."""

import pickle
import random

import h5py
import numpy as np
import pytest
from outcomes import contents, outcome, plain

from arrayio import h5


def same_on_both(program):
    """Runs `program(module, path)` on each, and compares the results and, through libhdf5, the files."""
    results = [plain(program(module, f"{name}.h5".encode())) for module, name in [(h5py, "theirs"), (h5, "ours")]]
    assert results[1] == results[0]
    with h5py.File("theirs.h5") as theirs, h5py.File("ours.h5") as ours:
        assert {**contents(ours), "/": None} == {**contents(theirs), "/": None}


def random_hyperslab(rng, shape):
    axes = []
    for extent in shape:
        start = rng.randrange(extent)
        block = rng.randint(1, min(3, extent - start))
        stride = block + rng.randrange(3)
        axes.append((start, rng.randint(1, (extent - start - block) // stride + 1), stride, block))
    return tuple(zip(*axes, strict=True))


@pytest.mark.parametrize("seed", range(6))
def test_combined_hyperslabs_select_what_masks_do(seed):
    rng = random.Random(seed)
    rules = [lambda a, b: b, np.logical_or, np.logical_and, np.logical_xor, np.greater, np.less]
    for _ in range(25):
        shape = tuple(rng.randint(1, 9) for _ in range(rng.randint(1, 3)))
        values = np.arange(np.prod(shape)).reshape(shape)
        mask = np.ones(shape, bool)
        space = h5.h5s.create_simple(shape)
        with h5.File("a.h5", "w") as file:
            dataset = file.create_dataset("d", data=values, chunks=True).id
            for operator in [0, *rng.choices([1, 1, 1, 2, 3, 4, 5], k=5)]:
                start, count, stride, block = random_hyperslab(rng, shape)
                space.select_hyperslab(start, count, stride, block, operator)
                new = np.zeros(shape, bool)
                axes = zip(start, count, stride, block, strict=True)
                new[np.ix_(*([s + i * t + j for i in range(c) for j in range(b)] for s, c, t, b in axes))] = True
                mask = rules[operator](mask, new)
                if rng.random() < 0.3:
                    space = pickle.loads(pickle.dumps(space))
                assert space.get_select_npoints() == mask.sum()
                packed = np.empty(mask.sum(), "f8")
                dataset.read(h5.h5s.create_simple(packed.shape), space, packed)
                assert packed.tolist() == values[mask].tolist()
                in_place = np.full(shape, -1)
                dataset.read(h5.h5s.ALL, space, in_place)
                assert (in_place == np.where(mask, values, -1)).all()
                if mask.any():
                    covered = np.zeros(shape, int)
                    for first, last in space.get_select_hyper_blocklist().tolist():
                        covered[tuple(slice(a, b + 1) for a, b in zip(first, last, strict=True))] += 1
                    assert (covered == mask).all()
                    points = np.argwhere(mask)
                    assert space.get_select_bounds() == (tuple(points.min(0)), tuple(points.max(0)))
            dataset.write(space, space, -values)
        with h5py.File("a.h5") as file:
            assert (file["d"][...] == np.where(mask, -values, values)).all()


def test_points_and_memory_types():
    def program(m, path):
        file = m.h5f.create(path)
        dataset = m.h5d.create(file, b"d", m.h5t.STD_I16BE, m.h5s.create_simple((3, 4)))
        dataset.write(m.h5s.ALL, m.h5s.ALL, np.arange(12.0) * 5000)
        space = dataset.get_space()
        space.select_elements([[2, 1], [0, 3]])
        space.select_elements([[1, 1]], m.h5s.SELECT_APPEND)
        memory = m.h5s.create_simple((6,))
        memory.select_hyperslab((0,), (3,), (2,))
        read = np.zeros(6, "i4")
        dataset.read(memory, space, read)
        dataset.write(memory, space, np.arange(6, dtype="u1"))
        swapped = np.zeros(12, "<i2")
        dataset.read(m.h5s.ALL, m.h5s.ALL, swapped, m.h5t.STD_I16BE)
        short = m.h5t.IEEE_F32LE.copy()
        short.set_fields(15, 7, 8, 0, 7)
        short.set_precision(16)
        short.set_size(2)
        weights = m.h5d.create(file, b"w", short, m.h5s.create_simple((2,)))
        weights.write(m.h5s.ALL, m.h5s.ALL, np.array([0x3FC0, 0xC000], "<u2"), short)
        bits = np.zeros(2, "<u2")
        weights.read(m.h5s.ALL, m.h5s.ALL, bits, short)
        space.select_elements([[5, 0]])
        return read, swapped, bits, m.Dataset(weights)[...], space.select_valid()

    same_on_both(program)


def test_points_keep_their_order_and_must_lie_in_the_dataset():
    space = h5.h5s.create_simple((9,))
    space.select_elements([[0]])
    space.select_elements([[2]], h5.h5s.SELECT_PREPEND)
    memory = h5.h5s.create_simple((2,))
    with h5.File("a.h5", "w") as file:
        dataset = file.create_dataset("d", data=[1, 2, 3]).id
        dataset.read(memory, space, values := np.zeros(2))
        assert values.tolist() == [3, 1]
        space.select_hyperslab((2,), (2,))
        with pytest.raises(OSError, match="does not lie in"):
            dataset.read(memory, space, values)


def test_an_array_that_is_too_small_is_refused():
    with h5.File("a.h5", "w") as file:
        dataset = file.create_dataset("d", data=[1, 2, 3]).id
        for call in dataset.read, dataset.write:
            with pytest.raises(ValueError, match="room for 2"):
                call(h5.h5s.ALL, h5.h5s.ALL, np.zeros(2))


def test_numbers_that_numpy_lacks_are_rounded_and_keep_their_range():
    def program(m, path):
        tiny = m.h5t.IEEE_F16LE.copy()
        tiny.set_ebias(53)
        narrow = m.h5t.STD_I16LE.copy()
        narrow.set_precision(12)
        with m.File(path, "w") as file:
            for name, tid, values in [("tiny", tiny, [1.4e-9, -7e-11]), ("narrow", narrow, [5000, -3])]:
                file.create_dataset(name, (2,), m.Datatype(tid))[:] = np.array(values)
            file["type"] = np.dtype("f4")
            file.attrs.create("a", 1, dtype=file["type"])
            return file["tiny"][:], file["narrow"][:], file.attrs.get_id("a").get_type().committed()

    same_on_both(program)


def test_records_strings_and_scalars():
    def program(m, path):
        with m.File(path, "w") as file:
            file["r"] = np.array([(1, 2.5, b"x"), (3, 4.5, b"y")], [("a", "i2"), ("b", "f8"), ("c", "S2")])
            file["s"] = ["one", "two"]
            file["n"] = 7
            some = np.array([(0, 9), (0, 9)], [("b", "f4"), ("z", "u1")])
            file["r"].id.read(m.h5s.ALL, m.h5s.ALL, some)
            file["r"].id.write(m.h5s.ALL, m.h5s.ALL, np.array([(8,), (9,)], [("a", "i8")]))
            texts = np.empty(2, m.string_dtype())
            file["s"].id.read(m.h5s.ALL, m.h5s.ALL, texts)
            number = np.zeros((), "f4")
            file["n"].id.read(m.h5s.ALL, m.h5s.ALL, number)
            file["n"].id.write(m.h5s.ALL, m.h5s.ALL, number + np.ones(1))
            return some, texts, number

    same_on_both(program)


def described(tid):
    getters = ["get_class", "get_size", "get_order", "get_sign", "get_precision", "get_offset", "get_fields"]
    getters += ["get_ebias", "get_cset", "get_strpad", "is_variable_str", "get_tag", "get_array_dims"]
    kind = type(tid).__name__
    skipped = ("get_precision", "get_offset") if kind in ("TypeBitfieldID", "TypeComplexID") else ()
    found = {name: getattr(tid, name)() for name in getters if hasattr(tid, name) and name not in skipped}
    if kind in ("TypeArrayID", "TypeEnumID", "TypeVlenID"):
        found["base"] = described(tid.get_super())
    for number in range(tid.get_nmembers() if hasattr(tid, "get_nmembers") else 0):
        is_enum = kind == "TypeEnumID"
        member = tid.get_member_value(number) if is_enum else described(tid.get_member_type(number))
        found[tid.get_member_name(number)] = member, is_enum or tid.get_member_offset(number)
    return kind, {key: int(value) if isinstance(value, bool) else value for key, value in found.items()}


def test_types_are_built_and_described():
    def program(m, path):
        t = m.h5t
        text = t.C_S1.copy()
        text.set_size(t.VARIABLE)
        text.set_cset(t.CSET_UTF8)
        padded = t.FORTRAN_S1.copy()
        padded.set_size(5)
        narrow = t.STD_U16LE.copy()
        narrow.set_precision(12)
        narrow.set_offset(2)
        narrow.set_order(t.ORDER_BE)
        colours = t.enum_create(t.STD_I16BE)
        colours.enum_insert(b"red", 2)
        colours.enum_insert(b"blue", -1)
        blob = t.create(t.OPAQUE, 3)
        blob.set_tag(b"mine")
        record = t.create(t.COMPOUND, 48)
        record.insert(b"text", 0, text)
        record.insert(b"block", 12, t.array_create(t.IEEE_F32BE, (2, 2)))
        record.insert(b"colour", 30, colours)
        record.insert(b"padded", 40, padded)
        packed = record.copy()
        packed.pack()
        types = [text, padded, narrow, colours, blob, record, packed, t.vlen_create(t.NATIVE_INT32), t.STD_B8LE]
        types += [t.py_create(code) for code in ("?", "c8", ">f2", "g")] + [t.STD_REF_OBJ]
        with m.File(path, "w") as file:
            for number, tid in enumerate(types):
                m.h5d.create(file.id, b"d%d" % number, tid, m.h5s.create_simple((0,)))
                m.h5a.create(file["d0"].id, b"a%d" % number, tid, m.h5s.create(m.h5s.NULL))
            colours.commit(file.id, b"colours")
            stored = [file[f"d{number}"].id.get_type() for number in range(len(types))]
            assert stored == types
            assert t.open(file.id, b"colours").committed()
            return [described(tid) for tid in stored], record.detect_class(t.FLOAT), outcome(t.C_S1.set_size, 2)

    same_on_both(program)
    with h5py.File("theirs.h5") as theirs, h5py.File("ours.h5") as ours:
        for name in (name for name in theirs if name != "colours"):
            assert described(ours[name].id.get_type()) == described(theirs[name].id.get_type())


def test_links_objects_and_attributes_are_listed():
    def program(m, path):
        file = m.h5f.create(path)
        ordered = m.h5p.create(m.h5p.GROUP_CREATE)
        ordered.set_link_creation_order(m.h5p.CRT_ORDER_TRACKED | m.h5p.CRT_ORDER_INDEXED)
        group = m.h5g.create(file, b"g", gcpl=ordered)
        inner = m.h5g.create(group, b"z")
        group.links.create_soft(b"soft", b"/g/z")
        group.links.create_external(b"far", b"none.h5", b"/x")
        group.links.create_hard(b"again", file, b"g/z")
        m.h5o.link(m.h5d.create(file, None, m.h5t.NATIVE_INT8, m.h5s.create(m.h5s.SCALAR)), inner, b"old")
        inner.links.move(b"old", inner, b"new")
        m.h5o.copy(group, b"z", file, b"copy")
        m.h5o.set_comment(inner, b"hello")
        attribute = m.h5a.create(inner, b"b", m.h5t.STD_I32BE, m.h5s.create_simple((2,)))
        attribute.write(np.array([1.0, 2.0]))
        attribute.read(values := np.zeros(2, "u1"))
        attribute.close()
        m.h5a.create(inner, b"c", m.h5t.C_S1, m.h5s.create(m.h5s.SCALAR))
        m.h5a.rename(inner, b"c", b"a")
        seen = []
        note = lambda name, info: seen.append((name, info.type, info.corder, info.type and info.u))  # noqa: E731
        group.links.iterate(note, info=True, idx_type=m.h5.INDEX_CRT_ORDER, order=m.h5.ITER_DEC)
        file.links.visit(seen.append)
        m.h5o.visit(file, lambda name, info: seen.append((name, info.type, info.rc, info.num_attrs)), info=True)
        m.h5a.iterate(inner, seen.append)
        return [
            seen, values, list(group), len(group), group.links.get_val(b"far"), group.links.iterate(bytes, idx=1),
            m.h5o.exists_by_name(group, b"far"), file.get_comment(b"g/z"), m.h5i.get_type(inner), m.h5i.get_name(inner),
            m.h5a.open(inner, index=1).name, m.h5g.get_objinfo(group, b"soft").nlink, m.h5f.get_obj_count(file),
            outcome(m.h5d.open, file, b"g"), outcome(m.h5g.open, inner, b"new"), file.get_intent(),
        ]  # fmt: skip

    same_on_both(program)


def test_property_lists_make_datasets():
    def program(m, path):
        with m.File(path, "w") as file:
            dcpl = m.h5p.create(m.h5p.DATASET_CREATE)
            dcpl.set_chunk((2,))
            dcpl.set_shuffle()
            dcpl.set_deflate(3)
            dcpl.set_fill_value(np.array(7))
            first = m.h5d.create(file.id, b"a", m.h5t.STD_I32LE, m.h5s.create_simple((4,), (m.h5s.UNLIMITED,)), dcpl)
            stored = first.get_create_plist()
            file.create_dataset("b", data=[1, 2, 3], dcpl=stored.copy())
            stored.get_fill_value(fill := np.zeros(1))
            compact = m.h5p.create(m.h5p.DATASET_CREATE)
            compact.set_layout(m.h5d.COMPACT)
            early = m.h5p.create(m.h5p.DATASET_CREATE)
            early.set_alloc_time(m.h5d.ALLOC_TIME_EARLY)
            early.set_fill_value(np.array(1.5))
            mapped = m.h5p.create(m.h5p.DATASET_CREATE)
            target = m.h5s.create_simple((7,))
            target.select_hyperslab((0,), (2,))
            target.select_hyperslab((5,), (1,), op=m.h5s.SELECT_OR)
            mapped.set_virtual(target, b".", b"b", m.h5s.create_simple((3,)))
            made = [m.h5d.create(file.id, b"%d" % n, m.h5t.IEEE_F64LE, m.h5s.create_simple((7,)), properties)
                    for n, properties in enumerate([compact, early, mapped])]  # fmt: skip
            lists = [dataset.get_create_plist() for dataset in made]
            region = m.h5r.get_region(m.h5r.create(file.id, b"1", m.h5r.DATASET_REGION, target), file.id)
            return [
                fill, stored.get_filter(1), stored.get_alloc_time(), first.get_space_status(),
                [found.get_layout() for found in lists], lists[2].get_virtual_vspace(0).get_select_hyper_blocklist(),
                region.get_select_bounds(), region.get_select_npoints(), bool(made[1].get_offset()),
            ]  # fmt: skip

    same_on_both(program)


def test_a_series_of_sources_is_mapped_by_pattern():
    def program(m, path):
        with m.File(path, "w") as file:
            for number in range(3):
                file[f"part{number}"] = [number, -number]
            target = m.h5s.create_simple((0, 2), (m.h5s.UNLIMITED, 2))
            target.select_hyperslab((0, 0), (m.h5s.UNLIMITED, 1), (1, 1), (1, 2))
            dcpl = m.h5p.create(m.h5p.DATASET_CREATE)
            dcpl.set_virtual(target, b".", b"part%b", m.h5s.create_simple((2,)))
            m.h5d.create(file.id, b"all", m.h5t.STD_I64LE, target, dcpl)
        with m.File(path) as file:
            return file["all"][...]

    same_on_both(program)


def test_objects_outlive_the_identifier_of_their_file():
    def program(m, path):
        fapl = m.h5p.create(m.h5p.FILE_ACCESS)
        fapl.set_libver_bounds(m.h5f.LIBVER_LATEST, m.h5f.LIBVER_LATEST)
        fcpl = m.h5p.create(m.h5p.FILE_CREATE)
        fcpl.set_userblock(1024)
        identifier = m.h5f.create(path, m.h5f.ACC_EXCL, fcpl, fapl)
        group = m.h5g.create(identifier, b"g")
        properties = identifier.get_create_plist()
        identifier.close()
        m.Group(group)["x"] = 1
        return bool(identifier), properties.get_userblock(), properties.get_version()[0]

    same_on_both(program)


@pytest.mark.parametrize(
    "select",
    [
        lambda space: None,
        lambda space: space.select_none(),
        lambda space: space.select_elements([[3, 1], [0, 4]]),
        lambda space: space.select_hyperslab((0, 1), (2, 2), (2, 2)),
        lambda space: [space.select_hyperslab((n, n), (1, 2), op=min(n, 1)) for n in range(3)],
    ],
)
def test_dataspaces_can_be_pickled(select):
    def program(module, path):
        space = module.h5s.create_simple((4, 5), (module.h5s.UNLIMITED, 5))
        select(space)
        spaces = pickle.loads(pickle.dumps([space, *map(module.h5s.create, [module.h5s.NULL, module.h5s.SCALAR])]))
        with module.File(path, "w") as file:
            values = np.arange(1, spaces[0].get_select_npoints() + 1)
            dataset = file.create_dataset("d", (4, 5), "i8")
            dataset.id.write(module.h5s.create_simple(values.shape), spaces[0], values)
        return [(s.shape, s.get_simple_extent_dims(True), s.get_select_type(), s.get_select_npoints()) for s in spaces]

    same_on_both(program)


def test_an_open_attribute_follows_its_renames():
    def program(module, path):
        with module.File(path, "w") as file:
            groups = [file.create_group(name) for name in "gh"]
            for group in groups:
                group.attrs["a"] = [1, 2]
            attribute, namesake = (group.attrs.get_id("a") for group in groups)
            module.h5a.rename(file.id, b"a", b"b", obj_name=b"g")
            groups[0].attrs["a"] = [3, 4]
            newcomer = groups[0].attrs.get_id("a")
            module.h5a.rename(groups[0].id, b"b", b"c")
            attribute.read(values := np.zeros(2, int))
            attribute.write(values + 10)
            return values, attribute.name, attribute.get_name(), namesake.name, newcomer.name

    same_on_both(program)


@pytest.mark.parametrize("width", [4, 8])
def test_records_with_pointers_are_laid_out_as_in_h5py(width):
    text = h5py.string_dtype()
    members = [("row", h5py.vlen_dtype("i4")), ("inner", [("name", text), ("n", "i2")], (2,)), ("to", h5py.ref_dtype)]
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_sizes(width, width)
    with h5py.File(h5py.h5f.create(b"a.h5", fcpl=creation)) as file:
        file.create_dataset("d", (1,), [*members, ("last", "u1")])
    with h5py.File("a.h5") as theirs, h5.File("a.h5") as ours:
        assert ours["d"].dtype == theirs["d"].dtype
        assert ours["d"].id.get_type().get_size() == theirs["d"].id.get_type().get_size()
