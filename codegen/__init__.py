"""Loads a schema, names things, and emits message and Builder classes."""

__all__: list[str] = []
