import pytest

from harness.api import Api
from harness.browser import chromium, open_page
from harness.lake import sqlite
from harness.site import daily_at, parse
from harness.waiting import until

# Whatever shows it must show it as text.
HOSTILE = "=1+1 <img src=x onerror=alert(1)> \"'|"


@pytest.fixture
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    return open_page(browser)


@pytest.fixture
def estate(site):
    """A daemon with a lake, a vault, a load that fails and one that is disabled."""
    sqlite(site.config / "shop.db", "create table t as select 1 as id, 'private value' as email")
    entity = {"name": "t", "description": HOSTILE, "columns": {"email": {"tags": ["pii"]}}}
    vault = {"hubs": {"a": {"key": "id"}}, "satellites": {"a": {"parent": "a", "from": "A_Shop.t"}}}
    broken = {"command": ["sh", "-c", 'echo "$0"; exit 3', HOSTILE], "owner": HOSTILE, "tags": ["daily"]}
    site.configure(
        {
            "A_Shop": {
                "connection": {"type": "sqlite", "path": "shop.db"},
                "entities": [entity],
                "owner": "shop",
            },
            "A_Vault": {"vault": vault},
            "B_Broken": broken | {"runbook": "https://wiki.example.org/broken"},
            "B_Off": "true",
        },
        loads={
            "A_Shop": {"pools": ["lake"], "schedule": daily_at(parse("2027-01-01T00:00:00Z"))},
            "A_Vault": {"after": ["A_Shop"], "schedule": None},
            "B_Off": {"enabled": False, "disable_reason": HOSTILE},
        },
        pools={"lake": 1},
        retries=1,
    )
    site.ok("migrate")
    site.ok("reload", "--reason", "the cutover")
    site.api = Api(site.start_daemon())
    site.ok("trigger", "B_Broken")
    site.ok("run", "A_Shop")
    site.await_runs("failed", "failed", load="B_Broken")
    site.await_runs("succeeded", load="A_Vault")
    until(lambda: site.api.get("/loads/A_Vault")["freshness"] == "fresh", "the monitor to see it")
    site.hostile = HOSTILE
    return site
