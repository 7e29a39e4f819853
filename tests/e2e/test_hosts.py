"""Emptying a host, and reading another's logs."""

import json
import shutil
import socket

from harness.api import Api
from harness.site import WAIT_FOR_GO
from harness.waiting import until


def test_a_drained_host_finishes_its_runs_and_starts_none_until_it_is_put_back(site, sql):
    site.configure({"A_Long": WAIT_FOR_GO, "A_Next": "true"})
    daemon = site.start_daemon()
    site.ok("trigger", "A_Long")
    site.await_lines("started")
    draining = site.spawn("drain", "--reason", "a new kernel")
    assert (
        draining.stdout.readline() == f"{socket.gethostname()} starts no more loads, and no other host does\n"
    )
    assert draining.stdout.readline() == "waiting for A_Long run 1\n"
    site.ok("trigger", "A_Next")
    site.release()
    assert draining.wait(30) == 0

    daemon.stop()
    daemon = site.start_daemon()
    until(lambda: "every host with a daemon is drained" in site.status("A_Next")["reason"], "its heartbeat")
    daemon.await_metric("freshet_hosts_drained", 1)
    assert (site.statuses(), daemon.metric("freshet_master_dispatching")) == (["succeeded"], 0)
    # Even a daemon that has not heard of it is refused.
    assert sql(f"""select run_id from freshet.loads, freshet.claim(name, changed, 'infinity', 'trigger',
                   null, 1, null, now(), null, '{{}}', '{{}}', 9, '1 minute', '', '',
                   '{socket.gethostname()}', '/', 1)
                   where name = 'A_Next'""") == [(None,)]

    assert "takes loads again" in site.ok("drain", "--end")
    site.await_runs("succeeded", "succeeded")
    assert [
        (event["action"], event["reason"])
        for event in json.loads(site.ok("history", "--json"))
        if "drain" in event["action"]
    ] == [
        ("drain --end", None),
        ("drain", "a new kernel"),
    ]
    assert "no daemon has run on 'elsewhere'" in site.refused(2, "drain", "elsewhere")


def test_the_last_lines_of_a_failure_are_readable_from_any_host(site, sql):
    site.environment["SECRET"] = "s3cret-s3cret"
    failing = {
        "command": 'seq 1 5000; echo "refused $PASSWORD"; exit 3',
        "env": {"PASSWORD": "${env:SECRET}"},
    }
    site.configure({"A_Bad": failing, "A_Good": "echo fine"})
    api = Api(site.start_daemon())
    site.refused(1, "run", "A_Bad")
    site.ok("run", "A_Good")
    whole = site.ok("logs", "A_Bad")
    shutil.rmtree(site.state / "logs")
    sql("update freshet.runs set host = 'etl-2'")

    result = site.call("logs", "A_Bad")
    assert (result.returncode, "its whole log is on etl-2" in result.stderr) == (0, True)
    assert whole.endswith("\n" + result.stdout)
    assert ("5000\nrefused " in result.stdout, "s3cret" in result.stdout) == (True, False)
    assert api.get("/runs/1/log")["text"] == result.stdout
    assert "the log of run 2 is on etl-2" in site.refused(1, "logs", "A_Good")
