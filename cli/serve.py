"""`protocov serve`"""

import signal
from pathlib import Path

import click

from protocov.cli.shared import PATH, config_option, progress, say


@click.command("serve")
@click.argument("places", metavar="[RUN|DIR]...", type=PATH, nargs=-1)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8050, or any free port if that is taken]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@config_option
def command(places: tuple[Path, ...], host: str, port: int | None, no_browser: bool, config: Path | None) -> None:
    """Open the dashboard.

    It shows the given runs and folders of runs, by default .protocov. New runs appear as they are recorded.
    """
    import threading
    import webbrowser

    from protocov.analytics.errors import InputError
    from protocov.analytics.store.database import read_info
    from protocov.analytics.store.project import RUN_FOLDER

    for place in places:
        if not place.exists() and place.name != RUN_FOLDER:
            raise InputError(f"{place}: no such run or folder. Record a run with `protocov run -- pytest`.")
    if len(places) == 1 and places[0].is_file():
        read_info(places[0])  # refuses what is not a run
    with progress("Loading"):
        from protocov.dashboard.library import Library
        from protocov.dashboard.server import DashboardServer

        library = Library(places, config)
        library.settings()  # refuses wrong ones
        server = DashboardServer(library, host, port)
    # Dash handles SIGTERM for streams, which we have none of, and a second signal can deadlock its handler.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if not server.is_loopback:
        say(f"warning: anybody who can reach {host} can read these runs and their source code; there is no login.")
    click.echo(f"Dashboard at {server.url}")
    say("Press Ctrl-C to stop.")
    if not no_browser:
        # In a thread, because a text-mode browser would block until it is closed.
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    server.run()
