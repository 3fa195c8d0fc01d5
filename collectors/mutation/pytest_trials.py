"""Makes pytest run the tests that `mutate` asks for: once, or in a fork for each request after collecting once."""

from __future__ import annotations

import gc
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any

import pytest

from protocov.collectors.mutation.orders import ENDED, REPLIES, REQUESTS, SERVE, TRIAL, Orders, keep_events_open, report
from protocov.collectors.mutation.pytest_suite import name_of
from protocov.collectors.probe import journal, project_files
from protocov.collectors.probe.libraries.pytest_ import tear_down
from protocov.collectors.probe.secrets import test_name
from protocov.collectors.probe.unmocked import io, os

# A trial must not overwrite the reports of the real run, nor wait for a debugger. Native tracebacks are the cheapest.
_QUIET = {"xmlpath": None, "htmlpath": None, "report_log": None, "usepdb": False, "tbstyle": "native"}
_WITHOUT_XDIST = {"numprocesses": 0, "dist": "no", "tx": []}
# The first waits for xdist's workers, even if there are none. The second redraws progress bars.
_WITH_IDLE_THREADS = ("pytest_rerunfailures", "tqdm")


class TrialPlugin:
    def __init__(self, orders: Orders, begin_turn: Callable[[str], None], obey: Callable[[], Orders]) -> None:
        self._obey = obey
        self._begin_turn = begin_turn
        self._orders = orders
        self._runs_everything = orders.kind != SERVE and orders.tests is None
        self._items: dict[str, pytest.Item] = {}
        self._has_failed = False
        self._running = ""  # as `mutate` has named it
        # Or it would try its folder out with a file, and isolation is cheapest while no file has changed.
        tempfile.tempdir = tempfile.tempdir or _usual_temporary_folder()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, object, None]:
        """A mutant that only lowers pytest-cov's figure has failed no test."""
        early_config.known_args_namespace.cov_source = []
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, None]:
        vars(config.option).update(_QUIET, **({"maxfail": 1} if self._runs_everything else _WITHOUT_XDIST))
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if name_of(item) not in self._orders.left_out]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._items = {name_of(item): item for item in session.items}

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        is_left_out = collector.nodeid and collector.nodeid in self._orders.left_out
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if is_left_out else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """Notes a file that cannot be imported, if this trial asks for its tests."""
        if self._runs_everything or self._orders.collects_again:
            self._note(report, report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Keeps `--last-failed` from remembering the tests that noticed a mutant."""
        if cache := getattr(session.config, "cache", None):
            cache.set = lambda key, value: None

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._begin_turn(self._running or test_name(nodeid))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._note(report, self._running or test_name(report.nodeid))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if self._runs_everything:
            return None
        if self._orders.kind != SERVE:
            self._run(session, self._orders)
        elif _can_fork():
            self._serve(session)
        return True

    def _serve(self, session: pytest.Session) -> None:
        for item in self._items.values():
            item.location  # noqa: B018 (computed once, instead of in each fork)
        project_files.look_up_loaded()
        keep_events_open(journal.folder)
        gc.freeze()  # or each fork's first collection would copy every page
        requests, replies = (os.path.join(journal.folder, name) for name in (REQUESTS, REPLIES))
        with io.FileIO(requests) as asking, io.FileIO(replies, "w") as answering:
            answering.write(f"{os.getpid()}\n".encode())
            positions = _file_positions()
            while asking.read(1):
                for descriptor, position in positions.items():
                    os.lseek(descriptor, position, os.SEEK_SET)
                child = os.fork()
                if not child:
                    try:
                        os.setsid()
                        answering.write(f"{os.getpid()}\n".encode())
                        asking.close()
                        answering.close()
                        self._run_forked(session, self._obey())
                    finally:
                        os._exit(0)
                os.waitpid(child, 0)
                answering.write(f"{ENDED}\n".encode())

    def _run_forked(self, session: pytest.Session, orders: Orders) -> None:
        self._orders = orders
        if orders.collects_again:
            items = (self._items[name] for name in orders.tests or () if name in self._items)
            files = {str(item.path): getattr(item, "module", None) for item in items}
            for module in filter(None, files.values()):
                sys.modules.pop(module.__name__, None)
            session.perform_collect(list(files))
        self._run(session, orders)

    def _run(self, session: pytest.Session, orders: Orders) -> None:
        tests: Sequence[str] = orders.tests or ()
        if orders.collects_again:
            # A mutant may change the parameters, and with them the names.
            functions = {name.partition("[")[0] for name in tests}
            tests = [name for name in self._items if name.partition("[")[0] in functions]
        # xdist adds "@group" to the names in the clean run.
        chosen = [self._items.get(name) or self._items.get(name.rpartition("@")[0]) for name in tests]
        try:
            for name, item, following in zip(tests, chosen, [*chosen[1:], None], strict=False):
                self._running = name
                if item is None:  # its name changes from run to run
                    self._fail(name)
                else:
                    item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]  # nobody reads it
                    session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                if self._has_failed and orders.kind == TRIAL:
                    if item is not None and orders.targets:
                        self._run_again(item)
                    return
            report(journal.folder, "finished")
        finally:
            with suppress(Exception):  # the verdict is in, and what a mutant has broken may not come down cleanly
                tear_down(session)

    def _run_again(self, item: pytest.Item) -> None:
        """A test that fails only now and then is unlikely to fail twice. Here, that costs no further fork."""
        self._has_failed = False
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
        report(journal.folder, "again", self._has_failed)

    def _note(self, result: pytest.TestReport | pytest.CollectReport, test: str) -> None:
        if result.failed:
            self._fail(test)
        elif result.skipped:
            report(journal.folder, "skipped", test)

    def _fail(self, test: str) -> None:
        self._has_failed = True
        report(journal.folder, "failed", test)


def _usual_temporary_folder() -> str | None:
    folder = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), "/tmp")
    return os.path.abspath(folder) if os.path.isdir(folder) and os.access(folder, os.W_OK) else None


def _file_positions() -> dict[int, int]:
    """A fork that reads or writes an open file moves its position for the forks after it too."""
    positions = {}
    for descriptor in map(int, os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ()):
        with suppress(OSError):  # the one that has listed the folder
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return positions


def _may_serve_tests(thread: threading.Thread) -> bool:
    code = getattr(thread, "_target", None) or type(thread)
    package = str(getattr(code, "__module__", "")).partition(".")[0]
    return thread is not threading.current_thread() and package not in _WITH_IDLE_THREADS


def _can_fork() -> bool:
    """A fork has none of its parent's threads, and gRPC has some of its own once there is a channel or a server."""
    if any(map(_may_serve_tests, threading.enumerate())):
        return False
    grpc: Any = sys.modules.get("grpc")
    if not hasattr(grpc, "aio"):
        return True
    kinds = (grpc.Channel, grpc.Server, grpc.aio.Channel, grpc.aio.Server)
    return not any(issubclass(kind, kinds) for kind in set(map(type, gc.get_objects())))
