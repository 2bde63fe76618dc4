import pytest

from tests.support.npm_registry import npm_registry


@pytest.fixture
def registry(tmp_path, monkeypatch):
    with npm_registry(tmp_path / "npm", monkeypatch) as registry:
        yield registry
