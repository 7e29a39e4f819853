import functools

import pytest

from harness.lake import Folder, Shop, sqlite
from harness.mariadb import MariaDB
from harness.postgres import PASSWORD, url
from harness.vault import Vault


@pytest.fixture(scope="session")
def mariadb():
    server = MariaDB()
    yield server
    server.destroy()


@pytest.fixture
def shop(request, site, postgres):
    """On Postgres, unless the test is parametrised with another source."""
    kind = getattr(request, "param", "postgres")
    name = postgres.new_database()
    file = site.folder / "shop.db"
    if kind == "mysql":
        server = request.getfixturevalue("mariadb")
        shop = Shop(site, kind, server.new_database(name), server.sql)
    elif kind == "sqlite":
        shop = Shop(site, kind, file, functools.partial(sqlite, file))
    elif kind == "odbc-sqlite":
        shop = Shop(site, "odbc", f"Driver=SQLite3;Database={file}", functools.partial(sqlite, file))
    else:
        server = f"Driver={{PostgreSQL Unicode}};Server=127.0.0.1;Port={postgres.port}"
        odbc = f"{server};Database={name};UID=freshet;PWD={PASSWORD}"
        shop = Shop(
            site,
            kind,
            odbc if kind == "odbc" else url(postgres.port, name),
            functools.partial(postgres.sql, name),
        )
    shop.database = name
    yield shop
    shop.close()


@pytest.fixture
def folder(site):
    folder = Folder(site)
    yield folder
    folder.close()


@pytest.fixture
def vault(shop):
    return Vault(shop)
