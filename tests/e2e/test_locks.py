"""A load never runs twice at once, whatever is killed, frozen or cut off."""

import os
import signal

import pytest

from harness.leases import LONG_LEASE, expire_leases
from harness.postgres import url
from harness.site import WAIT_FOR_GO, minutes, parse
from harness.waiting import is_alive, until

# Its first try leaves a child, and a grandchild that has shed its session, parent, environment and output.
# Its retry writes down which of them it finds alive.
STUBBORN = """
if [ $FRESHET_ATTEMPT = 1 ]; then
  echo $$ >> pids
  sleep 600 & echo $! >> pids
  (env -i setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 600' >/dev/null 2>&1 &)
  wait
fi
for pid in $(cat pids); do
  if grep -qs '^State:.[^ZX]' /proc/$pid/status; then echo $pid >> survivors; fi
done
"""


def start_stubborn(site, daemon_environment=None, **settings):
    site.configure({"A_B": STUBBORN}, **settings)
    daemon = site.start_daemon(environment=daemon_environment)
    site.ok("trigger", "A_B")
    pids = site.await_lines("pids", 3)
    assert all(map(is_alive, pids))
    return daemon, pids


def assert_retried_alone(site, first_status):
    first, retry = site.await_runs(first_status, "succeeded")
    assert site.lines("survivors") == []
    assert (retry["slot"], retry["attempt"]) == (first["slot"], 2)
    return first


def test_a_claim_whose_daemon_died_before_the_spawn_expires_and_is_retried(site, proxy, sql):
    site.schedule_soon({"A_B": "echo $FRESHET_ATTEMPT >> tries"}, lease=LONG_LEASE)
    proxy.freeze_at("freshet.claim", deliver=True)
    daemon = site.start_daemon(environment=proxy.environment, ready=False)
    site.await_runs("running")
    daemon.kill()
    expire_leases(sql)

    daemon = site.start_daemon()
    lost, _ = site.await_runs("lost", "succeeded")
    assert "its lease expired" in lost["reason"]
    assert site.lines("tries") == ["2"]
    daemon.await_metric("freshet_zombie_locks_total", 1)


@pytest.mark.parametrize("daemon_is", ["its parent", "restarted", "down"])
def test_a_killed_supervisors_whole_tree_is_gone_before_the_retry(site, daemon_is):
    daemon, _ = start_stubborn(site, lease=3600)
    if daemon_is != "its parent":
        daemon.kill()
    if daemon_is == "restarted":
        site.start_daemon()
    os.kill(*site.supervisors(), signal.SIGKILL)
    if daemon_is == "down":
        site.start_daemon()
    assert "its supervisor died" in assert_retried_alone(site, "lost")["reason"]


def test_a_frozen_run_is_killed_when_its_lease_expires(site, sql):
    _, pids = start_stubborn(site, lease=LONG_LEASE)
    (supervisor,) = site.supervisors()
    for pid in [supervisor, *pids]:
        os.kill(int(pid), signal.SIGSTOP)
    expire_leases(sql)
    assert_retried_alone(site, "lost")
    assert not is_alive(supervisor)


def test_a_daemon_that_is_cut_off_kills_the_command_of_a_frozen_supervisor(site, proxy):
    _, pids = start_stubborn(site, proxy.environment, lease=8)
    os.kill(*site.supervisors(), signal.SIGSTOP)
    proxy.cut()
    until(lambda: not any(map(is_alive, pids)), "the worker to die")
    proxy.restore()
    assert "its lease expired" in assert_retried_alone(site, "lost")["reason"]


def test_a_supervisor_that_is_told_to_stop_as_at_shutdown_is_retried(site):
    start_stubborn(site, defaults={"kill_after_seconds": 0.2})
    os.kill(*site.supervisors(), signal.SIGTERM)
    assert "SIGTERM" in assert_retried_alone(site, "lost")["reason"]


def test_a_supervisor_that_is_cut_off_kills_its_command_before_its_lease_ends(site, proxy, sql):
    daemon, pids = start_stubborn(site, proxy.environment, lease=8)
    daemon.kill()  # So that only the supervisor can be the killer.
    proxy.freeze()
    until(lambda: not any(map(is_alive, pids)), "the worker to die")
    ((expires_at,),) = sql("select extract(epoch from expires_at) from freshet.locks")
    ticket = until(
        lambda: [text for path in site.state.glob("running/*") if "outcome" in (text := path.read_text())],
        "the outcome",
    )
    assert parse(ticket[0].partition("outcome ")[2].split()[0]).timestamp() < expires_at

    site.start_daemon()
    assert "could not be renewed" in assert_retried_alone(site, "lost")["reason"]


