"""Supports Google's default implementation, in C. Hooks on its one base class catch classes however made."""

from __future__ import annotations

from typing import Any, cast

from protocov.collectors.probe.libraries.protobuf import native_base
from protocov.collectors.probe.stock.container_hooks import hook_containers
from protocov.collectors.probe.stock.message_hooks import hook_assignment, hook_methods
from protocov.collectors.probe.stock.runtime import Stock


class Upb(Stock):
    def hook_classes(self, sample: Any) -> None:
        from google.protobuf.message import Message

        base, message = native_base(sample), cast(Any, Message)

        def subclassed(cls: Any, /, **options: Any) -> None:
            super(message, cls).__init_subclass__(**options)
            if base in cls.__bases__:
                hook_assignment(cls, self)

        for mapping in hook_containers(sample, self):
            # A `__getitem__` in Python makes a type a sequence, which `reversed` would index from the end.
            mapping.__reversed__ = None
        hook_methods(base, self)
        for cls in base.__subclasses__():
            hook_assignment(cls, self)
        # The only thing that runs for a class that upb makes in C.
        message.__init_subclass__ = classmethod(subclassed)
