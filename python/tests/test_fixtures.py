"""Files from libhdf5 read as they do in h5py."""

from pathlib import Path

import h5py
import pytest
from outcomes import contents

import arrayio.h5

FIXTURES = Path(__file__).parents[2] / "fixtures" / "hdf5"
NAMES = """
    arrays_and_sequences_1_8 attribute_creation_order attributes_dense climate committed_datatypes_1_8
    compounds_1_8 dataspaces_1_8 dimension_scales enums_1_8 fill_values_1_8 floats integers keras_weights
    link_creation_order references_old_1_10 strings user_block_512 virtual_selections_1_10
"""
# It swaps the bytes of big-endian numbers in sequences.
MISREAD_BY_H5PY = ["sequences_be"]


@pytest.mark.parametrize("name", NAMES.split())
def test_a_file_reads_as_in_h5py(name):
    with h5py.File(FIXTURES / f"{name}.h5") as theirs, arrayio.h5.File(FIXTURES / f"{name}.h5") as ours:
        assert contents(ours, MISREAD_BY_H5PY) == contents(theirs, MISREAD_BY_H5PY)
