import pytest

from tests.support.postgres import PASSWORD, Postgres, postgres_programs


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres_programs():
        pytest.skip("PostgreSQL is not installed. Install Debian's or conda-forge's postgresql.")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    monkeypatch.setenv("CACHELINT_POSTGRES_PASSWORD", PASSWORD)
    return postgres_server
