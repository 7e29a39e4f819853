"""`http:` loads, from the request to the job's end."""

import itertools
import json

import pytest

from harness.job_service import CLIENT_SECRET, answer, hang_up, never_end
from harness.ports import reserve_port
from harness.site import REPOSITORY


def failed_run(site):
    site.refused(1, "run", "A_Job")
    return site.runs()[-1]


def oauth(site, service):
    site.environment["SECRET"] = CLIENT_SECRET
    client = {"client_id": "etl", "client_secret": "${env:SECRET}"}
    return {"auth": {"type": "oauth2", "token_url": f"{service.url}/token"} | client}


def test_the_fabric_example_is_running_until_its_pipeline_has_completed(site, service, stored):
    example = (REPOSITORY / "config/fabric/Sales_Fabric.yml").read_text()
    for host in ("api.fabric.microsoft.com/v1", "login.microsoftonline.com"):
        example = example.replace(f"https://{host}", service.url)
    site.configure({"A_Job": "true"})
    site.write("A_Job.yml", example + "  poll_seconds: 0.1\n")
    site.environment |= {
        "FABRIC_TENANT_ID": "tenant",
        "FABRIC_CLIENT_ID": "etl",
        "FABRIC_CLIENT_SECRET": CLIENT_SECRET,
    }
    site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    assert site.status("A_Job")["running"]
    service.jobs[0]["status"] = "Completed"
    (run,) = site.await_runs("succeeded")

    (start,), (token,) = service.requests["start"], service.requests["token"]
    assert (start.command, start.path) == (
        "POST",
        "/workspaces/WORKSPACE_ID/items/PIPELINE_ID/jobs/Pipeline/instances",
    )
    assert json.loads(start.body) == {"executionData": {"parameters": {"slot": run["slot"]}}}
    assert start.headers["Content-Type"] == "application/json"
    assert token.path == "/tenant/oauth2/v2.0/token"
    assert "scope=https%3A%2F%2Fapi.fabric.microsoft.com%2F.default" in token.body
    assert site.status("A_Job")["freshness"] == "fresh"
    assert ("s3cret" in stored(), "granted-token" in stored()) == (False, False)


def test_a_job_that_fails_gives_its_reason_and_is_retried_by_the_policy(site, service, calls):
    calls(retries=1)
    service.scripts["poll"] = [
        answer(200, {"status": "FAILED", "failureReason": {"message": "No gateway\nat all"}})
    ]
    service.new_status = "Completed"
    site.start_daemon()
    site.ok("trigger", "A_Job")
    first, _ = site.await_runs("failed", "succeeded")
    assert first["reason"] == "the job's status is FAILED: No gateway at all"
    assert len(service.jobs) == 2


def test_a_busy_service_is_asked_again_after_retry_after(site, service, calls):
    calls()
    service.new_status = "Completed"
    service.scripts["start"] = [answer(429, Retry_After=1), answer(503, Retry_After=1)]
    service.scripts["poll"] = [answer(429, Retry_After=1), answer(200, {"status": "Queued"}, Retry_After=1)]
    site.ok("run", "A_Job")
    assert len(service.jobs) == 1
    for kind in ("start", "poll"):
        assert [b.at - a.at >= 1 for a, b in itertools.pairwise(service.requests[kind])] == [True, True]


def test_a_token_is_replaced_when_it_is_refused_and_before_it_expires(site, service, calls):
    calls(oauth(site, service))
    service.scripts["token"] = [answer(200, {"access_token": "expired-already", "expires_in": "3599"})]
    service.tokens = set()
    run = site.spawn("run", "A_Job")
    service.await_polls()
    assert (len(service.requests["start"]), len(service.requests["token"])) == (2, 2)

    service.token_seconds = 1
    service.tokens = set()
    service.await_polls(15)
    assert len(service.requests["token"]) >= 4
    service.jobs[0]["status"] = "Completed"
    assert (run.wait(30), len(service.jobs)) == (0, 1)


def test_a_wrong_or_missing_secret_starts_nothing_and_is_not_retried(site, service, calls):
    calls(oauth(site, service))
    site.environment["SECRET"] = "not-that-one"
    run = failed_run(site)
    assert (run["exit_code"], "HTTP 401" in run["reason"], "invalid_client" in run["reason"]) == (
        78,
        True,
        True,
    )
    del site.environment["SECRET"]
    assert failed_run(site)["reason"] == "${env:SECRET} is not set in freshet's environment"
    assert "${env:SECRET} is not set" in site.refused(1, "doctor")
    assert service.requests["start"] == []


