import pytest
from pydantic import ValidationError

from tests.support.personas import store_persona
from toolhost.errors import ConflictError, ModelError, NotFoundError
from toolhost.models.spec import ModelSpec


def spec(name, **fields):
    return ModelSpec(name=name, provider="openai", **{"model_id": "m", **fields})


def test_there_is_always_one_default(services):
    models = services.models
    assert [models.add(spec(name)).is_default for name in "abc"] == [True, False, False]
    models.set_default("c")
    assert [(model.name, model.is_default) for model in models.list()] == [
        ("c", True),
        ("a", False),
        ("b", False),
    ]
    models.remove("c")
    assert models.get().name == "a"


def test_no_model_is_an_error_that_says_how_to_add_one(services):
    with pytest.raises(ModelError, match="toolhost model add"):
        services.models.get()


def test_a_name_is_taken_unless_the_model_is_replaced(services):
    services.models.add(spec("a"))
    with pytest.raises(ConflictError):
        services.models.add(spec("a"))
    assert services.models.add(spec("a", model_id="new"), replace=True).model_id == "new"


def test_a_key_given_in_place_of_a_secrets_name_is_not_repeated(services):
    with pytest.raises(NotFoundError) as refusal:
        services.models.add(spec("a", secret="sk-live-123456"))
    assert "sk-live" not in str(refusal.value)


def test_a_secret_in_use_stays(services):
    services.vault.set("key", "sk-123456")
    services.models.add(spec("a", secret="key"))
    with pytest.raises(ConflictError, match="model a"):
        services.vault.delete("key")


def test_a_model_in_use_stays(host):
    host.services.models.add(spec("a"))
    store_persona(host, model="a")
    with pytest.raises(ConflictError, match="Helper"):
        host.services.models.remove("a")


def test_a_base_url_is_checked():
    with pytest.raises(ValidationError, match="base_url"):
        spec("a", base_url="localhost:11434")


def test_a_stored_base_url_that_would_be_refused_today_is_still_listed(services):
    services.models.add(spec("a").model_copy(update={"base_url": "http://x/v1#top"}))
    assert [model.base_url for model in services.models.list()] == ["http://x/v1#top"]
