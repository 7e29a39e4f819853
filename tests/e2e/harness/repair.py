"""`freshet lake restore` and `freshet lake erase`."""

import subprocess


def newest_snapshot(shop):
    return shop.query("select max(snapshot_id) from lake.snapshots()")[0][0]


def restore(site, table, to, code=0):
    return site.refused(code, "lake", "restore", table, "--to", to, "--reason", "a bad extract")


def erase(site, table, values, *options, column="email", code=0):
    command = [site.binary, "lake", "erase", table, "--column", column, "--reason", "request 17", *options]
    result = subprocess.run(
        command, input=values, env=site.environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == code, result
    return result.stdout + result.stderr
