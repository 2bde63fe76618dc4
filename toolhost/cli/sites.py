"""The site that a project's command works on: the local one, or a server."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from toolhost.project.messages import Site

server_option = click.option(
    "--server", metavar="URL", help="Work on this site, with the API key in TOOLHOST_API_KEY."
)


@contextmanager
def site_at(server: str | None) -> Iterator[Site]:
    # Empty is a mistake, such as an unset variable in CI, and must not mean the local site.
    if server is not None:
        from toolhost.project.remote import RemoteSite

        with closing(RemoteSite(server)) as site:
            yield site
    else:
        from toolhost.accounts.caller import CLI
        from toolhost.host import Toolhost
        from toolhost.project.local import LocalSite

        with Toolhost() as host:
            yield LocalSite(host, CLI)