def test_a_failed_poll_is_not_a_failed_job(site, service, calls):
    calls()
    service.new_status = "Completed"
    deep, huge = b"[" * 100_000 + b"]" * 100_000, b" " * (5 << 20)
    wide = b'{"status": "Running", "rows": [' + b"{}," * 1_000_000 + b"{}]}"
    service.scripts["poll"] = [hang_up, answer(500), answer(404), answer(202), answer(200, [])]
    service.scripts["poll"] += [answer(200, body) for body in (b"<html>\xff", huge, deep, wide)]
    output = site.ok("run", "A_Job")
    for problem in (
        "closed with no reply",
        "HTTP 500",
        "has no /status",
        "is not JSON",
        "over the limit of 4 MiB",
    ):
        assert problem in output
    assert (len(service.jobs), len(service.requests["poll"])) == (1, 10)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(answer(200, b"<html>"), "the reply is not JSON"), (never_end, "the reply did not end in time")],
)
def test_polls_that_never_work_are_named_at_the_timeout(site, service, calls, reply, cause):
    calls(follow={"cancel": None}, timeout=4)
    service.scripts["poll"] = [reply] * 100
    run = failed_run(site)
    assert (run["status"], f"a poll has failed: {cause}" in run["reason"]) == ("timed_out", True), run


def test_a_timeout_cancels_the_job(site, service, calls):
    calls(timeout=2)
    run = failed_run(site)
    assert run["status"] == "timed_out"
    assert (
        run["reason"] == "it ran past its timeout of 2s; the job's status is InProgress; the job has stopped"
    )
    assert [job["status"] for job in service.jobs] == ["Cancelled"]


def test_a_cancel_stops_the_job_unless_it_has_just_succeeded(site, service, calls):
    calls()
    site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    site.ok("cancel", "A_Job")
    site.await_runs("cancelled")

    service.scripts["cancel"] = [
        lambda request: (service.jobs[1].update(status="Completed"), request.reply(409))
    ]
    site.ok("trigger", "A_Job")
    service.await_polls()
    site.ok("cancel", "A_Job")
    site.await_runs("cancelled", "succeeded")
    assert [job["status"] for job in service.jobs] == ["Cancelled", "Completed"]


def test_the_job_can_be_found_from_the_reply(site, service, calls):
    calls({"method": "PUT"}, {"url": "/v2/${reply:/name}/${reply:/id}"})
    service.new_status = "Completed"
    service.scripts["start"] = [service.start_and(answer(200, {"name": "a/b?c", "id": 0}))]
    site.ok("run", "A_Job")
    assert service.requests["start"][0].command == "PUT"
    assert service.requests["poll"][0].path == "/v2/a%2Fb%3Fc/0"


@pytest.mark.parametrize(
    ("reply", "exit_code", "reason"),
    [
        (answer(400, {"error": "no such pipeline"}), 78, 'HTTP 400: {"error": "no such pipeline"}'),
        (answer(409, b"out of \xff order"), None, "HTTP 409: out of \ufffd order"),
    ],
)
def test_a_refused_start_is_the_reason_and_does_not_block_the_next_run(
    site, service, calls, reply, exit_code, reason
):
    calls({"follow": None})
    service.scripts["start"] = [reply, answer(200)]
    run = failed_run(site)
    assert (run["exit_code"], run["reason"]) == (exit_code, reason)
    site.ok("run", "A_Job")


def test_a_job_that_is_only_accepted_is_no_success_and_is_not_started_again(site, service, calls):
    calls({"follow": None})
    run = failed_run(site)
    assert (run["exit_code"], "not that it has ended; add follow:" in run["reason"]) == (78, True)
    assert "nothing was started" in failed_run(site)["reason"]
    assert len(service.jobs) == 1


def test_a_service_that_is_down_counts_as_not_having_started_the_job(site, calls):
    calls({"url": f"http://127.0.0.1:{reserve_port()}/jobs"})
    assert ["was not sent" in failed_run(site)["reason"] for _ in range(2)] == [True, True]
    assert "would send POST http://127.0.0.1" in site.ok("run", "A_Job", "--dry-run")
