"""The guarded child, in the project's Python: imports the modules, finds the pairs and round-trips each.

It reads its plan from the file that it is given, and reports each step as a line of JSON before it takes it. So when
a step hangs or crashes, the parent knows which, and starts another worker that leaves it out.
"""

from __future__ import annotations

import json
import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any

from protocov.collectors.audit import sightings
from protocov.collectors.audit.guard import Guard
from protocov.collectors.audit.importer import Importer
from protocov.collectors.audit.modules import Module, modules_of
from protocov.collectors.audit.plan import Plan
from protocov.collectors.probe import project_files


def main(plan_file: str) -> None:
    with open(plan_file, encoding="utf-8") as file:
        plan = Plan(**json.load(file))
    channel = os.fdopen(os.dup(1), "w", encoding="ascii", buffering=1)
    lifeline = os.dup(0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):  # what the project's code prints or asks is not ours
        os.dup2(nowhere, descriptor)
    threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()

    def say(*entry: Any) -> None:
        channel.write(json.dumps(entry) + "\n")

    def show_progress(event: str, arguments: tuple[Any, ...]) -> None:
        """A large library may take minutes to import, and has not hung while it goes on to further modules."""
        if event == "import" and arguments[0] not in begun and threading.current_thread() is threading.main_thread():
            begun.add(arguments[0])
            say("alive")

    begun: set[str] = set()
    sys.addaudithook(show_progress)
    sys.path[:0] = [each for each in plan.import_path if each not in sys.path]
    sys.argv = [""]
    project_files.begin(plan.root, plan.session)
    warnings.simplefilter("ignore")
    logging.disable()
    try:
        _work(plan, Guard(plan.scratch), say)
    except Exception as error:
        say("error", f"{type(error).__name__}: {error}")
    say("end")
    os._exit(0)  # the project's threads and exit handlers are not to run on


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)


def _work(plan: Plan, guard: Guard, say: Callable[..., None]) -> None:
    seen = list(sightings.read(plan.session))
    modules = [Module(*each) for each in plan.modules.items()]
    for package in plan.packages:
        found = modules_of(package)
        if found is None:
            say("missing", package)
            return
        modules += found
    watched = [each.module for each in seen if isinstance(each, sightings.Sighting)]
    loaded = Importer(plan.failed_modules, say).load(watched, modules)
    say("searching")
    # Only now, since the project may choose protobuf's implementation as it is imported.
    from protocov.collectors.audit.pair_work import PairWork

    PairWork(plan, guard, say).run(loaded, seen)


if __name__ == "__main__":
    main(sys.argv[1])
