import psycopg
import pytest

from tests.support.backups import opened
from toolhost.errors import UnavailableError

pytestmark = pytest.mark.slow


def test_a_pgvector_that_is_too_old_is_named_before_any_table_is_made(target):
    settings = target("postgresql")
    with psycopg.connect(settings.database_url.get_secret_value(), autocommit=True) as admin:
        admin.execute("CREATE EXTENSION vector")
        admin.execute("UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'")
        with pytest.raises(UnavailableError, match=r"pgvector 0\.8 or later, and this database has 0\.7\.4"):
            opened(settings)
        assert admin.execute("SELECT to_regclass('tools')").fetchone() == (None,)


def test_a_role_that_lacks_a_privilege_is_told_which(target, monkeypatch):
    settings = target("postgresql")
    with monkeypatch.context() as environment:
        environment.setenv("PGOPTIONS", "-c role=pg_read_all_data")
        with pytest.raises(UnavailableError, match="permission denied"):
            opened(settings)
