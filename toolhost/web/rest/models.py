"""Language models."""

from toolhost.admin import models
from toolhost.db.paging import Page
from toolhost.errors import InvalidError
from toolhost.models.check import ConnectionTest
from toolhost.models.spec import ModelSpec, StoredModel
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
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
    return models.create(current_host(), current_caller(), body)


@resource.operation("GET /models/<path:name>")
def get_model(name: str) -> StoredModel:
    """Read a model"""
    return tagged(current_host().services.models.get(name), models.version)


@resource.operation("PUT /models/<path:name>", headers=IF_MATCH)
def update_model(name: str, body: ModelSpec) -> StoredModel:
    """Change a model"""
    if current_host().services.models.get(name).name != body.name:
        raise InvalidError("A model cannot be renamed. Add it under the new name, then delete this one.")
    return tagged(
        models.save(current_host(), current_caller(), body, base_version=base_version()), models.version
    )


@resource.operation("DELETE /models/<path:name>", headers=IF_MATCH)
def delete_model(name: str) -> None:
    """Delete a model that no persona uses"""
    models.delete(current_host(), current_caller(), name, base_version=base_version())


@resource.operation("POST /models/<path:name>/default")
def make_default_model(name: str) -> StoredModel:
    """Make a model the default"""
    return models.make_default(current_host(), current_caller(), name)


@resource.operation("POST /models/<path:name>/test")
def check_model(name: str) -> ConnectionTest:
    """Test a model with a tool call and a second turn"""
    host = current_host()
    return models.test(host, current_caller(), host.services.models.get(name))
