"""Where links, virtual datasets and external storage lead, and writing through them."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from arrayio import h5

VARIABLES = {"link": "HDF5_EXT_PREFIX", "virtual": "HDF5_VDS_PREFIX", "raw": "HDF5_EXTFILE_PREFIX"}


def make_sources(folder, values):
    Path(folder).mkdir(exist_ok=True)
    np.array(values, "<i8").tofile(f"{folder}/raw.bin")
    with h5py.File(f"{folder}/source.h5", "w") as file:
        file["x"] = values


def add_holders(module, file, prefix=""):
    file["link"] = module.ExternalLink(f"{prefix}source.h5", "x")
    layout = module.VirtualLayout((2,), "i8")
    layout[:] = module.VirtualSource(f"{prefix}source.h5", "x", (2,))
    file.create_virtual_dataset("virtual", layout, fillvalue=-1)
    file.create_dataset("raw", (2,), "<i8", external=f"{prefix}raw.bin")


def make_holder(prefix=""):
    make_sources("far", [1, 2])
    Path("near").mkdir()
    with h5py.File("near/holder.h5", "w") as file:
        add_holders(h5py, file, prefix)


@pytest.mark.parametrize("name", VARIABLES)
@pytest.mark.parametrize("prefix", ["far", "${ORIGIN}/../far", "missing:far"])
def test_prefixes_come_first_and_are_allowed(name, prefix, monkeypatch):
    make_holder()
    make_sources("near", [8, 9])
    monkeypatch.setenv(VARIABLES[name], "far" if name == "raw" and ":" in prefix else prefix)
    # libhdf5 does not expand ${ORIGIN} for links.
    moved = None if name == "link" and "ORIGIN" in prefix else name
    with h5.File("near/holder.h5") as file:
        assert {key: file[key][0] for key in file} == {key: 1 if key == moved else 8 for key in VARIABLES}
    with h5.File("near/holder.h5", other_files=False) as file, pytest.raises(PermissionError):
        file[name][0]


def test_a_prefix_allows_nothing_outside_it(monkeypatch):
    make_holder("../far/")
    Path("prefix").mkdir()
    for name, variable in VARIABLES.items():
        monkeypatch.setenv(variable, "prefix")
        with h5.File("near/holder.h5") as file, pytest.raises(PermissionError, match=r"install.*ARRAYIO_OTHER_FILES"):
            file[name][0]


@pytest.mark.parametrize("setting", ["anywhere", "."])
def test_the_variable_moves_the_bound_and_the_option_wins(setting, monkeypatch):
    make_holder("../far/")
    monkeypatch.setenv("ARRAYIO_OTHER_FILES", setting)
    for name in VARIABLES:
        with h5.File("near/holder.h5") as file:
            assert file[name][:].tolist() == [1, 2]
        with h5.File("near/holder.h5", other_files="near") as file, pytest.raises(PermissionError):
            file[name][0]


def test_install_moves_the_bound(run_python):
    make_holder("../far/")
    program = "import arrayio.h5; arrayio.h5.install(other_files='far'); import h5py\n"
    assert run_python(program + "print(h5py.File('near/holder.h5')['link'][:])") == "[1 2]\n"


def test_a_refused_link_is_listed():
    make_holder("../far/")
    with h5.File("near/holder.h5") as file, pytest.warns(UserWarning, match="ARRAYIO_OTHER_FILES"):
        assert [name for name, value in file.items() if value is None] == ["link"]


def test_what_the_program_names_is_allowed_in_that_opening_only():
    make_sources("far", [1, 2])
    Path("near").mkdir()
    with h5.File("near/holder.h5", "w") as file:
        add_holders(h5, file, "../far/")
        assert [value[1] for value in file.values()] == [2, 2, 2]
    for mode, options in [("r+", {}), ("w", {"other_files": False})]:
        with h5.File("near/holder.h5", mode, **options) as file:
            if mode == "w":
                add_holders(h5, file, "../far/")
            for name in VARIABLES:
                with pytest.raises(PermissionError):
                    file[name][0]


def test_a_file_in_memory_looks_beside_its_path():
    make_holder()
    make_sources("near", [8, 9])
    with h5.File("near/holder.h5", "r+", driver="core", backing_store=False) as file:
        assert [value[1] for value in file.values()] == [9, 9, 9]


def make_mosaic(module, folder):
    """Two rows from each of three sources, of which one is in the same file and one is virtual itself."""
    Path(folder).mkdir()
    with module.File(f"{folder}/a.h5", "w") as file:
        file["x"] = np.zeros((4, 6), "f4")
    with module.File(f"{folder}/all.h5", "w") as file:
        file["own"] = np.zeros(12, "i2")
        file["deep"] = np.zeros((3, 4), "i8")
        inner = module.VirtualLayout((2, 6), "i8")
        inner[:] = module.VirtualSource(file["deep"])
        layout = module.VirtualLayout((7, 6), "i8")
        layout[:2] = module.VirtualSource("a.h5", "x", (4, 6))[1::2]
        layout[2:6:2] = module.VirtualSource(file["own"])
        layout[3:6:2] = module.VirtualSource(file.create_virtual_dataset("inner", inner))
        file.create_virtual_dataset("v", layout)


@pytest.mark.parametrize("key", [np.s_[:6], np.s_[1:5, 2:], np.s_[3, 4], np.s_[[0, 2, 5], ::2], np.s_[:6, 1]])
def test_writing_through_a_virtual_dataset(key):
    found = []
    for module, folder in [(h5py, "theirs"), (h5, "ours")]:
        make_mosaic(module, folder)
        with module.File(f"{folder}/all.h5", "r+") as file:
            values = np.arange(42).reshape(7, 6)[key] + 1
            file["v"][key] = values
            assert (file["v"][key] == values).all()
            file["v"][0, :2] = 99
        with h5py.File(f"{folder}/all.h5") as file, h5py.File(f"{folder}/a.h5") as other:
            found.append([dataset[...].tolist() for dataset in (*file.values(), other["x"])])
    assert found[1] == found[0]


def test_a_write_through_is_refused_whole_or_rolled_back():
    make_mosaic(h5py, "ours")
    with h5.File("ours/all.h5", "r+") as file:
        with pytest.raises(OSError, match="unmapped"):
            file["v"][...] = 1
        assert not file["v"][...].any()
        file["v"][:6] = 2
        file.rollback()
        assert not file["v"][...].any()
    Path("ours/a.h5").unlink()
    with h5.File("ours/all.h5", "r+") as file, pytest.raises(OSError, match=r"a\.h5.* is missing"):
        file["v"][:6] = 3
    with h5py.File("ours/all.h5") as file:
        assert not file["own"][...].any()
