"""Opens a run as the settings shape it. Every view gets its run here, so all show the same figures."""

from __future__ import annotations

from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.gate.settings import Settings
from protocov.analytics.measure.rollups import measured_nothing
from protocov.analytics.measure.selection import DEPRECATED, apply_exclusions
from protocov.analytics.model.run import Run
from protocov.analytics.store.reader import read_run


def open_run(path: Path, settings: Settings) -> Run:
    run = read_run(path)
    apply_settings(run, settings)
    return run


def apply_settings(run: Run, settings: Settings) -> None:
    run.discount_unusable_enums()
    apply_exclusions(run, settings.exclusions, settings.exclude_deprecated)


def record_exclusions(run: Run, settings: Settings) -> None:
    """Stores the settings' exclusions in a new run, so that `diff` can name those that change later."""
    run.scope.exclusions |= {str(each): each.reason for each in settings.exclusions}
    if settings.exclude_deprecated:
        run.scope.exclusions |= dict([DEPRECATED])


def require_something_to_show(run: Run) -> None:
    if measured_nothing(run) and not run.excluded:
        raise InputError(f"{run.path} is empty. {' '.join(run.info.refusals) or 'Nothing was measured.'}")
