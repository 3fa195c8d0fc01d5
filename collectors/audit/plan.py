"""What the parent asks of a worker."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Plan:
    root: str
    session: str  # the folder that has the watcher's sightings
    scratch: str  # the only one that the worker may write in
    packages: list[str]
    modules: dict[str, str]  # to search besides, with their paths
    import_path: list[str]
    only_lists: bool = False
    writes_tests: bool = False
    # What earlier workers did, or died of.
    failed_modules: list[str] = field(default_factory=list)
    done: dict[str, bool] = field(default_factory=dict)  # for each pair, whether it could be examined
    test_imports: dict[str, str] = field(default_factory=dict)  # of the tests that are written so far
