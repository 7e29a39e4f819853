"""A remote job outlives its supervisor, and no second one starts while the first may be alive."""

import os
import signal
import threading

import pytest

from harness.job_service import answer, hang_up, never_end
from harness.leases import LONG_LEASE, expire_leases
from harness.processes import signal_all
from harness.waiting import until


def await_handle(sql):
    until(lambda: sql("select from freshet.remote_jobs where handle <> ''"), "the handle to be stored")


def complete(site, service):
    service.await_polls()
    service.jobs[-1]["status"] = "Completed"
    (run,) = site.await_runs("succeeded")
    assert len(service.requests["start"]) == 1
    return run


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_a_job_is_followed_again_when_its_supervisor_is_lost(site, service, calls, sql, blow):
    calls(lease=LONG_LEASE, retries=0)
    site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    for _ in range(2):
        (supervisor,) = until(site.supervisors, "a supervisor")
        os.kill(supervisor, blow)
        if blow == signal.SIGSTOP:
            expire_leases(sql)
        until(lambda old=supervisor: site.supervisors() not in ([], [old]), "another supervisor")
        service.await_polls()
    complete(site, service)
    log = site.ok("logs", "A_Job")
    assert (log.count("POST"), log.count("takes it over")) == (1, 2)


def test_another_host_follows_the_job_by_the_load_file_that_started_it(site, new_site, service, calls, sql):
    calls(lease=LONG_LEASE)
    daemon = site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    daemon.kill()
    signal_all(site.supervisors(), signal.SIGKILL)
    for ticket in site.state.glob("running/*"):
        ticket.unlink()
    sql("update freshet.locks set host = 'etl-2'; update freshet.runs set host = 'etl-2'")
    expire_leases(sql)

    other = new_site(site.environment["FRESHET_DATABASE"])
    other.configure({"A_Job": "echo no longer remote"})
    other.start_daemon()
    assert complete(other, service)["host"] != "etl-2"


def test_a_job_that_ends_while_the_database_is_away_is_recorded(site, service, calls, proxy, sql):
    calls(lease=6)
    site.start_daemon(environment=proxy.environment)
    site.ok("trigger", "A_Job")
    await_handle(sql)
    proxy.cut()
    until(lambda: sql("select from freshet.locks where expires_at < now()"), "the lease to end")
    service.await_polls()
    service.jobs[0]["status"] = "Completed"
    until(lambda: "waiting for the database" in site.ok("logs", "A_Job"), "the supervisor to see it")
    proxy.restore()
    site.await_runs("succeeded")
    assert len(service.jobs) == 1


def test_the_timeout_goes_on_counting_under_a_new_supervisor(site, service, calls, sql):
    calls(timeout=3600, retries=0)
    site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    sql("update freshet.runs set started_at = started_at - interval '1 hour'")
    signal_all(site.supervisors(), signal.SIGKILL)
    site.await_runs("timed_out")
    assert [job["status"] for job in service.jobs] == ["Cancelled"]


def test_with_no_daemon_the_next_run_waits_for_the_job(site, service, calls):
    calls()
    first = site.spawn("run", "A_Job")
    service.await_polls()
    signal_all(site.supervisors(), signal.SIGKILL)
    assert first.wait(30) == 1
    second = site.spawn("run", "A_Job")
    service.await_polls(3)
    assert len(service.jobs) == 1
    service.new_status = service.jobs[0]["status"] = "Completed"
    assert (second.wait(30), site.statuses(), len(service.jobs)) == (0, ["lost", "succeeded"], 2)


def test_a_job_that_cannot_be_cancelled_blocks_every_retry(site, service, calls):
    calls(follow={"cancel": None}, timeout=1.5, retries=1)
    site.start_daemon()
    site.ok("trigger", "A_Job")
    first, second = site.await_runs("timed_out", "timed_out")
    assert "the job may be running, and the next run waits for it" in first["reason"]
    assert "nothing was started, as the job of run 1 may be running" in second["reason"]
    assert len(service.jobs) == 1

    service.scripts["poll"] = [answer(404)] * 2
    service.new_status = "Completed"
    site.ok("run", "A_Job")


