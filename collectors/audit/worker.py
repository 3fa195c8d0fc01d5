"""The isolated child, in the project's Python: imports the modules, finds the pairs and round-trips each.

It reads its plan from the file that it is given, and reports each step as a line of JSON before it takes it. So when
a step hangs or crashes, the parent knows which, and starts another worker that leaves it out.
"""

from __future__ import annotations

import gc
import importlib
import json
import logging
import os
import sys
import threading
import warnings
from contextlib import suppress
from types import ModuleType, SimpleNamespace
from typing import Any

from protocov.collectors.audit.modules import ModuleFile, modules_of
from protocov.collectors.audit.plan import Plan, Report, cause_of
from protocov.collectors.audit.watcher import read_sightings
from protocov.collectors.isolation.inside import undo_changes
from protocov.collectors.message_classes import kind_of
from protocov.collectors.probe import project_files
from protocov.collectors.probe.secrets import Secrets, environment_values, masked_text

# An invented length can ask for any amount. With a limit, that is an exception like any other.
_MOST_MEMORY = 8 * 2**30
_WHICH_NAME = "Give its dotted import name in --package or audit.packages."


def main(plan_file: str) -> None:
    with open(plan_file, encoding="utf-8") as file:
        plan = Plan(**json.load(file))
    report = Report(plan.channel)
    main_thread = os.getpid(), threading.get_ident()
    begun: set[str] = set()

    def show_progress(module: str, *_: Any) -> None:
        # A large library may take minutes to import, and has not hung while it goes on to further modules.
        if module not in begun and (os.getpid(), threading.get_ident()) == main_thread:
            begun.add(module)
            report.say("alive")

    sys.meta_path.insert(0, SimpleNamespace(find_spec=show_progress))  # an audit hook would slow every `id()`
    sys.path[:0] = [each for each in plan.import_path if each not in sys.path]
    sys.argv = [""]
    project_files.begin(plan.root, plan.session)
    warnings.simplefilter("ignore")
    logging.disable()
    gc.set_threshold(20_000)  # at the default of 700 objects, collecting takes a tenth of the time
    with suppress(ImportError, ValueError, OSError):  # Windows has no limits, and one that is lower already stays
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    try:
        _work(plan, report)
    except Exception as error:
        report.say("error", f"could not look for converters ({_masked(cause_of(error))}).")
    report.say("end")
    os._exit(0)  # the project's threads and exit handlers are not to run on


def _masked(text: str) -> str:
    return Secrets(environment_values()).mask(masked_text(text))


def _work(plan: Plan, report: Report) -> None:
    sightings, modules = list(read_sightings(plan.session)), [ModuleFile(*each) for each in plan.modules.items()]
    for package in plan.packages:
        if (found := modules_of(package)) is None:
            report.say("error", f"has no such package or module as {package}. {_WHICH_NAME}")
            return
        modules += found
    listed = [name.partition(":")[0] for pair in plan.settings["pairs"] for name in pair.values() if name]
    mentioning = [each.name for each in modules if each.mentions_protobuf()]
    likely = dict.fromkeys([*listed, *(each.module for each in sightings), *mentioning])
    loaded: list[ModuleType] = []

    def load(name: str, is_last_try: bool = True) -> bool:
        """Imports a module. Returns False for one that is part of a cycle, which may work from its other end."""
        # Each module of a package that failed would only fail again.
        if any(f"{name}.".startswith(f"{each}.") for each in plan.failed_modules):
            return True
        report.begin("not imported", name, True)
        try:
            loaded.append(importlib.import_module(name))
        except BaseException as error:  # a script may exit as it is imported
            if type(error) is ImportError and not is_last_try:
                return False
            plan.failed_modules.append(name)
            # An ImportError names only modules and paths.
            text = str(error) if isinstance(error, ImportError) else _masked(str(error))
            cause = f"it {refused[0]}" if (refused := report.refused()) else f"{type(error).__name__}: {text}"
            report.say("not imported", name, name in likely, cause)
        finally:
            undo_changes(keeps_new_files=True)  # a script may have emptied a file that the next module reads
        return True

    for name in [each for each in likely if not load(each, is_last_try=False)]:
        load(name)
    # Importing runs code, so any other module must name a message class or have a converter's name.
    others = [each for name, each in list(sys.modules.items()) if not name.startswith("google.protobuf.")]
    others = [each for each in others if type(each) is ModuleType]
    classes = {name.encode() for each in others for name, value in list(vars(each).items()) if kind_of(value)}
    for name in dict.fromkeys(each.name for each in modules if each.name not in likely and each.could_convert(classes)):
        load(name)
    report.say("step")  # the last import has ended
    # Only now, since the project may choose protobuf's implementation as it is imported.
    from protocov.collectors.audit.examination import Examiner

    Examiner(plan, report).run(loaded, sightings)


if __name__ == "__main__":
    main(sys.argv[1])
