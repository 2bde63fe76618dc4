"""Language models."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Audit, Fields, audited, require_admin
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.host import Toolhost
from toolhost.models.check import ConnectionTest
from toolhost.models.spec import ModelSpec, StoredModel
from toolhost.models.usage.meter import Meter


def version(model: StoredModel) -> str:
    return digest(_fields(model))


def create(host: Toolhost, caller: Caller, spec: ModelSpec, *, replace: bool = False) -> StoredModel:
    """With `replace`, it takes the place of any model of that name."""
    models = host.services.models
    with audited(host, caller) as audit:
        if replace and models.find(spec.name):
            return save(host, caller, spec)
        model = models.add(spec)
        audit.change("model.create", model.name, {}, _fields(model))
        return model


def save(host: Toolhost, caller: Caller, spec: ModelSpec, *, base_version: str | None = None) -> StoredModel:
    models = host.services.models
    with audited(host, caller) as audit:
        before = _as_seen(host, audit, spec.name, base_version)
        after = models.add(spec, replace=True)
        audit.change("model.save", after.name, _fields(before), _fields(after))
        return after


def make_default(host: Toolhost, caller: Caller, name: str) -> StoredModel:
    models = host.services.models
    with audited(host, caller) as audit:
        before = models.find()
        models.set_default(name)
        audit.change("model.default", name, {"default": before and before.name}, {"default": name})
        return models.get(name)


def delete(host: Toolhost, caller: Caller, name: str, *, base_version: str | None = None) -> None:
    models = host.services.models
    with audited(host, caller) as audit:
        model = _as_seen(host, audit, name, base_version)
        models.remove(name)
        audit.change("model.delete", name, _fields(model), {})
        if model.is_default and (successor := models.find()):
            audit.change("model.default", successor.name, {"default": name}, {"default": successor.name})


def test(host: Toolhost, caller: Caller, model: ModelSpec) -> ConnectionTest:
    """Logged either way, since a model that is not stored can send a secret to any address."""
    require_admin(caller)
    result = host.services.models.test(model, Meter(caller))
    secret = f"the secret {model.secret}" if _is_stored(host, model.secret) else "no secret"
    tried = f"At {model.url}, with {secret}."
    with audited(host, caller) as audit:
        if result.ok:
            audit.event("model.test", model.name, tried)
        else:
            audit.event("model.test_failed", model.name, f"{tried} {result.message}")
    return result


def _is_stored(host: Toolhost, secret: str | None) -> bool:
    """Someone may have given the key itself in place of a secret's name."""
    return secret is not None and host.services.vault.find(secret) is not None


def _as_seen(host: Toolhost, audit: Audit, name: str, base_version: str | None) -> StoredModel:
    model = host.services.models.get(name)
    refuse_outdated(audit, "model", name, version(model), base_version)
    return model


def _fields(model: StoredModel) -> Fields:
    return model.model_dump(mode="json", include=set(ModelSpec.model_fields))
