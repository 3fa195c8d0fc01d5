"""Put on PYTHONPATH by `protocov run`, to notice a Python that has no protocov. Any Python 3 may read this."""

import atexit
import os
import sys


def _note_missing_protocov(session: str, cause: str) -> None:
    def note(suffix: str) -> None:
        with open(os.path.join(session, str(os.getpid()) + suffix), "w") as file:
            file.write(sys.executable + " (" + cause + ")")

    def note_if_protobuf_was_used() -> None:
        if "google.protobuf" in sys.modules and os.path.isdir(session):
            note(".unmeasured")

    note(".foreign")
    atexit.register(note_if_protobuf_was_used)


def _start() -> None:
    session = os.environ.get("PROTOCOV_SESSION", "")
    if not os.path.isdir(session):
        return
    try:
        from protocov.collectors.probe import startup
    except (ImportError, SyntaxError) as error:
        _note_missing_protocov(session, str(error))
    else:
        startup.start()


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    _start()
    _run_the_hidden_sitecustomize()
