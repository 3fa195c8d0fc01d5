"""Makes the protocov that holds this file importable, and starts its probe. Python 3.6 can read this."""

import os
import sys

_PACKAGE_FOLDER = os.path.abspath(os.path.join(__file__, "..", "..", "..", ".."))
_TOO_OLD = "{} is Python {}.{}, and protocov needs 3.11 or later".format(sys.executable, *sys.version_info)


def boot() -> None:
    session = os.environ.get("PROTOCOV_SESSION", "")
    try:
        _lend()
        if sys.version_info < (3, 11):
            _stand_by(session)
        elif session:
            from protocov.collectors.probe import startup

            startup.start()
    except Exception as error:  # the program must run, measured or not
        _record(session, "unsupported", f"the probe did not start in {sys.executable} ({error!r})")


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


def _stand_by(session: str) -> None:
    """An old Python is not measured, but it may be the one that runs tox, and so start one that is."""
    if session and sys.version_info >= (3, 9):
        import subprocess

        from protocov.collectors.probe import children

        children.hide_added_variables()
        children.follow(subprocess, session, lambda: "")
    _record(session, "bystander", _TOO_OLD)
    sys.meta_path.insert(0, _OldPythonWatcher(session))


class _OldPythonWatcher:
    def __init__(self, session: str) -> None:
        self._session = session

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "google.protobuf":
            _record(self._session, "unsupported", _TOO_OLD)
        elif name.startswith("protocov."):
            raise ImportError(_TOO_OLD)


def _record(session: str, kind: str, reason: str) -> None:
    """Writes an entry as probe/journal.py would."""
    if os.path.isdir(session):
        import binascii
        import json

        text = json.dumps([kind, reason]).encode()
        with open(os.path.join(session, f"{os.getpid()}.boot.journal"), "ab") as file:
            file.write(b"%08x%b\n" % (binascii.crc32(text), text))


def _run_script() -> None:
    """Runs a script that has its Python ignore PYTHONPATH. See `lending.lent_command`."""
    import runpy

    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    boot()
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _run_script()
