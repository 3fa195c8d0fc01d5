"""Makes a run: from coverage.py, from traced `_pb2` classes, from JaCoCo XML and from round trips."""

__all__: list[str] = []