def finish_out_of_reach(site, proxy, other_host, **settings):
    """Has a run succeed where it cannot say so, and be given up as lost by a daemon that cannot see it."""
    site.configure({"A_B": WAIT_FOR_GO + "; test $FRESHET_ATTEMPT = 1"}, lease=6, **settings)
    daemon = site.start_daemon(environment=proxy.environment)
    site.ok("trigger", "A_B")
    site.await_lines("started")
    daemon.kill()
    proxy.cut()
    site.release()
    other_host.release()
    until(lambda: any("outcome" in path.read_text() for path in site.state.glob("running/*")), "the outcome")
    # From another host, the state folder is not there.
    hidden = site.state.rename(site.folder / "out-of-sight")
    other_host.start_daemon("--config", site.config)
    return lambda: hidden.rename(site.state)


def test_a_late_result_changes_nothing_once_another_run_has_had_the_lock(
    site, proxy, new_site, postgres, database
):
    reconnect = finish_out_of_reach(site, proxy, new_site(url(postgres.port, database)), retries=1)
    before = site.await_runs("lost", "failed")
    reconnect()
    site.start_daemon()
    until(lambda: not list(site.state.glob("running/*")), "the late result to be handed in")
    assert site.runs() == before
    assert site.status("A_B")["last_success"] is None


def test_a_late_result_counts_if_no_other_run_has_started(site, proxy, new_site, postgres, database):
    reconnect = finish_out_of_reach(site, proxy, new_site(url(postgres.port, database)), backoff=3600)
    site.await_runs("lost")
    assert "retry 1 of 2" in site.status("A_B")["reason"]
    reconnect()
    site.start_daemon()
    site.await_runs("succeeded")
    assert "retry" not in site.status("A_B")["reason"]


def test_a_result_from_an_outage_arrives_later_and_nothing_runs_again(site, proxy):
    site.configure({"A_B": WAIT_FOR_GO}, lease=12)
    daemon = site.start_daemon(environment=proxy.environment)
    site.ok("trigger", "A_B")
    (worker,) = site.await_lines("started")
    proxy.cut()
    daemon.await_metric("freshet_database_up", 0)
    site.release()
    until(lambda: not is_alive(worker), "the worker to end")
    assert site.statuses() == ["running"]

    proxy.restore()
    site.await_runs("succeeded")
    daemon.await_log("the database is back")
    assert site.lines("started") == [worker]


def test_a_run_outlives_its_lease_many_times_over_and_holds_no_connection_between(site, sql):
    site.configure({"A_B": WAIT_FOR_GO}, lease=6)
    daemon = site.start_daemon()
    site.ok("trigger", "A_B")
    site.await_lines("started")
    daemon.stop()
    renewed = "select from freshet.locks, freshet.runs where expires_at > started_at + 3 * lease"
    until(lambda: sql(renewed), "two leases to pass")
    others = (
        "select from pg_stat_activity where datname = current_database() and application_name = 'freshet'"
    )
    until(lambda: not sql(others), "a moment with no connection")
    site.release()
    site.await_runs("succeeded")


@pytest.mark.parametrize("frozen", ["before the slot", "with the claim in it"])
def test_a_proxy_that_stops_forwarding_hangs_nothing(site, proxy, frozen):
    site.configure({})
    daemon = site.start_daemon(environment=proxy.environment)
    if frozen == "before the slot":
        proxy.freeze()
    else:
        proxy.freeze_at("freshet.claim", deliver=False)
    site.schedule_soon({"A_B": "echo ran >> ran"})
    daemon.await_log("the database did not answer within")
    daemon.await_metric("freshet_database_up", 0)
    assert daemon.get("/healthz")[0] == 200
    assert daemon.get("/readyz")[0] == 503

    proxy.restore()
    site.await_runs("succeeded")
    assert site.lines("ran") == ["ran"]


def test_a_timeout_kills_the_whole_tree_and_only_then_frees_the_lock(site):
    start_stubborn(site, defaults={"timeout_minutes": minutes(3), "kill_after_seconds": 1})
    assert "timeout of 3s" in assert_retried_alone(site, "timed_out")["reason"]


def test_a_loud_run_finishes_and_is_recorded_once_while_the_daemon_restarts(site):
    flood = "yes out | head -c 5000000 || true; yes err | head -c 5000000 >&2 || true"
    site.configure({"A_B": f"echo first; {flood}; {WAIT_FOR_GO}; {flood}; echo last"})
    daemon = site.start_daemon()
    site.ok("trigger", "A_B")
    site.await_lines("started")
    daemon.stop()
    site.release()
    site.start_daemon()

    site.await_runs("succeeded")
    log = site.ok("logs", "A_B")
    assert log.startswith("first\nout\n")
    assert log.endswith("err\nlast\n")
    assert 15 * 2**20 < len(log) <= 16 * 2**20


def test_what_a_finished_command_leaves_behind_is_stopped_and_the_run_has_not_succeeded(site):
    site.configure({"A_B": "sleep 600 & echo $! > pids"})
    assert "left processes running" in site.refused(1, "run", "A_B")
    assert site.status("A_B")["last_success"] is None
    assert not is_alive(*site.lines("pids"))
