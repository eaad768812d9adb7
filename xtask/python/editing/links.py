"""Steps that add, move and remove names."""

import h5py
from h5py import h5i, h5l

from . import places
from .chooser import Chooser, Steps, step


def add(choose: Chooser) -> Steps:
    rng, group, target = choose.rng, choose.group(), choose.find() or choose.group()
    for _ in range(choose.burst()):
        path = group.join(choose.new_name())
        match rng.choices(["hard_link", "soft_link", "group", "datatype", "external_link"], [8, 6, 3, 1, 0.3])[0]:
            case "group":
                yield step("group", path, track_order=rng.random() < 0.4)
            case "datatype":
                yield step("datatype", path, type=rng.choice(choose.types()))
            case "external_link":
                yield step("external_link", path, file="elsewhere.h5", target=target.path)
            # This target is too long for a block of a fractal heap.
            case "soft_link" if rng.random() < 0.01:
                yield step("soft_link", path, target="/far" * 1500)
            case action:
                yield step(action, path, target=target.path)


def remove(choose: Chooser) -> Steps:
    group = choose.group()
    for name in choose.some_of(group.links()):
        yield step("remove", group.join(name))


def rename(choose: Chooser) -> Steps:
    source = choose.group()
    destination = source if choose.rng.random() < 0.5 else choose.group()
    for name in choose.some_of(source.links()):
        kind = source.handle.links.get_info(name.encode()).type
        is_known = kind in (h5l.TYPE_HARD, h5l.TYPE_SOFT, h5l.TYPE_EXTERNAL)
        moved = source.child(name).handle if kind == h5l.TYPE_HARD else None
        is_into_itself = moved in (destination.handle, *(group for group, _ in destination.route))
        if is_known and not is_into_itself:
            action = "remove_and_relink" if moved and choose.rng.random() < 0.15 else "rename"
            yield step(action, source.join(name), to=destination.join(choose.new_name()))


def keep(choose: Chooser) -> Steps:
    if place := choose.find():
        yield from choose.keep(place.path)


def copy(choose: Chooser) -> Steps:
    name = choose.rng.choice(choose.donors)
    with h5py.File(name) as donor:
        source = places.find(choose.rng, donor, choose.rng.choice([h5i.DATASET, None])) or places.root(donor)
        is_group = source.kind == h5i.GROUP
    # Where the root tracks the order of its links, arrayio makes copied groups do so too, for netCDF's sake.
    if not (is_group and places.root(choose.file).handle.get_create_plist().get_link_creation_order()):
        yield step("copy", choose.new_path(), file=name, source=source.path)


def make_mistake(choose: Chooser) -> Steps:
    """A step that has to fail, and to change nothing."""
    group, missing = choose.group(), choose.new_name()
    mistakes = [
        step("remove", group.join(missing)),
        step("rename", group.join(missing), to=choose.new_path()),
        step("hard_link", choose.new_path(), target=group.join(missing)),
        step("remove_attr", group.path, name=missing),
        step("rename_attr", group.path, name=missing, to=choose.new_name()),
        step("resize", group.path, shape=[1]),
    ]
    if len(names := group.links()) > 1:
        one, other = map(group.join, choose.rng.sample(names, 2))
        mistakes += [step("rename", one, to=other), step("soft_link", one, target=other)]
    if len(names := group.attributes()) > 1:
        mistakes.append(step("rename_attr", group.path, name=names[0], to=names[1]))
    yield step("refused", group.path, step=choose.rng.choice(mistakes))
