"""Supports Google's implementation in Python. Its metaclass gives each class methods of its own, so each is hooked."""

from __future__ import annotations

from typing import Any

from protocov.collectors.probe.stock.container_hooks import hook_containers
from protocov.collectors.probe.stock.message_hooks import hook_assignment, hook_methods
from protocov.collectors.probe.stock.runtime import Stock
from protocov.collectors.probe.wrapping import Function, replace


class PurePython(Stock):
    is_pure_python = True

    def hook_classes(self, sample: Any) -> None:
        from google.protobuf.message import Message

        hook_containers(sample, self)
        for cls in Message.__subclasses__():
            if type(cls) is type(sample):
                self._hook_class(cls)
        replace(type(sample), "__init__", self._initializing)

    def _initializing(self, original: Function) -> Function:
        def hook(cls: type, /, *args: Any, **kwargs: Any) -> None:
            original(cls, *args, **kwargs)
            self._hook_class(cls)

        return hook

    def _hook_class(self, cls: type) -> None:
        if "__getattribute__" not in vars(cls):
            hook_methods(cls, self)
            hook_assignment(cls, self)
