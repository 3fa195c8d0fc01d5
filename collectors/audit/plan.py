"""What the parent asks of a worker."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Plan:
    root: str
    session: str  # the folder that has the watcher's sightings
    scratch: str  # the only one that the worker may write in
    packages: list[str]
    modules: dict[str, bool]  # to import besides, and whether each mentions protobuf
    import_path: list[str]
    only_lists: bool = False
    writes_tests: bool = False
    seconds_per_pair: float = 20  # then its search ends, with what it has found
    # The modules and pairs that an earlier worker finished or died of, and whether each went well.
    done: dict[str, bool] = field(default_factory=dict)
    test_imports: dict[str, str] = field(default_factory=dict)  # of the tests that are written so far
