"""Finds a project's converters, and round-trips them with no set-up.

`auditor.py` runs in protocov's own process. `watcher.py` runs in the tests', and `worker.py` in an isolated child of
the project's Python, so what those two import needs only the standard library and the project's protobuf.
"""
