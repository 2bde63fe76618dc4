"""Language models."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.models.providers import PROVIDERS
from toolhost.models.spec import ModelSpec
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit
from toolhost.web.panel.fields import filled_in
from toolhost.web.panel.pages.secrets import secret_names

blueprint = Blueprint("models", __name__, url_prefix="/models")


@blueprint.get("")
def index() -> str:
    services = current_host().services
    models, embedding = services.models.list(), services.index.embedding_model()
    return render_template("models/index.html", models=models, embedding=embedding)


@blueprint.get("/new")
def new() -> str:
    return _form(None)


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    return _done("create", current_host().services.models.add(_posted()).name, "Added {}.")


@blueprint.get("/edit")
def edit() -> str:
    return _form(current_host().services.models.get(request.args["name"]))


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    models, spec = current_host().services.models, _posted()
    models.get(spec.name)
    return _done("save", models.add(spec, replace=True).name, "Saved {}.")


@blueprint.post("/default")
def make_default() -> ResponseReturnValue:
    current_host().services.models.set_default(request.args["name"])
    return _done("default", request.args["name"], "{} is now the default.")


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    current_host().services.models.remove(request.args["name"])
    return _done("delete", request.args["name"], "Deleted {}.")


@blueprint.post("/test")
def check() -> str:
    """Of the stored model that the address names, else of what the form holds."""
    models = current_host().services.models
    model = models.get(request.args["name"]) if request.args else _posted()
    return render_template("models/tested.html", name=model.name, test=models.test(model))


def _form(model: ModelSpec | None) -> str:
    providers = [(name, facts.label) for name, facts in PROVIDERS.items()]
    return render_template("models/edit.html", model=model, providers=providers, secrets=secret_names())


def _posted() -> ModelSpec:
    return ModelSpec.model_validate(filled_in(ModelSpec.model_fields))


def _done(verb: str, name: str, message: str) -> ResponseReturnValue:
    audit(f"model.{verb}", name)
    flash(message.format(name))
    return redirect(url_for(".index"))
