"""The store that xarray encodes a dataset for. It writes nothing itself, and makes a plan for the extension."""

import functools
import posixpath
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import xarray
from xarray import conventions
from xarray.backends import netcdf3, netCDF4_
from xarray.backends.common import WritableCFDataStore, _encode_variable_name

from .contents import Contents, Dimension
from .guards import guarded
from .lazy import encoded_in_parts, is_read_in_parts, sample_of
from .new_variables import plan_new
from .plan import GroupPlan, VariablePlan, attribute
from .stored_variables import check_encoding, encoded_like, holds
from .valid_range import guarded_as_new, guarded_as_stored
from .variables import PACKING


def _guarded(name: str, variable: xarray.Variable) -> xarray.Variable:
    return guarded_as_new(name, guarded(name, variable))


class Store(WritableCFDataStore):
    """One group. With an `append_dim`, values go after those that the file has."""

    def __init__(self, contents: Contents, group: str, append_dim: str | None, auto_complex: bool) -> None:
        self.plan = GroupPlan(group)
        self._contents = contents
        self._append_dim = append_dim
        self._auto_complex = auto_complex
        self._is_classic_model = contents.format != "NETCDF4"

    def store(
        self,
        variables: Any,
        attributes: Any,
        check_encoding_set: Any = frozenset(),
        writer: Any = None,
        unlimited_dims: Any = None,
    ) -> None:
        variables = {_encode_variable_name(name): variable for name, variable in variables.items()}  # type: ignore[no-untyped-call]
        for name in {*variables, *(dimension for variable in variables.values() for dimension in variable.dims)}:
            if not isinstance(name, str):
                raise TypeError(f"the name {name!r} must be a string")
            netCDF4_._ensure_no_forward_slash_in_name(name)  # type: ignore[no-untyped-call]
        stored = {name: variable for name in variables if (variable := self._stored(name)) is not None}
        new = {name: variable for name, variable in variables.items() if name not in stored}
        self._plan_new(new, attributes, check_encoding_set, unlimited_dims or ())
        for name in check_encoding_set & stored.keys():
            check_encoding(name, variables[name].encoding, stored[name])
        conventions._update_bounds_attributes(variables)
        for name, variable in stored.items():
            self.plan.variables += self._plan_stored(name, variables[name], variable, variables)

    def _plan_new(
        self, variables: dict[str, xarray.Variable], attributes: Any, stated: Collection[str], unlimited: Iterable[Any]
    ) -> None:
        """The encodings of the variables that are `stated` come from the call."""
        for name, variable in variables.items():
            if self._append_dim in variable.dims:
                raise ValueError(f"{name} cannot be appended, since the file does not have it")
        large = {name: variable for name, variable in variables.items() if is_read_in_parts(variable)}
        samples = {name: sample_of(variable) for name, variable in large.items()}
        checked = {name: _guarded(name, variable) for name, variable in (variables | samples).items()}
        encoded, attributes = self.encode(checked, attributes)  # type: ignore[no-untyped-call]
        values = {name: variable.data for name, variable in encoded.items()}
        for name, variable in large.items():
            values[name] = encoded_in_parts(name, variable, functools.partial(self._encode_one, name))
            sample = encoded[name]
            stand_in = np.broadcast_to(sample.values, values[name].shape)
            encoded[name] = xarray.Variable(sample.dims, stand_in, sample.attrs, sample.encoding)
        self.set_attributes(attributes)  # type: ignore[no-untyped-call]
        used = {dimension for variable in encoded.values() for dimension in variable.dims}
        self.set_dimensions(encoded, [name for name in unlimited if name in used])  # type: ignore[no-untyped-call]
        unlimited = [name for name, dimension in self._dimensions().items() if dimension.is_unlimited]
        for name, variable in encoded.items():
            try:
                self._add(plan_new(name, variable, values[name], name in stated, unlimited, self._contents.format))
            except Exception as error:
                error.add_note(f"Raised for the variable {name!r}")
                raise

    def _encode_one(self, name: str, variable: xarray.Variable) -> xarray.Variable:
        encoded: xarray.Variable = self.encode({name: _guarded(name, variable)}, {})[0][name]  # type: ignore[no-untyped-call]
        return encoded

    def _stored(self, name: str) -> xarray.Variable | None:
        return self._contents.variables.get(posixpath.join(self.plan.path, unicodedata.normalize("NFC", name)))

    def _add(self, plan: VariablePlan) -> None:
        assert plan.definition
        dtype = plan.definition.dtype
        if dtype.kind == "c" and not self._auto_complex:
            raise ValueError("netCDF has no complex numbers; auto_complex=True stores them as records")
        if plan.definition.type_name and dtype.metadata:
            path = posixpath.join(self.plan.path, plan.definition.type_name)
            if self._contents.enums.setdefault(path, dtype.metadata["enum"]) != dtype.metadata["enum"]:
                raise ValueError(
                    f"Cannot save variable `{plan.name}` because an enum `{plan.definition.type_name}` already exists "
                    "in the Dataset but has a different definition."
                )
        self.plan.variables.append(plan)

    def _plan_stored(
        self, name: str, variable: xarray.Variable, stored: xarray.Variable, given: Mapping[str, xarray.Variable]
    ) -> Iterator[VariablePlan]:
        """Appending leaves the attributes and the variables without its dimension alone. Else they are overwritten."""
        values = encoded_like(name, variable, stored, functools.partial(self._encode_one, name))
        attributes = stored.attrs | (variable.attrs if self._append_dim is None else {})
        values = guarded_as_stored(name, variable, values, attributes)
        if variable.dims != stored.dims[: variable.ndim] or values.ndim != stored.ndim:
            raise ValueError(f"{name} has the dimensions {variable.dims}, but {stored.dims} in the file")
        for dimension, ours, theirs in zip(stored.dims, values.shape, stored.shape, strict=True):
            if ours != theirs and dimension != self._append_dim:
                raise ValueError(
                    f"Unable to update size for existing dimension {dimension!r} of {name} ({ours} != {theirs})"
                )
        if self._append_dim is None:
            if variable.dims == (name,) and not holds(stored, values):
                self._check_relabelling(name, given)
            others = {key: value for key, value in variable.attrs.items() if key not in PACKING}
            yield VariablePlan(name, stored.shape, [self._attribute(*item) for item in others.items()], values)
        elif self._append_dim in stored.dims:
            if stored.dims.count(self._append_dim) > 1:
                raise ValueError(f"{name} cannot be appended, since it has the dimension {self._append_dim} twice")
            offset = tuple(stored.sizes[dimension] if dimension == self._append_dim else 0 for dimension in stored.dims)
            yield VariablePlan(name, tuple(map(int, np.add(offset, values.shape))), [], values, offset=offset)
        elif not holds(stored, values):
            raise ValueError(f"{name} lacks the dimension {self._append_dim}, and has other values than in the file")

    def _check_relabelling(self, dimension: str, given: Mapping[str, xarray.Variable]) -> None:
        """A coordinate may be corrected. But values on another grid must not bring theirs to those in the file."""
        bounds = {str(variable.attrs.get("bounds", variable.encoding.get("bounds"))) for variable in given.values()}
        users = {name for name, variable in given.items() if dimension in variable.dims} - {dimension, *bounds}
        paths = {posixpath.join(self.plan.path, name) for name in given}
        others = self._contents.users_of(self._contents.visible_from(self.plan.path)[dimension]) - paths
        if users and others:
            raise ValueError(
                f"{dimension} has other values than in the file, where they belong to {min(others)}. "
                "Use append_dim to add records, or save the coordinate alone to correct it"
            )

    def _dimensions(self) -> dict[str, Dimension]:
        contents = self._contents
        return {name: contents.dimensions[path] for name, path in contents.visible_from(self.plan.path).items()}

    def get_dimensions(self) -> dict[str, int]:
        lengths = self.get_parent_dimensions().items()
        return {name: n for name, n in lengths if posixpath.join(self.plan.path, name) in self._contents.dimensions}

    def get_parent_dimensions(self) -> dict[str, int]:
        return {name: dimension.length for name, dimension in self._dimensions().items()}

    def set_dimension(self, dim: str, length: int, is_unlimited: bool = False) -> None:
        # netCDF has no fixed dimension that is empty.
        is_unlimited = is_unlimited or not length
        self._contents.dimensions[posixpath.join(self.plan.path, dim)] = Dimension(length, is_unlimited)
        self.plan.dimensions.append((dim, None if is_unlimited else length))

    def set_attribute(self, k: str, v: Any) -> None:
        self.plan.attributes.append(self._attribute(k, v))

    def _attribute(self, name: str, value: Any) -> tuple[str, Any]:
        value = netcdf3.encode_nc3_attr_value(value) if self._is_classic_model else value  # type: ignore[no-untyped-call]
        return attribute(name, value, self._is_classic_model)

    def encode_variable(self, v: xarray.Variable, name: Any = None) -> Any:
        encode: Any = netcdf3.encode_nc3_variable if self._is_classic_model else netCDF4_._encode_nc4_variable
        return encode(netCDF4_._force_native_endianness(v), name=name)  # type: ignore[no-untyped-call]
