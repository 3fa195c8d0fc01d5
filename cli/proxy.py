"""`protocov proxy`"""

import gc
import sys
from pathlib import Path

import click

from protocov.cli.recording import exit_status, say_what_is_next
from protocov.cli.shared import PATH, label_option, output_option, roots_option, save_run, say


@click.command("proxy", context_settings={"allow_interspersed_args": False})
@click.option("--to", required=True, metavar="TARGET", help="The server: HOST:PORT, or a gRPC name such as unix:PATH.")
@click.option("--listen", default="127.0.0.1:0", metavar="HOST:PORT", help="[default: a free port of 127.0.0.1]")
@click.option("--schema", "schemas", multiple=True, metavar="SCHEMA", help="[default: ask the server's reflection]")
@roots_option
@output_option
@label_option
@click.option(
    "--test-key", default="protocov-test", show_default=True, metavar="KEY", help="Metadata that names the test."
)
@click.option("--tls", is_flag=True, help="Reach the server over TLS. Each option below implies it.")
@click.option("--tls-ca", type=PATH, metavar="FILE", help="The certificates to trust [default: the public ones].")
@click.option("--tls-cert", type=PATH, metavar="FILE", help="A client certificate to show the server.")
@click.option("--tls-key", type=PATH, metavar="FILE", help="That certificate's private key.")
@click.option("--tls-name", metavar="NAME", help="The name in the server's certificate, if it is not HOST.")
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1, type=click.UNPROCESSED)
def command(
    to: str,
    listen: str,
    schemas: tuple[str, ...],
    roots: tuple[Path, ...],
    output: Path | None,
    label: str | None,
    test_key: str,
    tls: bool,
    tls_ca: Path | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    tls_name: str | None,
    words: tuple[str, ...],
) -> None:
    """Record the gRPC calls of tests in any language.

    Point the tests at the proxy instead of the server. COMMAND finds its address in PROTOCOV_PROXY, and the proxy
    exits with COMMAND's status. Without a command, it runs until Ctrl-C or SIGTERM and then saves the run.
    """
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.store.atomic import check_writable
    from protocov.analytics.store.project import new_run_path
    from protocov.codegen.schema import load_schema
    from protocov.collectors.proxy.addresses import Address, Target
    from protocov.collectors.proxy.recording import record
    from protocov.collectors.proxy.server import Proxy
    from protocov.collectors.proxy.upstream import Tls

    security = Tls(tls_ca, tls_cert, tls_key, tls_name)
    proxy = Proxy(
        target=Target.parse(to),
        tls=security if tls or any(security) else None,
        test_key=test_key.strip().lower(),
        warn=lambda text: say(f"warning: {text}"),
    )
    address = Address.parse(listen, "--listen")
    gc.set_threshold(700)  # Python's own: unlike reading a run, each call leaves cycles behind
    check_writable(output or new_run_path())
    settings = load_settings()
    if schemas or settings.schema:
        proxy.traffic.use_schema(load_schema(schemas or settings.schema, roots or settings.import_roots))
    run = record(proxy, address, list(words), label, say)
    say("")
    save_run(run, output)
    if not run.info.refusals:
        say_what_is_next(output)
    sys.exit(exit_status(run))
