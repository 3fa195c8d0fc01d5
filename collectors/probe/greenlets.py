"""Keeps the line tracer in step across greenlet switches. gevent's and eventlet's threads are greenlets too.

coverage.py keeps a call stack for each greenlet, but looks which one is running only at a call or a return. A switch
is neither, so the lines right after it would be lost, or credited to the file of the greenlet that was left.
"""

from __future__ import annotations

import sys
import threading
from importlib import import_module
from typing import Any


def follow_switches() -> None:
    """On this thread, and on those that start later. Call it once coverage.py has started."""
    greenlet = import_module("greenlet")
    start_tracer: Any = threading.gettrace()

    def start_thread(*event: Any) -> Any:
        greenlet.settrace(_on_switch)
        return start_tracer(*event)

    if greenlet.gettrace() is None:
        greenlet.settrace(_on_switch)
    threading.settrace(start_thread)


def _on_switch(event: str, greenlets: object) -> None:
    """Python does not trace this callback, so it shows the tracer a call and a return of its own accord."""
    tracer = sys.gettrace()
    if tracer and type(tracer).__module__.startswith("coverage"):
        tracer(sys._getframe(), "call", None)
        tracer(sys._getframe(), "return", None)
