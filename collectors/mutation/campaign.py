"""Tries sites, in several jobs if asked, and writes the verdicts into the run."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from queue import Empty, SimpleQueue

from protocov.analytics.model.code import SourceFile
from protocov.analytics.model.items import SchemaFile
from protocov.analytics.model.run import Run
from protocov.analytics.text import listing, plural
from protocov.collectors.isolation.policy import Policy
from protocov.collectors.mutation.judge import Judge, Undecidable
from protocov.collectors.mutation.progress import Progress
from protocov.collectors.mutation.runner import Runner, Stopped
from protocov.collectors.mutation.shared_state import SharedState
from protocov.collectors.mutation.suite import Suite
from protocov.collectors.probe.fields.traced_files import BUILDERS, PB2
from protocov.collectors.recording.discovery import Setup
from protocov.collectors.recording.sites import TracedSite
from protocov.collectors.recording.traced_facts import add_values_on_the_wire

_CACHING = re.compile(r"@[\w.]*(cache|memo)")
_Method = Callable[[TracedSite, Runner], bool | None]


class Campaign:
    def __init__(
        self, command: list[str], setup: Setup, policy: Policy, suite: Suite, jobs: int, say: Callable[[str], None]
    ) -> None:
        self.stop = threading.Event()
        self._command = command
        self._setup = setup
        self._policy = policy
        self._suite = suite
        self._jobs = jobs
        self._say = say
        self._judge = Judge(suite)
        self._verdicts: dict[TracedSite, bool] = {}
        self._undecidable: dict[TracedSite, str] = {}

    def try_sites(self, sites: Sequence[TracedSite], run: Run) -> None:
        """Returns early once `stop` is set."""
        # A line that never ran, or never changed a value, cannot be missed.
        self._verdicts = {each: False for each in sites if not each.fact("populated")}
        to_try = [each for each in sites if each not in self._verdicts]
        if not to_try:
            return
        with ExitStack() as stack, suppress(Stopped):
            runners = [
                stack.enter_context(closing(Runner(self._command, self._setup, self._policy, self._suite, self.stop)))
                for _ in range(min(self._jobs, len(to_try)))
            ]
            if self._suite.is_one_pytest:
                self._say(f"Trying {plural(len(to_try), 'site')}, each against the tests that reach it.")
                self._judge_all(to_try, self._judge.by_its_tests, runners)
                self._doubt_survivors([each for each in to_try if self._verdicts.get(each) is False], runners[0], run)
                for runner in runners:
                    runner.end_server()
            rest = [each for each in to_try if each not in self._verdicts and each not in self._undecidable]
            if rest:
                self._say(self._why_slower(len(rest)))
                self._judge_all(rest, self._judge.by_whole_command, runners)

    def write_into(self, run: Run) -> None:
        for site in sites_of(run):
            if site not in self._verdicts:
                site.unknown |= {"asserted"}
            elif self._verdicts[site]:
                site.add_use("asserted", tests=filter(None, [self._judge.noticed_by[site]]))
        run.info.notes += self._judge.hindrances.notes()
        if left_out := self._judge.unexplained_failures():
            run.info.notes.append(
                f"{plural(len(left_out), 'test')} also failed without a mutant, when run again, apart from the "
                f"others or in isolation. Those failures were left out of the verdicts: {listing(left_out, 3)}."
            )
        for reason, count in Counter(self._undecidable.values()).items():
            run.info.notes.append(f"{plural(count, 'site')} could not be tried, because {reason}.")

    def _doubt_survivors(self, survivors: list[TracedSite], runner: Runner, run: Run) -> None:
        if survivors:
            self._say(f"Trying {plural(len(survivors), 'unnoticed site')} once more, together and against all tests.")
            with_caches = {path for path, file in run.site_files.items() if _CACHING.search(file.text())}
            for site in SharedState(self._suite, runner).suspects(survivors, with_caches):
                del self._verdicts[site]

    def _judge_all(self, sites: Sequence[TracedSite], method: _Method, runners: list[Runner]) -> None:
        waiting: SimpleQueue[TracedSite] = SimpleQueue()
        with closing(Progress(len(sites))) as progress, ThreadPoolExecutor(len(runners)) as pool:
            while sites:
                for site in sites:
                    self._verdicts.pop(site, None)
                    waiting.put(site)
                list(pool.map(lambda runner: self._work(waiting, method, runner, progress), runners))
                sites = self._judge.withdrawn(runners[0])
                progress.total += len(sites)

    def _work(self, waiting: SimpleQueue[TracedSite], method: _Method, runner: Runner, progress: Progress) -> None:
        with suppress(Empty):
            while site := waiting.get_nowait():
                could_fork = runner.can_fork
                try:
                    if (verdict := method(site, runner)) is not None:
                        self._verdicts[site] = verdict
                except Undecidable as reason:
                    self._undecidable[site] = str(reason)
                if could_fork and not runner.can_fork and site not in self._undecidable:
                    progress.say(_CANNOT_FORK)
                progress.advance()

    def _why_slower(self, count: int) -> str:
        trying = f"Trying {plural(count, 'site')}, each against the whole command"
        if self._suite.is_one_pytest:
            return f"{trying}, because of imports or of state that tests share."
        return f"{trying}. That is slower than with one pytest, which collects once."


_CANNOT_FORK = (
    "What pytest has made while collecting, such as a thread, a gRPC channel or a server, rules out forks. "
    "So each trial starts it anew, which is slower."
)


def expect_verdicts(run: Run) -> None:
    """Has Python's sources tell what is populated and asserted, which they know under `mutate`."""
    parts: list[SchemaFile | SourceFile] = [*run.schemas, *run.files]
    for part in parts:
        if part.source.name in (PB2, BUILDERS):
            part.source = part.source._replace(facts=part.source.facts | {"populated", "asserted"})
    add_values_on_the_wire(run)


def sites_of(run: Run) -> list[TracedSite]:
    """Returns the sites in source order, since a test that notices one line is likely to notice the next."""
    sites = [site for site in run.sites() if isinstance(site, TracedSite)]
    return sorted(sites, key=lambda site: (site.place, site.qualified, site.operation))
