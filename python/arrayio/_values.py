"""Checks the blocks of a source, and turns them into the values of a dataset."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .h5 import Dataset, h5d
from .h5._convert import as_array, convert


@dataclasses.dataclass(frozen=True)
class BlockValues:
    """The rules for one source and its dataset. They can be sent to a worker."""

    name: str | None
    source_dtype: np.dtype[Any]
    dtype: np.dtype[Any]
    # What masked elements become, if the dataset was given a fill value.
    fill: Any

    @classmethod
    def of(cls, source_dtype: np.dtype[Any], dataset: Dataset) -> Self:
        """The rules by which a source of that type is stored in `dataset`."""
        has_fill = dataset.id.get_create_plist().fill_value_defined() == h5d.FILL_VALUE_USER_DEFINED
        return cls(dataset.name, source_dtype, dataset.dtype, dataset.fillvalue if has_fill else None)

    def checked(self, block: Any, part: tuple[slice, ...]) -> NDArray[Any]:
        """Nothing holds a block to what its array states, but the dataset was made from that. `part` is its index."""
        values = np.asarray(block)
        shape = tuple(axis.stop - axis.start for axis in part)
        if values.shape != shape:
            raise ValueError(f"A block for {self.name!r} has the shape {values.shape}, but its chunks say {shape}")
        dtype = self.source_dtype
        may_be_cut = values.dtype != dtype and dtype == self.dtype and dtype.kind in "biuS"
        if may_be_cut and values.dtype.kind in "biufS" and not np.array_equal(values, convert(values, dtype)):
            raise ValueError(
                f"A block for {self.name!r} has values of {values.dtype} that its array's dtype {dtype} cannot hold; "
                "give the `dtype` to store"
            )
        return np.asarray(self.unmasked(block)) if np.ma.isMaskedArray(block) else values

    def converted(self, block: Any, part: tuple[slice, ...]) -> NDArray[Any]:
        """Like `checked`, but in a type that is the same for all blocks."""
        return self._in_stored_type(self.checked(block, part))

    def unmasked(self, block: Any) -> Any:
        """HDF5 has no masks, and the values beneath one are arbitrary."""
        # The mask of records has a flag for each member.
        if not (np.ma.isMaskedArray(block) and np.ascontiguousarray(block.mask).view(bool).any()):
            return block
        if self.fill is None:
            raise ValueError(f"The array for {self.name!r} has masked elements; give a `fillvalue` to store for them")
        return np.ma.MaskedArray(self._in_stored_type(block.data), block.mask).filled(self.fill)

    def _in_stored_type(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.dtype.hasobject:
            # The writer converts these.
            return values.astype(object) if values.dtype.kind == "U" else values
        return convert(as_array(values, self.dtype), self.dtype)
