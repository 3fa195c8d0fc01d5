"""Loads a schema, names things, and emits message and Builder classes.

PYTEST_DONT_REWRITE: this is imported before pytest starts, which would otherwise warn.
"""

__all__: list[str] = []
