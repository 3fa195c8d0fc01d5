"""Adds `mutate`'s verdicts to the run of a session."""

from __future__ import annotations

from collections.abc import Callable

from protocov.analytics.model.run import Run
from protocov.collectors.isolation.policy import Policy
from protocov.collectors.mutation.campaign import Campaign, expect_verdicts, sites_of
from protocov.collectors.mutation.orders import CLEAN, IN_PROCESS, Orders, write_orders
from protocov.collectors.mutation.selection import SiteSelection
from protocov.collectors.mutation.suite import Suite
from protocov.collectors.recording.interrupts import on_interrupt
from protocov.collectors.recording.session import Session


class Mutation:
    """Adds verdicts to a session's run. It is made before the tests run, since they must record more for it."""

    def __init__(
        self,
        session: Session,
        policy: Policy,
        since: str | None,
        shard: str | None,
        jobs: int,
        say: Callable[[str], None],
    ) -> None:
        self._session = session
        self._selection = SiteSelection(since, shard, session.setup.root)
        self._policy = policy
        self._jobs = jobs
        self._say = say
        session.extend(IN_PROCESS)
        write_orders(str(session.folder), Orders(CLEAN))

    def try_sites(self, run: Run, command: list[str], seconds: float) -> None:
        """Writes each chosen site's verdict into the run. `seconds` is what the command took."""
        suite = Suite(self._session.folder, seconds)
        campaign = Campaign(command, self._session.setup, self._policy, suite, self._jobs, self._say)
        run.scope.kinds.add("mutate")
        expect_verdicts(run)
        sites = sites_of(run)
        chosen = self._selection.choose(sites, run.scope)
        if run.info.interrupted:
            run.info.notes.append("No site was tried, because the run was interrupted.")
        elif run.info.exit_code:
            run.info.notes.append(
                "The command did not pass without a mutant, so no site was tried. Make it pass first."
            )
        elif not sites and not run.is_empty():
            run.info.notes.append("No line of the project's own code, outside its tests, wrote or read a field.")
        elif sites:
            if self._selection.options:
                self._say(f"{self._selection.options} leaves {len(chosen):,} of {len(sites):,} sites.")
            with on_interrupt(lambda _: campaign.stop.set()):
                campaign.try_sites(chosen, run)
            run.info.interrupted = campaign.stop.is_set()
        campaign.write_into(run)
