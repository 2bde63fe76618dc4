"""The model that turns documents and queries into vectors."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from toolhost.documents.values import EmbeddingModel
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit
from toolhost.web.panel.fields import filled_in
from toolhost.web.panel.pages.secrets import secret_names

blueprint = Blueprint("embeddings", __name__, url_prefix="/models/embeddings")


@blueprint.get("")
def edit() -> str:
    model = current_host().services.index.embedding_model()
    return render_template("models/embeddings.html", model=model, secrets=secret_names())


@blueprint.post("")
def save() -> ResponseReturnValue:
    model = EmbeddingModel.model_validate(filled_in(EmbeddingModel.model_fields))
    current_host().services.index.set_embedding_model(model)
    audit("embeddings.save", model.name)
    flash(f"{model.name} works, and is now the embedding model.")
    return redirect(url_for("panel.models.index"))
