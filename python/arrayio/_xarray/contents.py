"""What the file that is being saved to holds."""

import dataclasses
import posixpath
from typing import Any

import xarray
from xarray import conventions

from .. import _native
from .file import File
from .variables import to_variable

FORMATS = ("NETCDF4", "NETCDF4_CLASSIC")


@dataclasses.dataclass
class Dimension:
    """Its length is the one before anything is appended."""

    length: int
    is_unlimited: bool


@dataclasses.dataclass
class Contents:
    """What a file holds, and the dimensions and enums that are planned. All keys are paths."""

    format: str
    dimensions: dict[str, Dimension] = dataclasses.field(default_factory=dict)
    # They are lazy and not decoded.
    variables: dict[str, xarray.Variable] = dataclasses.field(default_factory=dict)
    enums: dict[str, Any] = dataclasses.field(default_factory=dict)

    def visible_from(self, group: str) -> dict[str, str]:
        """The path of the dimension that each name means in a group."""
        above = [path for path in self.dimensions if f"{group}/".startswith(posixpath.dirname(path).rstrip("/") + "/")]
        return {posixpath.basename(path): path for path in sorted(above, key=lambda path: path.count("/"))}

    def users_of(self, dimension: str) -> set[str]:
        """The variables that have this dimension."""
        name = posixpath.basename(dimension)
        named = (path for path, variable in self.variables.items() if name in variable.dims)
        return {path for path in named if self.visible_from(posixpath.dirname(path)).get(name) == dimension}


def contents_of(file: File) -> Contents:
    def add(group: _native.NetcdfGroup) -> None:
        for name, length, is_unlimited in group.dimensions():
            contents.dimensions[posixpath.join(group.path, name)] = Dimension(length, is_unlimited)
        variables = {variable.name: to_variable(file, variable) for variable in group.variables()}
        conventions._update_bounds_attributes(variables)
        for name, variable in variables.items():
            contents.variables[posixpath.join(group.path, name)] = variable
            if "enum_name" in (marks := getattr(variable.encoding["dtype"], "metadata", None) or {}):
                contents.enums[posixpath.join(group.path, marks["enum_name"])] = marks["enum"]
        for member in group.groups():
            add(member)

    with file.root() as root:
        contents = Contents(FORMATS[root.is_classic_model])
        add(root)
    return contents
