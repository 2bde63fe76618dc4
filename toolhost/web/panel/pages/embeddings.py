"""The model that turns documents and queries into vectors."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from toolhost.admin import documents
from toolhost.documents.values import EmbeddingModel
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in
from toolhost.web.html.responses import done
from toolhost.web.panel.pages.secrets import secret_names

blueprint = Blueprint("embeddings", __name__, url_prefix="/models/embeddings")


@blueprint.get("")
def edit() -> str:
    model = current_host().services.index.embedding_model()
    return render_template(
        "models/embeddings.html",
        model=model,
        version=documents.embeddings_version(model),
        secrets=secret_names(),
    )


@blueprint.post("")
def save() -> ResponseReturnValue:
    model = EmbeddingModel.model_validate(filled_in(EmbeddingModel.model_fields))
    documents.set_embedding_model(current_host(), current_caller(), model, base_version=base_version())
    return done(f"{model.name} works, and is now the embedding model.", "panel.models.index")
