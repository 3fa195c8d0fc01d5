"""The guarded child, in the project's Python: imports the modules, finds the pairs and round-trips each.

It reads its plan from the file that it is given, and reports each step as a line of JSON before it takes it. So when
a step hangs or crashes, the parent knows which, and starts another worker that leaves it out.
"""

from __future__ import annotations

import importlib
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
from protocov.collectors.audit.modules import modules_of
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
    modules = plan.modules | {each.module: True for each in seen if isinstance(each, sightings.Sighting)}
    for package in plan.packages:
        found = modules_of(package)
        if found is None:
            say("missing", package)
            return
        modules |= {each.name: each.mentions_protobuf() for each in found}
    for name, is_likely in modules.items():
        if name not in plan.done:
            say("importing", name)
            try:
                importlib.import_module(name)
            except BaseException as error:  # a script may exit as it is imported
                say("not imported", name, f"{type(error).__name__}: {error}", is_likely)
    say("searching")
    # Only now, since the project may choose protobuf's implementation, or have its own copy.
    from protocov.collectors.audit.pair_work import PairWork

    PairWork(plan, guard, say).run([sys.modules[name] for name in modules if name in sys.modules], seen)


if __name__ == "__main__":
    main(sys.argv[1])
