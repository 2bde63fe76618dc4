from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import providers
from toolhost.connections.sign_in.providers import Provider, ProviderSpec
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in, words_in
from toolhost.web.html.responses import done
from toolhost.web.panel.pages.secrets import secret_names
from toolhost.web.people.providers import callback_url

blueprint = Blueprint("providers", __name__, url_prefix="/members/providers")


@blueprint.get("")
def index() -> str:
    services = current_host().services
    return render_template(
        "members/providers.html",
        providers=services.providers.list(),
        admitting={rule.provider for group in services.groups.list() for rule in group.admits},
        forum=services.site.get().live_forum,
    )


@blueprint.get("/new")
def new() -> str:
    return _form(None, "discourse" if request.args.get("kind") == "discourse" else "oidc")


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    provider = providers.create(current_host(), current_caller(), _posted())
    return done(f"Added {provider.name}. It admits nobody until a group says whom.")


@blueprint.get("/<int:provider_id>")
def edit(provider_id: int) -> str:
    provider = current_host().services.providers.get(provider_id)
    return _form(provider, provider.kind)


@blueprint.post("/<int:provider_id>")
def save(provider_id: int) -> ResponseReturnValue:
    saved = providers.save(
        current_host(), current_caller(), provider_id, _posted(), base_version=base_version()
    )
    return done(f"Saved {saved.name}.")


@blueprint.post("/<int:provider_id>/test")
def check(provider_id: int) -> ResponseReturnValue:
    return done(providers.test(current_host(), current_caller(), provider_id))


@blueprint.post("/<int:provider_id>/delete")
def delete(provider_id: int) -> ResponseReturnValue:
    provider = providers.delete(current_host(), current_caller(), provider_id, base_version=base_version())
    return done(f"Deleted {provider.name}.")


def _form(provider: Provider | None, kind: str) -> str:
    return render_template(
        "members/provider.html",
        provider=provider,
        kind=kind,
        version=provider and providers.version(provider),
        secrets=secret_names(),
        callback_url=callback_url(),
    )


def _posted() -> ProviderSpec:
    lists = {name: words_in(request.form.get(name, "")) for name in ("scopes", "private_hosts")}
    fields = filled_in(ProviderSpec.model_fields)
    return ProviderSpec.model_validate({**fields, **lists, "enabled": "enabled" in request.form})
