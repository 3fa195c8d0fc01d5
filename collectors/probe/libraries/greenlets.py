"""Keeps coverage.py's C tracer in step across greenlet switches. gevent's and eventlet's threads are greenlets too.

Its own `concurrency=greenlet` falls short twice. It looks up the running greenlet at every call and return, which
makes a suite half as slow again even if that has only one. And a switch is neither a call nor a return, so the lines
right after it would be lost, or credited to the file of the greenlet that was left.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

# It takes a thread's tracer, and a function that returns the running greenlet, or None for the one that it began in.
KeepStacksBy = Callable[[Any, Callable[[], object] | None], None]


def follow_switches(keep_stacks_by: KeepStacksBy) -> None:
    """Follows this thread, and those that start later. Call it once coverage.py has started."""
    greenlet: Any = import_module("greenlet")
    set_callback, start_tracer = greenlet.settrace, threading.gettrace()
    this_thread = threading.local()  # has the `callback` that the program believes to be set, and the `tracer`

    def on_switch(event: str, greenlets: tuple[Any, Any]) -> None:
        tracer = sys.gettrace()
        if tracer and type(tracer).__module__.startswith("coverage"):
            this_thread.tracer = tracer
            keep_stacks_by(tracer, greenlet.getcurrent if greenlets[1].parent is not None else None)
            # Python does not trace this callback, so it shows the tracer a call and a return of its own accord.
            tracer(sys._getframe(), "call", None)
            tracer(sys._getframe(), "return", None)
        if callback := get_programs():
            callback(event, greenlets)

    def get_programs() -> Any:
        return getattr(this_thread, "callback", None)

    def set_programs(callback: Any) -> Any:
        previous, this_thread.callback = get_programs(), callback
        return previous

    def start_thread(*event: Any) -> Any:
        if tracer := getattr(this_thread, "tracer", None):  # gevent's thread is only a greenlet of this one
            sys.settrace(tracer)
            return tracer(*event)
        set_callback(on_switch)
        return start_tracer and start_tracer(*event)

    set_programs(set_callback(on_switch))
    greenlet.settrace, greenlet.gettrace = set_programs, get_programs
    threading.settrace(start_thread)
