"""A dataset that is read as another type, as text, or in some of its members."""

import abc
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from .dataset import Dataset


def check_copy(array: object, copy: bool | None) -> None:
    """Refuses `copy=False` in `__array__`, since a read always makes a new array."""
    if copy is False:
        raise ValueError(
            f"{type(array).__name__}.__array__ received copy=False but memory allocation cannot be avoided on read"
        )


class AbstractView(abc.ABC):
    """Is indexed like its dataset, but only for reading."""

    def __init__(self, dset: "Dataset", dtype: np.dtype[Any]) -> None:
        self._dset = dset
        self._dtype = dtype

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of what is read."""
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...] | Any:
        """The shape of the dataset."""
        return self._dset.shape

    @property
    def ndim(self) -> int:
        """The number of axes of the dataset."""
        return self._dset.ndim

    @property
    def size(self) -> int | Any:
        """The number of elements of the dataset."""
        return self._dset.size

    def __len__(self) -> int:
        return len(self._dset)

    @abc.abstractmethod
    def __getitem__(self, idx: Any) -> Any: ...

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        check_copy(self, copy)
        return np.asarray(self[...], dtype)


class AsTypeView(AbstractView):
    """From `Dataset.astype`."""

    def __getitem__(self, idx: Any) -> Any:
        return self._dset.__getitem__(idx, self._dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self._dset.__array__(self._dtype if dtype is None else dtype, copy)


class AsStrView(AbstractView):
    """From `Dataset.asstr`."""

    def __init__(self, dset: "Dataset", encoding: str, errors: str = "strict") -> None:
        super().__init__(dset, np.dtype(object))
        self.encoding = encoding
        self.errors = errors

    def __getitem__(self, idx: Any) -> Any:
        return self._dset._read_text(idx, self.encoding, self.errors)


class FieldsView(AbstractView):
    """From `Dataset.fields`."""

    def __init__(self, dset: "Dataset", prior_dtype: np.dtype[Any], names: str | Sequence[str]) -> None:
        if prior_dtype.names is None:
            raise ValueError("Field names only allowed for compound types")
        self._only = names if isinstance(names, str) else None
        wanted = [names] if isinstance(names, str) else list(names)
        for name in wanted:
            if name not in prior_dtype.names:
                raise ValueError(f"Field {name} does not appear in this type.")
        self._records = np.dtype([(name, prior_dtype[name]) for name in wanted])
        super().__init__(dset, self._records if self._only is None else self._records[0])

    def __getitem__(self, idx: Any) -> Any:
        records = self._dset.__getitem__(idx, self._records)
        return records if self._only is None else records[self._only]
