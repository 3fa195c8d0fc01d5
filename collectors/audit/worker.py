"""The isolated child, in the project's Python: imports the modules, finds the pairs and round-trips each.

It reads its plan from the file that it is given, and reports each step as a line of JSON before it takes it. So when
a step hangs or crashes, the parent knows which, and starts another worker that leaves it out.
"""

from __future__ import annotations

import io
import json
import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from protocov.collectors.audit import sightings
from protocov.collectors.audit.importer import Importer
from protocov.collectors.audit.modules import Module, modules_of
from protocov.collectors.audit.plan import REPORT_FILE, Plan
from protocov.collectors.isolation.inside import RefusalLog
from protocov.collectors.probe import project_files
from protocov.collectors.probe.secrets import Secrets, environment_values

# An invented length can ask for any amount. With a limit, that is an exception like any other.
_MOST_MEMORY = 8 * 2**30


def main(plan_file: str) -> None:
    with open(plan_file, encoding="utf-8") as file:
        plan = Plan(**json.load(file))
    report, worker = io.FileIO(os.path.join(plan.channel, REPORT_FILE), "a"), os.getpid()

    def say(*entry: Any) -> None:
        if os.getpid() != worker:  # the project's code has forked, and the child has come back here
            os._exit(0)
        report.write(json.dumps(entry).encode() + b"\n")

    def show_progress(event: str, arguments: tuple[Any, ...]) -> None:
        """A large library may take minutes to import, and has not hung while it goes on to further modules."""
        if event == "import" and arguments[0] not in begun and (os.getpid(), threading.get_ident()) == main_thread:
            begun.add(arguments[0])
            say("alive")

    begun: set[str] = set()
    main_thread = worker, threading.get_ident()
    sys.addaudithook(show_progress)
    sys.path[:0] = [each for each in plan.import_path if each not in sys.path]
    sys.argv = [""]
    project_files.begin(plan.root, plan.session)
    warnings.simplefilter("ignore")
    logging.disable()
    _limit_memory()
    try:
        _work(plan, RefusalLog(plan.channel), say)
    except Exception as error:
        say("error", Secrets(environment_values()).mask(f"{type(error).__name__}: {error}"))
    say("end")
    os._exit(0)  # the project's threads and exit handlers are not to run on


def _limit_memory() -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no limits, and one that is lower already stays
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))


def _work(plan: Plan, refusals: RefusalLog, say: Callable[..., None]) -> None:
    seen = list(sightings.read(plan.session))
    modules = [Module(*each) for each in plan.modules.items()]
    for package in plan.packages:
        found = modules_of(package)
        if found is None:
            say("missing", package)
            return
        modules += found
    watched = [each.module for each in seen if isinstance(each, sightings.Sighting)]
    loaded = Importer(plan.failed_modules, refusals, say).load(watched, modules)
    say("searching")
    # Only now, since the project may choose protobuf's implementation as it is imported.
    from protocov.collectors.audit.pair_work import PairWork

    PairWork(plan, refusals, say).run(loaded, seen)


if __name__ == "__main__":
    main(sys.argv[1])
