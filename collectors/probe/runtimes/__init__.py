"""Has one module for each kind of message class. To add one, subclass `Runtime` and list it here."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.runtimes.betterproto2 import Betterproto2
from protocov.collectors.probe.runtimes.builders import Builders
from protocov.collectors.probe.runtimes.proto_plus import ProtoPlus
from protocov.collectors.probe.runtimes.pure_python import PurePython
from protocov.collectors.probe.runtimes.upb import Upb

RUNTIMES = (Upb(), PurePython(), ProtoPlus(), Builders(), Betterproto2())
BY_NAME = {each.name: each for each in RUNTIMES}


def runtime_of(cls: Any) -> Runtime | None:
    """Returns None for anything but a message class. Instances are never asked, since they may be mocks."""
    return _runtime_of(cls) if issubclass(type(cls), type) and isinstance(cls, Hashable) else None


@lru_cache(maxsize=4096)
def _runtime_of(cls: Any) -> Runtime | None:
    return next((each for each in RUNTIMES if each.owns(cls)), None)