def test_a_fixed_load_file_applies_to_the_job_that_is_waited_for(site, service, calls):
    calls(follow={"cancel": None}, timeout=1.5)
    service.new_status = "Skipped"
    site.refused(1, "run", "A_Job")
    calls(follow={"failed": "Skipped"})
    service.new_status = "Completed"
    site.ok("run", "A_Job")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (hang_up, "the connection was closed with no reply"),
        (answer(500), "HTTP 500"),
        (answer(503), "HTTP 503"),
        (answer(504), "HTTP 504"),
        (answer(302, Location="/0"), "HTTP 302"),
        (answer(202), "the reply has no Location"),
        (answer(202, Location="file:///etc/hostname"), "not an http or https URL"),
    ],
)
def test_a_start_whose_outcome_is_unknown_is_not_repeated(site, service, calls, reply, cause):
    calls(retries=1)
    service.scripts["start"] = [service.start_and(reply)]
    site.start_daemon()
    site.ok("trigger", "A_Job")
    first, second = site.await_runs("failed", "failed")
    assert (cause in first["reason"], "whether a job is running is unknown" in first["reason"]) == (
        True,
        True,
    )
    assert "nothing was started, as the job of run 1 may be running" in second["reason"]
    assert len(service.requests["start"]) == 1

    assert "the remote job of run 1 is forgotten" in site.ok("unlock", "A_Job", "--force")
    service.new_status = "Completed"
    site.ok("run", "A_Job")


@pytest.mark.parametrize(
    ("reply", "follow", "cause"),
    [
        (never_end, None, "the reply did not end in time"),
        (answer(200, b" " * (5 << 20)), None, "over the limit of 4 MiB"),
        (answer(200, b"<html>"), {"url": "/${reply:/id}"}, "the reply is not JSON"),
    ],
)
def test_a_bad_reply_to_a_start_fails_and_blocks_the_load_until_the_timeout(
    site, service, calls, sql, reply, follow, cause
):
    calls({} if follow else {"follow": None}, follow, timeout=2)
    service.scripts["start"] = [reply]
    site.refused(1, "run", "A_Job")
    assert cause in site.runs()[0]["reason"]
    until(lambda: sql("select from freshet.remote_jobs where presumed_until < now()"), "the timeout")
    calls()
    service.new_status = "Completed"
    site.ok("run", "A_Job")


@pytest.mark.parametrize("idempotent", [False, True])
def test_a_supervisor_that_dies_in_mid_request_asks_again_only_if_that_is_safe(
    site, service, calls, idempotent
):
    calls({"idempotent": idempotent, "headers": {"Idempotency-Key": "${FRESHET_RUN_ID}"}}, retries=0)
    arrived = threading.Event()
    service.scripts["start"] = [lambda _: (arrived.set(), service.closing.wait()), hang_up]
    service.new_status = "Completed"
    site.start_daemon()
    site.ok("trigger", "A_Job")
    assert arrived.wait(30)
    signal_all(site.supervisors(), signal.SIGKILL)
    (run,) = site.await_runs("succeeded" if idempotent else "failed")
    keys = [request.headers["Idempotency-Key"] for request in service.requests["start"]]
    assert keys == ["1"] * (3 if idempotent else 1)
    assert idempotent or "lost before the service had answered" in run["reason"]


def test_an_idempotent_start_that_is_never_confirmed_blocks_the_next_run(site, service, calls):
    calls({"idempotent": True})
    service.scripts["start"] = [answer(504)] * 3
    site.refused(1, "run", "A_Job")
    assert "nothing was started" in site.refused(1, "run", "A_Job")
    assert len(service.requests["start"]) == 3


def test_a_job_that_ended_unwatched_keeps_its_outcome_past_the_timeout(site, service, calls, sql):
    calls(timeout=3600, retries=0)
    daemon = site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    daemon.kill()
    signal_all(site.supervisors(), signal.SIGKILL)
    service.jobs[0] |= {"status": "Failed", "failureReason": {"message": "bad column"}}
    sql("update freshet.runs set started_at = started_at - interval '2 hours'")
    site.start_daemon()
    assert site.await_runs("failed")[0]["reason"] == "the job's status is Failed: bad column"
    assert service.requests["cancel"] == []


def test_a_run_by_hand_is_adopted_too_and_followed_to_its_end(site, service, calls):
    calls()
    site.start_daemon()
    run = site.spawn("run", "A_Job")
    service.await_polls()
    signal_all(site.supervisors(), signal.SIGKILL)
    complete(site, service)
    assert (run.wait(30), "takes it over" in run.stdout.read()) == (0, True)


def test_a_lost_runs_job_is_cancelled_at_its_timeout_even_if_its_secret_was_renamed(
    site, service, calls, sql
):
    site.environment["OLD"] = "t0ken"
    calls({"auth": {"type": "bearer", "token": "${env:OLD}"}})
    first = site.spawn("run", "A_Job")
    service.await_polls()
    signal_all(site.supervisors(), signal.SIGKILL)
    assert first.wait(30) == 1
    sql("update freshet.remote_jobs set presumed_until = now()")
    site.environment["NEW"] = site.environment.pop("OLD")
    calls({"auth": {"type": "bearer", "token": "${env:NEW}"}})
    service.new_status = "Completed"
    site.ok("run", "A_Job")
    assert [job["status"] for job in service.jobs] == ["Cancelled", "Completed"]
