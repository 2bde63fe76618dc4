"""The command group. A command's module is imported only when it is asked for."""

from importlib import import_module

import click

from toolhost.cli.output import note, print_json_failure
from toolhost.errors import ToolhostError

# Command name to the module of this package that defines it as `<name>_command`.
COMMANDS = {
    "admin": "admin",
    "audit": "audit",
    "automation": "automation",
    "backup": "backup",
    "budget": "budget",
    "chat": "chat",
    "client": "mcp_client",
    "connection": "connection",
    "delete": "tools",
    "diff": "project",
    "disable": "tools",
    "docs": "docs",
    "doctor": "doctor",
    "enable": "tools",
    "export": "import_export",
    "forum": "forum",
    "group": "group",
    "import": "import_export",
    "init": "project",
    "key": "key",
    "library": "library",
    "list": "tools",
    "mcp": "mcp",
    "member": "member",
    "model": "model",
    "openapi": "openapi",
    "package": "package",
    "persona": "persona",
    "provider": "provider",
    "pull": "project",
    "push": "project",
    "restore": "backup",
    "run": "run",
    "save": "save",
    "secret": "secret",
    "serve": "serve",
    "set": "tools",
    "storage": "storage",
    "test": "test",
    "todo": "todo",
    "upload": "upload",
    "usage": "usage",
    "var": "variable",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"toolhost.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> object:
        # Looked for here, since wrong usage can stop a command before it has read its options.
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except ToolhostError as error:
            if as_json:
                print_json_failure(error.code, str(error))
            else:
                note(f"Error: {error}")
            ctx.exit(1)
        except click.exceptions.Exit:
            raise
        except Exception as error:
            if as_json and isinstance(error, click.UsageError):
                print_json_failure("usage", error.format_message())
            elif as_json:
                print_json_failure(
                    "internal", f"The command stopped with {type(error).__name__}. See stderr."
                )
            raise


@click.group("toolhost", cls=LazyGroup)
@click.version_option(package_name="toolhost")
def root() -> None:
    """Write JavaScript tools for language models and run them in a V8 sandbox."""
