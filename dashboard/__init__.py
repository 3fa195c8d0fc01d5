"""Shows runs in a Dash app and in a static HTML report. Both have the same pages, which are pure functions of a run."""

__all__: list[str] = []
