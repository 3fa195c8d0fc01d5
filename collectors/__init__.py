"""Makes a run: from coverage.py, from traced `_pb2` classes, from JaCoCo XML and from round trips.

PYTEST_DONT_REWRITE: this is imported before pytest starts, which would otherwise warn.
"""

__all__: list[str] = []
