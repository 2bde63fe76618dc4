import click

from toolhost.cli.output import say
from toolhost.host import Toolhost


@click.command("serve")
@click.option("--host", "address", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 picks a free one."
)
def serve_command(address: str, port: int) -> None:
    """Serve the admin panel, REST, MCP and chat on one port."""
    from toolhost.web.server.serving import serve

    # Before the server's own process starts, where a wrong setting or key would be a traceback.
    with Toolhost() as host:
        host.services.cipher.verify()
        _ = host.services.egress, host.services.uploads
    serve(host.settings, address, port, _announce)


def _announce(host: Toolhost, url: str) -> None:
    from toolhost.web.panel import first_admin_path

    say(f"toolhost is serving on {url}")
    if path := first_admin_path(host):
        say(f"Create the first admin with this one-time link: {host.settings.public_url}{path}")
