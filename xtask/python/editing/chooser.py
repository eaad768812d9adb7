"""What the generators of steps share. Each step is made before the next is asked for, so they can look at the file."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from h5py import h5i, h5t

from random_types import random_elements, random_type

from . import places
from .places import KEPT, Place
from .steps import Step
from .values import DTYPES, ENCODED, NUMBERS, WITH_REFERENCES, Axis, Values, stored_type

Steps = Iterator[Step]


def step(action: str, path: str, **details: Any) -> Step:
    return {"action": action, "path": path, **details}


@dataclass
class Chooser:
    rng: random.Random
    file: Any
    # Whether to make and change elements in external raw files, which are outside the crash promise.
    uses_raw_files: bool
    # The files to copy from.
    donors: list[str]
    kept: list[str] = field(default_factory=list)
    # The paths at which large contiguous datasets were made.
    large: list[str] = field(default_factory=list)
    regions: list[tuple[str, list[Axis]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.drawn_types = [ENCODED + random_type(self.rng, with_pointers=False).encode().hex() for _ in range(10)]

    def find(self, kind: Any = None) -> Place | None:
        return places.find(self.rng, self.file, kind)

    def group(self) -> Place:
        return self.find(h5i.GROUP) or places.root(self.file)

    def new_name(self) -> str:
        return places.new_name(self.rng)

    def new_path(self) -> str:
        return self.group().join(self.new_name())

    def burst(self) -> int:
        """How often to repeat an edit: at times enough to change how links or attributes are stored."""
        return self.rng.choices([1, 2, 4, 12, 40, 200], [60, 15, 10, 10, 4, 0.3])[0]

    def some_of(self, names: list[str]) -> list[str]:
        count = len(names) if self.rng.random() < 0.08 else self.burst()
        return self.rng.sample(names, min(count, len(names)))

    def keep(self, path: str) -> Steps:
        """Gives an object a name that stays."""
        self.kept.append(f"/{KEPT}/{len(self.kept)}")
        yield step("hard_link", self.kept[-1], target=path)

    def types(self) -> list[str]:
        """libhdf5 often cannot follow its own references in a file with narrow offsets."""
        offset_size, _ = self.file.id.get_create_plist().get_sizes()
        return [name for name in [*DTYPES, *self.drawn_types] if name not in WITH_REFERENCES or offset_size == 8]

    def type_name(self, stored: Any) -> str | None:
        """The name of a stored type, if values of it can be made."""
        name = next((name for name in self.types() if stored_type(name).equal(stored)), None)
        # libhdf5 takes any variable-length strings for equal.
        return None if name == "text" and stored.get_class() != h5t.STRING else name

    def any_type(self) -> tuple[str, str | None]:
        """The name of a type, and at times the path of a committed datatype that is that type."""
        committed = self.find(h5i.DATATYPE) if self.rng.random() < 0.1 else None
        if committed and (name := self.type_name(committed.handle)):
            return name, committed.path
        return self.rng.choice(NUMBERS if self.rng.random() < 0.2 else self.types()), None

    def values(self, kind: str, shape: list[int] | None) -> Values:
        count = 0 if shape is None else math.prod(shape)
        if kind.startswith(ENCODED):
            seeds = list(b"".join(random_elements(self.rng, stored_type(kind), count)))
        else:
            targets: Sequence[Any] = [None, *self.regions] if kind == "region" else [None, "/", *self.kept]
            seeds = self.rng.choices(targets if kind in WITH_REFERENCES else range(120), k=count)
        return {"type": kind, "shape": shape, "seeds": seeds}
