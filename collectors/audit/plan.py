"""What the parent asks of a worker."""

from __future__ import annotations

from dataclasses import dataclass, field

REPORT_FILE = "report"


@dataclass
class Plan:
    root: str
    session: str  # the folder that has the watcher's sightings
    channel: str  # the folder that the worker really writes in, to report
    packages: list[str]
    modules: dict[str, str]  # to search besides, with their paths
    import_path: list[str]
    only_lists: bool = False
    writes_tests: bool = False
    # What earlier workers did, or died of.
    failed_modules: list[str] = field(default_factory=list)
    done: dict[str, bool] = field(default_factory=dict)  # for each pair, whether it could be examined
    test_imports: dict[str, str] = field(default_factory=dict)  # of the tests that are written so far
