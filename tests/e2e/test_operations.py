"""What an operator does by hand: run, trigger, cancel, unlock, pause, logs."""

import os
import signal

import pytest

from harness.site import WAIT_FOR_GO
from harness.waiting import is_alive, until

DISABLED = {"enabled": False, "disable_reason": "Waiting for the cutover"}


@pytest.fixture
def running(site):
    """A_B is running under a daemon. Returns its worker's pid."""
    site.configure({"A_B": WAIT_FOR_GO}, lease=3600)
    site.start_daemon()
    site.ok("trigger", "A_B")
    return site.await_lines("started")[0]


def test_run_needs_no_daemon_tries_once_and_publishes_nothing(site, sql):
    site.configure({"A_Good": "echo out; echo err >&2", "A_Bad": "exit 3"})
    assert site.ok("run", "A_Good") == "out\nerr\n"
    assert "failed: exit code 3" in site.refused(1, "run", "A_Bad")

    good, _ = site.await_runs("succeeded", "failed")
    assert good["slot"] == good["started_at"] == site.status("A_Good")["last_success"]
    assert sql("select from freshet.queue") == sql("select from freshet.configs") == []


def test_run_uses_its_own_folder_for_that_run_alone(site, new_site):
    site.configure({"A_B": "echo active"})
    site.start_daemon()
    draft = new_site()
    draft.configure({"A_B": "echo draft"})
    draft.write("A_Unscheduled.yml", "command: echo trying it out")
    assert site.ok("run", "A_B", "--config", draft.config, "--allow-drift") == "draft\n"
    assert site.ok("run", "A_Unscheduled", "--config", draft.config) == "trying it out\n"
    assert site.ok("run", "A_B", environment={"FRESHET_CONFIG": ""}) == "active\n"


def test_a_disabled_load_runs_only_by_force(site):
    site.configure({"A_B": "true"}, loads={"A_B": DISABLED})
    site.start_daemon()
    assert "Waiting for the cutover" in site.refused(1, "run", "A_B")
    assert "Waiting for the cutover" in site.refused(1, "trigger", "A_B")
    site.ok("run", "A_B", "--force")
    assert site.statuses() == ["succeeded"]


def test_run_respects_the_lock_and_a_trigger_waits_for_it(site, running):
    assert "A_B is locked: run 1 is running" in site.refused(1, "run", "A_B")
    site.ok("trigger", "A_B")
    assert site.status("A_B")["running"]
    assert site.lines("started") == [running]
    site.release()
    site.await_runs("succeeded", "succeeded")


def test_ctrl_c_cancels_a_foreground_run(site):
    site.configure({"A_B": WAIT_FOR_GO})
    process = site.spawn("run", "A_B")
    (worker,) = site.await_lines("started")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 1
    assert site.statuses() == ["cancelled"]
    assert not is_alive(worker)


def test_run_clears_up_after_a_killed_supervisor(site):
    site.configure({"A_B": "sleep 600 & echo $! > pids; wait"}, lease=3600)
    process = site.spawn("run", "A_B")
    (child,) = site.await_lines("pids")
    os.kill(*until(site.supervisors, "its pid"), signal.SIGKILL)
    assert process.wait(30) == 1
    assert site.statuses() == ["lost"]
    assert not is_alive(child)


def test_cancel_stops_a_run_for_good_and_says_who_did(site, running, sql):
    reason = 'it\'s "wrong"; DROP TABLE freshet.runs; -- año'
    site.ok("trigger", "A_B")
    assert "dropped 1 queued run" in site.ok(
        "cancel", "A_B", "--reason", reason, environment={"SUDO_USER": "oncall"}
    )
    (run,) = site.await_runs("cancelled")
    assert run["reason"].startswith("by oncall@")
    assert run["reason"].endswith(reason)
    assert not is_alive(running)
    assert "has nothing queued" in site.refused(1, "cancel", "A_B")
    assert sql("select action, reason from freshet.actions order by id") == [
        ("trigger", ""),
        ("trigger", ""),
        ("cancel", reason),
    ]


def test_a_cancel_from_another_host_arrives_with_the_next_renewal(site):
    site.configure({"A_B": WAIT_FOR_GO}, lease=12)
    process = site.spawn("run", "A_B")
    site.await_lines("started")
    hidden = site.state.rename(site.folder / "out-of-sight")
    site.ok("cancel", "A_B")
    site.await_runs("cancelled")
    assert process.wait(30) == 1
    hidden.rename(site.state)


def test_unlock_returns_once_the_run_is_dead(site, running):
    assert "A_B is unlocked" in site.ok("unlock", "A_B")
    assert not is_alive(running)
    assert site.statuses() == ["cancelled"]
    assert "is not locked" in site.ok("unlock", "A_B")


def test_unlock_by_force_does_not_wait_for_a_frozen_supervisor(site, running):
    os.kill(*site.supervisors(), signal.SIGSTOP)
    site.ok("unlock", "A_B", "--force")
    assert not is_alive(running)
    assert site.statuses() == ["cancelled"]


def test_a_paused_load_waits_until_it_is_resumed(site):
    site.configure({"A_B": "true", "A_Other": "true"})
    daemon = site.start_daemon()
    assert "needs a --reason" in site.refused(2, "pause", "A_B")
    assert "in the past" in site.refused(2, "pause", "A_B", "--reason", "x", "--until", "2020-01-01")
    site.ok("pause", "A_B", "--reason", "ERP upgrade")
    site.ok("trigger", "A_B")
    site.ok("trigger", "A_Other")
    site.await_runs("succeeded", load="A_Other")

    assert site.runs("A_B") == []
    assert site.await_freshness("A_B", "paused")["reason"].endswith(": ERP upgrade")
    daemon.await_metric("freshet_load_paused", 1, "A_B")
    site.ok("resume", "A_B")
    site.await_runs("succeeded", load="A_B")


def test_logs_follows_a_run_to_its_end_and_finds_older_ones(site):
    site.configure({"A_B": f"echo run $FRESHET_RUN_ID; {WAIT_FOR_GO}; echo end"})
    site.start_daemon()
    assert "has not run yet" in site.refused(1, "logs", "A_B")
    site.ok("trigger", "A_B")
    site.await_runs("running")
    follower = site.spawn("logs", "A_B", "-f")
    assert follower.stdout.readline() == "run 1\n"
    site.release()
    assert follower.communicate(timeout=30)[0] == "end\n"

    site.ok("run", "A_B")
    assert site.ok("logs", "A_B") == "run 2\nend\n"
    assert site.ok("logs", "A_B", "--run", "1") == "run 1\nend\n"


@pytest.mark.parametrize(
    "command",
    ["run", "trigger", "cancel", "unlock", "resume", "runs", "logs", "explain", "history", "backfill"],
)
def test_a_misspelt_load_gets_the_nearest_name(site, command):
    site.configure({"Sales_Orders": "true"})
    site.ok("migrate")
    site.ok("reload")
    assert "did you mean Sales_Orders?" in site.refused(2, command, "sales_order")
