"""`freshet doctor`: each fault, with its remedy."""

import json
import shutil

import pytest

from harness.lake import sqlite
from harness.postgres import PASSWORD


def faults(site, code=1, **options):
    """By check. Every one must have a remedy."""
    result = site.call("doctor", "--json", **options)
    assert result.returncode == code, result
    found = [finding for finding in json.loads(result.stdout) if finding["status"] == "failed"]
    assert all(finding["remedy"] for finding in found)
    return {finding["check"]: finding["detail"] for finding in found}


def test_a_healthy_host(site):
    site.configure({"A_B": "true"})
    site.start_daemon()
    passed = {line[9:22].strip() for line in site.ok("doctor").splitlines() if line.startswith("ok")}
    assert {"database", "schema", "clock", "daemon", "permissions", "config", "secrets"} <= passed


def test_the_database_and_its_schema(site, private_site, sql):
    site.configure({})
    assert "no freshet schema" in faults(site)["schema"]
    wrong = site.environment["FRESHET_DATABASE"].replace(PASSWORD, "hunter2")
    assert (
        "password authentication failed" in faults(site, environment={"FRESHET_DATABASE": wrong})["database"]
    )
    assert "database" in faults(private_site)
    assert not private_site.state.exists()


def test_the_clock_the_time_zones_and_the_state_folder(site, clock):
    site.configure({})
    site.ok("migrate")
    clock.shift(300)
    assert "5m ahead of the database's" in faults(site, environment=clock.environment)["clock"]
    assert "no time zone data" in faults(site, environment={"TZDIR": str(site.folder)})["time zones"]
    site.state.touch()
    assert "cannot write" in faults(site)["permissions"]


def test_secrets_and_programs_that_are_missing(site):
    secret = {"command": "true", "env": {"KEY": "${env:API_KEY}"}}
    site.configure({"A_Secret": secret, "A_Program": ["./extract.sh"]})
    site.ok("migrate")
    site.write("extract.sh", "#!/bin/sh")
    found = faults(site)
    assert "A_Secret: ${env:API_KEY} is not set" in found["secrets"]
    assert "extract.sh is not executable" in found["loads"]
    (site.config / "extract.sh").chmod(0o755)
    assert faults(site, 0, environment={"API_KEY": "hunter2"}) == {}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("FRESHET_LISTEN=9477", "write host:port"),
        ("FRESHET_TOKEN_FILE=nowhere", "cannot open nowhere"),
        ("FRESHET_PASSWORD_FILE=nowhere", "cannot open nowhere"),
        ("export FRESHET_LISTEN=127.0.0.1:1", "starts with export"),
        ("F\0R\0", "save it as UTF-8"),
        (None, "cannot open environment"),
    ],
)
def test_settings_that_would_stop_the_daemon(site, text, says):
    if text:
        (site.folder / "environment").write_text(text)
    assert says in faults(site, environment={"FRESHET_ENVIRONMENT_FILE": "environment"})["settings"]


def test_the_disk_of_a_lake_outside_the_state_folder_is_checked_and_is_a_metric(site):
    sqlite(site.config / "shop.db", "create table t as select 1 as id")
    site.configure(
        {"A_Shop": {"connection": {"type": "sqlite", "path": "shop.db"}, "entities": [{"name": "t"}]}}
    )
    site.environment["FRESHET_LAKE"] = str(lake := site.folder / "elsewhere")
    site.ok("run", "A_Shop")
    site.start_daemon().await_metric("freshet_lake_disk_size_bytes", shutil.disk_usage(lake).total)
    assert f"MiB free for {lake}" in site.ok("doctor")
