"""Has mat-io write a MAT-file with objects: `matlab_objects FILE`. It made `fixtures/matlab/objects.mat`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matio import save_to_mat
from matio.utils.matclass import MatlabContainerMap

TEXT = np.dtypes.StringDType(na_object=np.nan)


def cell(*items: Any) -> np.ndarray:
    row = np.empty((1, len(items)), object)
    for at, item in enumerate(items):
        row[0, at] = item
    return row


def variables() -> dict[str, Any]:
    days = np.array(["2024-02-28", "2024-02-29T12:00:00", "NaT"], "M8[ns]")
    columns = {
        "depth": [1.5, 2.5, 8.0],
        "count": np.array([1, 2, 3], "i2"),
        "site name": pd.array(["Oslo", "Tromsø", "Bodø"], "str"),
        "day": days,
        "sky": pd.Categorical(["fair", "dull", "fair"]),
    }
    runs = np.empty((1, 2), [("gain", object), ("label", object)])
    runs[0, 0] = np.array([[0.5]]), np.array([["first"]], TEXT)
    runs[0, 1] = np.array([[2.0]]), np.array([["second"]], TEXT)
    return {
        "secret": np.array([["not for others"]], TEXT),
        "words": np.array([["a", "", "ø"], ["go 🚀", np.nan, "last"]], TEXT),
        "days": days.reshape(1, 3),
        "instants": np.array([["1969-12-31T23:59:59.999999999"], ["2024-01-01T00:00:00.000001"]], "M8[ns]"),
        "pauses": np.array([[1500, -250]], "m8[ms]"),
        "grades": pd.Categorical(["low", None, "high", "low"], ["low", "high"]),
        "log": pd.DataFrame(columns),
        "named": pd.DataFrame({"x": [1.0, 2.0]}, index=["top", "bottom"]),
        "runs": runs,
        "mixed": cell(np.array([[1.0, 2.0]]), np.array([["text"]], TEXT), cell(np.array([[7]], "i4"))),
        "lookup": MatlabContainerMap({"key": np.array([[1.0]])}),
    }


if __name__ == "__main__":
    save_to_mat(Path(sys.argv[1]), variables(), version="v7.3")
