import click

from toolhost.cli.output import say
from toolhost.host import Toolhost


@click.command("serve")
@click.option("--host", "address", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 picks a free one."
)
@click.option(
    "--processes",
    type=click.IntRange(1),
    help="How many answer requests. Each can use one core. The default is TOOLHOST_PROCESSES, or 1.",
)
def serve_command(address: str, port: int, processes: int | None) -> None:
    """Serve the admin panel, REST, MCP and chat on one port."""
    from toolhost.web.server.supervisor import serve

    # Once, before the server's processes start: this migrates, makes the key and finds a wrong setting.
    with Toolhost(processes=processes) as host:
        host.services.cipher.verify()
        _ = host.services.egress, host.services.uploads
    serve(host.settings, address, port, _announce)


def _announce(url: str, welcome_link: str | None) -> None:
    say(f"toolhost is serving on {url}")
    if welcome_link:
        say(f"Create the first admin with this one-time link: {welcome_link}")
