"""Makes `import h5py` give the stand-in."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from .._origin import PathLike
from ._other_files import set_for_all_files

_PACKAGE = __name__.rpartition(".")[0]
# Where this comes first on the path, `import h5py` and `importlib.metadata` find the stand-in.
FOLDER = str(Path(__file__).parent.with_name("_as_h5py"))


def install(*, other_files: bool | PathLike | None = None) -> None:
    """Makes `import h5py` give this package, so that libraries on top of h5py run on it. Call it before they load.

    It extends `sys.path` and `PYTHONPATH`, so it also holds for the processes that this one starts, such as the workers
    of multiprocessing, joblib and Dask's local cluster. `python -m arrayio.h5 on` does it for a whole environment.

    Afterwards the classes name `h5py` as their module, and `importlib.metadata.version("h5py")` answers, so h5py need
    not be installed. Importing hdf5plugin loads none of its C plugins. As in h5py, a file of the newest format that
    another process is writing then needs `swmr=True`.

    `other_files` is the default of that option of `File`: the folder below which links and virtual datasets may lead,
    `True` for any, or `False` for none. It sets the variable `ARRAYIO_OTHER_FILES`.

    Raises `ImportError` if the real h5py is loaded already, and names what imported it.
    """
    if "h5py" not in sys.modules:
        take_the_name()
    elif getattr(sys.modules["h5py"], "install", None) is not install:
        users = ", ".join(_users_of_h5py()) or "a module that keeps no name for it"
        raise ImportError(f"The real h5py is already loaded, by {users}: call arrayio.h5.install() before that")
    if other_files is not None:
        set_for_all_files(other_files)
    # Workers of multiprocessing, joblib and Dask get `sys.path`, and any other child process the variable.
    if FOLDER not in sys.path:
        sys.path.insert(0, FOLDER)
    inherited = os.environ.get("PYTHONPATH")
    folders = inherited.split(os.pathsep) if inherited else []
    if FOLDER not in folders:
        os.environ["PYTHONPATH"] = os.pathsep.join([FOLDER, *folders])


def _users_of_h5py() -> list[str]:
    """The packages with a module that has h5py, or a module or a class of it, among its globals."""

    def is_of_h5py(value: object) -> bool:
        # `isinstance` would wake lazy proxies.
        kind = type(value)
        key = "__name__" if kind is ModuleType else "__module__" if issubclass(kind, type) else None
        return key is not None and str(vars(value).get(key)).partition(".")[0] == "h5py"

    modules = [(name, module) for name, module in list(sys.modules.items()) if type(module) is ModuleType]
    users = {name.partition(".")[0] for name, module in modules if any(map(is_of_h5py, list(vars(module).values())))}
    return sorted(users - {"h5py"})


def take_the_name() -> None:
    """Enters this package and its modules in `sys.modules` under h5py's names."""
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{_PACKAGE}."):
            sys.modules[_alias(name)] = module
            _adopt_classes(module)
            # silx retries only the errors whose traceback has a frame of such a package.
            module.__package__ = _alias(module.__package__ or _PACKAGE)
    sys.modules["h5py._hl.filters"] = sys.modules["h5py.filters"] = sys.modules[f"{_PACKAGE}._hl.filters"]
    # h5netcdf asks for the name of the module, so this one is a copy.
    package = importlib.util.module_from_spec(ModuleSpec("h5py", None, is_package=True))
    wanted = ("__doc__", "__file__", "__version__", "__getattr__", "__all__")
    members = vars(sys.modules[_PACKAGE]).items()
    vars(package).update({key: value for key, value in members if key in wanted or not key.startswith("__")})
    sys.modules["h5py"] = package
    sys.meta_path.insert(0, _WithoutPlugins())


def _alias(name: str) -> str:
    return "h5py" + name.removeprefix(_PACKAGE)


def _adopt_classes(module: ModuleType) -> None:
    """h5netcdf and hdmf know h5py's objects by the module of their class."""
    for value in vars(module).values():
        if isinstance(value, type) and value.__module__ == module.__name__ and "._hl." in module.__name__:
            value.__module__ = _alias(module.__name__)


class _WithoutPlugins(MetaPathFinder, Loader):
    """Tells hdf5plugin that it has no C plugins, which it would load on import and could not start without libhdf5."""

    _loader: Any

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "hdf5plugin._config" else None
        if spec:
            self._loader = spec.loader
            spec.loader = self
        return spec

    def exec_module(self, module: Any) -> None:
        self._loader.exec_module(module)
        module.build_config = module.build_config._replace(embedded_filters=())
