"""Language models."""

from toolhost.db.paging import Page
from toolhost.errors import InvalidError
from toolhost.models.check import ConnectionTest
from toolhost.models.spec import ModelSpec, StoredModel
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import audit
from toolhost.web.endpoints.resource import Resource

resource = Resource("Models")


@resource.operation("GET /models")
def list_models() -> Page[StoredModel]:
    """List the models, the default first"""
    return Page(items=current_host().services.models.list())


@resource.operation("POST /models", status=201)
def create_model(body: ModelSpec) -> StoredModel:
    """Add a model

    The first one is the default.
    """
    model = current_host().services.models.add(body)
    audit("model.create", model.name)
    return model


@resource.operation("GET /models/<path:name>")
def get_model(name: str) -> StoredModel:
    """Read a model"""
    return current_host().services.models.get(name)


@resource.operation("PUT /models/<path:name>")
def update_model(name: str, body: ModelSpec) -> StoredModel:
    """Change a model"""
    models = current_host().services.models
    if models.get(name).name != body.name:
        raise InvalidError("A model cannot be renamed. Add it under the new name, then delete this one.")
    model = models.add(body, replace=True)
    audit("model.save", name)
    return model


@resource.operation("DELETE /models/<path:name>")
def delete_model(name: str) -> None:
    """Delete a model that no persona uses"""
    current_host().services.models.remove(name)
    audit("model.delete", name)


@resource.operation("POST /models/<path:name>/default")
def make_default_model(name: str) -> StoredModel:
    """Make a model the default"""
    models = current_host().services.models
    models.set_default(name)
    audit("model.default", name)
    return models.get(name)


@resource.operation("POST /models/<path:name>/test")
def check_model(name: str) -> ConnectionTest:
    """Test a model with a tool call and a second turn"""
    models = current_host().services.models
    return models.test(models.get(name))
