import click

from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import models
from toolhost.cli.options import given
from toolhost.cli.output import json_option, note, print_list, say
from toolhost.errors import ModelError
from toolhost.models.providers import PROVIDERS
from toolhost.models.spec import ModelSpec
from toolhost.validation import invalid_input


@click.group("model")
def model_command() -> None:
    """Manage the language models that tools and personas use."""


@model_command.command("add")
@click.argument("name")
@click.option("--provider", required=True, type=click.Choice(list(PROVIDERS), case_sensitive=False))
@click.option("--model", "model_id", required=True, metavar="ID", help="The provider's name for the model.")
@click.option("--base-url", metavar="URL", help="For another server, such as http://localhost:11434/v1.")
@click.option("--secret", metavar="NAME", help="The secret that holds the API key.")
@click.option("--context-window", type=int, metavar="TOKENS", help="128000 unless given.")
@click.option("--max-output", "max_output_tokens", type=int, metavar="TOKENS", help="The longest answer.")
@click.option("--input-price", type=float, metavar="DOLLARS", help="For a million tokens, if not the list's.")
@click.option("--output-price", type=float, metavar="DOLLARS", help="Goes with --input-price.")
@click.option("--cached-input-price", type=float, metavar="DOLLARS", help="The input price unless given.")
@click.option("--force", is_flag=True, help="Replace a model of that name.")
def add(force: bool, **fields: object) -> None:
    """Add a model. The first is the default."""
    with invalid_input("Model"):
        spec = ModelSpec.model_validate(given(fields))
    with Toolhost() as host:
        model = models.create(host, CLI, spec, replace=force)
    say(f"Saved the model {model.name}{', which is the default' if model.is_default else ''}.")
    if PROVIDERS[model.served_by].needs_key and not model.secret:
        note(
            "It has no key. Store one with `toolhost secret set`, then repeat this with --secret and --force."
        )


@model_command.command("list")
@json_option
def list_models(as_json: bool) -> None:
    """List the models."""
    with Toolhost() as host:
        listed = host.services.models.list()
    print_list(
        listed,
        ("Name", "Provider", "Model", "URL", "Secret", "Default"),
        lambda m: (m.name, m.provider, m.model_id, m.url, m.secret or "", "yes" * m.is_default),
        empty="There are no models. Add one with `toolhost model add`.",
        as_json=as_json,
    )


@model_command.command("default")
@click.argument("name")
def default(name: str) -> None:
    """Make a model the default."""
    with Toolhost() as host:
        models.make_default(host, CLI, name)
    say(f"The default model is {name}.")


@model_command.command("test")
@click.argument("name", required=False)
def test(name: str | None) -> None:
    """Try a model, or the default one, with a tool call and a second turn."""
    with Toolhost() as host:
        model = host.services.models.get(name)
        result = models.test(host, CLI, model)
    if not result.ok:
        passed = f" It had passed: {', '.join(result.passed)}." if result.passed else ""
        raise ModelError(result.message + passed)
    say(f"{model.name} called a tool and took a second turn in {result.ms} ms: {result.message}")


@model_command.command("remove")
@click.argument("name")
def remove(name: str) -> None:
    """Remove a model that no persona names."""
    with Toolhost() as host:
        models.delete(host, CLI, name)
    say(f"Removed the model {name}.")
