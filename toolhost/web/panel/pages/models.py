"""Language models."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import models
from toolhost.models.providers import PROVIDERS
from toolhost.models.spec import ModelSpec, StoredModel
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in
from toolhost.web.html.responses import done
from toolhost.web.panel.pages.secrets import secret_names

blueprint = Blueprint("models", __name__, url_prefix="/models")


@blueprint.get("")
def index() -> str:
    services = current_host().services
    listed, embedding = services.models.list(), services.index.embedding_model()
    return render_template("models/index.html", models=listed, embedding=embedding)


@blueprint.get("/new")
def new() -> str:
    return _form(None)


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    return done(f"Added {models.create(current_host(), current_caller(), _posted()).name}.")


@blueprint.get("/edit")
def edit() -> str:
    return _form(current_host().services.models.get(request.args["name"]))


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    model = models.save(current_host(), current_caller(), _posted(), base_version=base_version())
    return done(f"Saved {model.name}.")


@blueprint.post("/default")
def make_default() -> ResponseReturnValue:
    model = models.make_default(current_host(), current_caller(), request.args["name"])
    return done(f"{model.name} is now the default.")


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    name = request.args["name"]
    models.delete(current_host(), current_caller(), name, base_version=base_version())
    return done(f"Deleted {name}.")


@blueprint.post("/test")
def check() -> str:
    """Of the stored model that the address names, else of what the form holds."""
    host = current_host()
    model = host.services.models.get(request.args["name"]) if request.args else _posted()
    return render_template(
        "models/tested.html", name=model.name, test=models.test(host, current_caller(), model)
    )


def _form(model: StoredModel | None) -> str:
    providers = [(name, facts.label) for name, facts in PROVIDERS.items()]
    return render_template(
        "models/edit.html",
        model=model,
        version=model and models.version(model),
        providers=providers,
        secrets=secret_names(),
    )


def _posted() -> ModelSpec:
    return ModelSpec.model_validate(filled_in(ModelSpec.model_fields))
