"""Makes `import h5py` give the stand-in."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_PACKAGE = __name__.rpartition(".")[0]


def install() -> None:
    """Makes `import h5py` give this package, so that libraries on top of h5py run on it. Call it before they load.

    Raises `ImportError` if the real h5py is loaded already.
    """
    if "h5py" in sys.modules:
        if getattr(sys.modules["h5py"], "install", None) is install:
            return
        raise ImportError("The real h5py is already loaded: call arrayio.h5.install() before anything imports it")
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{_PACKAGE}."):
            sys.modules[_alias(name)] = module
            _adopt_classes(module)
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
