"""Finds the sites that no test asserts, by dropping each write or read in turn.

`orders`, `inside`, `mutant` and the `pytest_` modules run in the measured process, and the rest in protocov's own.

PYTEST_DONT_REWRITE: this is imported before pytest starts, which would otherwise warn.
"""

__all__: list[str] = []
