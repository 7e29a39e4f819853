import shutil

import pytest

from harness.clock import FakeClock
from harness.postgres import Postgres, url
from harness.proxy import Proxy
from harness.site import Site
from harness.standards import Receiver


@pytest.fixture(scope="session")
def postgres():
    """In memory where there is room, because writing and deleting hundreds of databases takes minutes."""
    inside = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 12 << 30 else None
    settings = ["--fsync=off", "--wal_level=logical", "--max_replication_slots=100", "--max_wal_size=256MB"]
    server = Postgres(*settings, "--autovacuum=off", inside=inside)
    server.make_signing_in_quick()
    yield server
    server.destroy()


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def sql(postgres, database):
    return lambda statement: postgres.sql(database, statement)


@pytest.fixture
def clock():
    fake = FakeClock()
    yield fake
    fake.close()


@pytest.fixture
def new_site(tmp_path, clock):
    """Asks for the clock so that the clock outlives every process that may be reading it."""
    sites = []

    def make(database=None, folder=None, **options):
        sites.append(Site(folder or tmp_path / f"site-{len(sites)}", database, **options))
        return sites[-1]

    yield make
    for site in sites:
        for daemon in site.daemons:
            print(f"--- {daemon.log_path}\n{daemon.log()}")
        site.close()


@pytest.fixture
def site(new_site, postgres, database):
    return new_site(url(postgres.port, database))


@pytest.fixture
def private_site(new_site):
    return new_site()


@pytest.fixture
def proxy(postgres, database):
    """Start a daemon with `proxy.environment`, and it and its supervisors reach Postgres only this way."""
    proxy = Proxy(postgres.port)
    proxy.environment = {"FRESHET_DATABASE": url(proxy.port, database)}
    yield proxy
    proxy.close()


@pytest.fixture
def receiver(site):
    """The site's commands and daemons send their OpenLineage events to it."""
    receiver = Receiver()
    site.environment["FRESHET_OPENLINEAGE_URL"] = receiver.url
    yield receiver
    receiver.close()
