"""Makes the protocov that holds this file importable, and starts its probe. Any Python 3 may read this."""

import os
import sys

_BOOT_FOLDER = os.path.dirname(os.path.abspath(__file__))
_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(_BOOT_FOLDER)))


def boot() -> None:
    _lend()
    if os.path.isdir(os.environ.get("PROTOCOV_SESSION", "")) and sys.version_info >= (3, 11):
        from protocov.collectors.probe import startup

        startup.start()


def _lend() -> None:
    """Another version that the project has installed gives way, since only ours knows our session's files."""
    loaded = sys.modules.get("protocov")
    if loaded and _PACKAGE_FOLDER in loaded.__path__:
        return
    for name in [name for name in sys.modules if name.partition(".")[0] == "protocov"]:
        del sys.modules[name]
    # `importlib.machinery.ModuleSpec`, which costs a millisecond to import by that name.
    spec = type(os.__spec__)("protocov", None, is_package=True)
    spec.submodule_search_locations = [_PACKAGE_FOLDER]
    package = sys.modules["protocov"] = type(os)("protocov")
    package.__spec__, package.__path__ = spec, spec.submodule_search_locations
