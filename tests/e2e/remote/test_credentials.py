"""Where an `http:` load's secrets go, and where they do not."""

import json
import shutil
import signal
from urllib.parse import parse_qs, quote, unquote

import pytest

from harness.certificates import self_signed
from harness.job_service import answer
from harness.leases import LONG_LEASE, expire_leases
from harness.processes import signal_all
from harness.waiting import until

KEY = 'k3y "&/<ñ> ${job}'
CREDENTIALS = {"auth": {"type": "bearer", "token": "${file:token}"}, "headers": {"X-Api-Key": "${env:KEY}"}}


@pytest.fixture(autouse=True)
def _secrets(site, service):
    site.environment["KEY"] = KEY
    site.write("token", "t0ken-of-ours\n")
    service.new_status = "Completed"


def has_credentials(request):
    return {"Authorization" in request.headers, "X-Api-Key" in request.headers}


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("by", ["location", "redirect"])
def test_credentials_go_to_another_origin_only_if_it_is_allowed(
    site, service, new_service, calls, by, allowed
):
    other = new_service()
    other.jobs.append({"status": "Completed"})
    calls(CREDENTIALS | {"allow_origins": [other.url] if allowed else None})
    if by == "location":
        service.scripts["start"] = [answer(202, Location=f"{other.url}/0")]
    else:
        service.scripts["poll"] = [answer(302, Location=f"{other.url}/0")]
    site.ok("run", "A_Job")
    assert service.requests["start"][0].headers["Authorization"] == "Bearer t0ken-of-ours"
    assert has_credentials(other.requests["poll"][0]) == {allowed}


def test_a_start_is_redirected_only_where_its_credentials_may_go(site, service, new_service, calls):
    other = new_service()
    calls(CREDENTIALS | {"body": {"a": 1}})
    service.scripts["start"] = [
        answer(307, Location="/moved"),
        answer(308, Location=f"{other.url}/jobs?sig=x"),
    ]
    assert f"redirects to {other.url}/jobs; put that in url, or its origin in allow_origins" in site.refused(
        1, "run", "A_Job"
    )
    assert [(request.path, request.body) for request in service.requests["start"]] == [
        ("/jobs", '{"a":1}'),
        ("/moved", '{"a":1}'),
    ]
    assert not other.requests


def test_tls_is_verified(site, new_service, calls):
    for name, ca_file, works in (
        ("127.0.0.1", False, False),
        ("other.test", True, False),
        ("127.0.0.1", True, True),
    ):
        certificate, key = self_signed(site.config, name)
        secure = new_service(tls=(certificate, key))
        secure.new_status = "Completed"
        calls(CREDENTIALS | {"url": secure.url, "ca_file": certificate.name if ca_file else None})
        result = site.call("run", "A_Job")
        assert (result.returncode == 0, bool(secure.requests)) == (works, works)
        assert works or "certificate" in result.stderr


@pytest.mark.parametrize(
    ("body", "content_type", "read"),
    [
        ({"key": "${env:KEY}"}, None, lambda text: json.loads(text)["key"]),
        ('{"key": "${env:KEY}"}', None, lambda text: json.loads(text)["key"]),
        ("key=${env:KEY}", "application/x-www-form-urlencoded", lambda text: parse_qs(text)["key"][0]),
    ],
)
def test_a_placeholder_value_is_escaped(site, service, calls, body, content_type, read):
    headers = {"Content-Type": content_type} if content_type else None
    calls({"url": service.url + "/${FRESHET_LOAD}/jobs?key=${env:KEY}", "body": body, "headers": headers})
    site.ok("run", "A_Job")
    (start,) = service.requests["start"]
    assert (start.path, read(start.body)) == (f"/A_Job/jobs?key={quote(KEY, safe='')}", KEY)


def off_loopback(service):
    """It reaches the same server on this machine, by an address that is not loopback's."""
    return service.url.replace("127.0.0.1", "0.0.0.0")


@pytest.mark.parametrize("where", ["url", "query", "body", "token_url", "allow_origins", "follow"])
def test_credentials_leave_loopback_unencrypted_only_if_the_address_says_so(
    site, service, new_service, calls, where
):
    other = new_service()
    other.new_status = "Completed"
    other.jobs.append({"status": "Completed"})
    plain = off_loopback(other)
    other.scripts["token"] = [answer(200, {"access_token": "granted"})]
    if where == "allow_origins":
        service.scripts["poll"] = [answer(302, Location=f"{plain}/0")]

    def configure(mark):
        client = {"type": "oauth2", "client_id": "etl", "client_secret": "${env:KEY}"}
        http = {
            "url": CREDENTIALS | {"url": f"{plain}/jobs{mark}"},
            "query": {"url": plain + "/jobs?key=${env:KEY}" + mark},
            "body": {"url": f"{plain}/jobs{mark}", "body": {"key": "${env:KEY}"}},
            "token_url": {"auth": client | {"token_url": f"{plain}/token{mark}"}},
            "allow_origins": CREDENTIALS | {"allow_origins": [plain + mark]},
        }
        calls(
            http.get(where),
            {"url": plain + "/${reply:/id}?key=${env:KEY}" + mark} if where == "follow" else None,
        )

    configure("")
    assert "A_Job.yml" in site.refused(1, "validate", "--strict").partition("is not encrypted")[0]
    assert "use https://" in site.refused(1, "run", "A_Job")
    assert (site.runs()[0]["exit_code"], service.requests, other.requests) == (78, {}, {})
    configure("#tls=off")
    assert "is not encrypted" not in site.ok("validate")
    site.ok("run", "A_Job")
    assert other.requests


def test_plain_http_is_fine_without_credentials(site, service, calls):
    site.environment["SERVICE"] = off_loopback(service)
    calls({"url": "${env:SERVICE}/jobs"})
    site.ok("run", "A_Job")
    site.environment["SERVICE"] += "/jobs?sig=0123456789"
    calls({"url": "${env:SERVICE}"})
    assert "unencrypted" in site.refused(1, "run", "A_Job")


def test_credentials_for_loopback_do_not_go_through_a_proxy(site, new_service, calls):
    proxy = new_service()
    site.environment["http_proxy"] = proxy.url
    calls(CREDENTIALS, timeout=10)
    site.ok("run", "A_Job")
    assert not proxy.requests


SIGNATURE = "s1gned%2Bby-the-service-" + "x" * 20


def follow_a_signed_job(site, service, location=f"/0?sv=1&sig={SIGNATURE}"):
    service.new_status = "InProgress"
    service.scripts["start"] = [service.start_and(answer(202, Location=location))] * 2
    daemon = site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    return daemon


@pytest.mark.parametrize("location", [f"/0?sv=1&sig={SIGNATURE}", f"/{SIGNATURE}/0"], ids=["query", "path"])
def test_a_jobs_signature_is_neither_stored_nor_logged_and_the_job_can_be_taken_over(
    site, service, calls, stored, location
):
    calls(retries=0)
    follow_a_signed_job(site, service, location)
    assert "s1gned" not in stored()
    assert (site.state / "jobs/A_Job").stat().st_mode & 0o777 == 0o600
    signal_all(site.supervisors(), signal.SIGKILL)
    until(lambda: "takes it over" in site.ok("logs", "A_Job"), "another supervisor")
    service.jobs[0] |= {"status": "Failed", "failureReason": {"message": f"{location} {unquote(SIGNATURE)}"}}
    assert "status is Failed" in site.await_runs("failed")[0]["reason"]
    assert {request.path for request in service.requests["poll"]} == {location}
    assert ("s1gned" in stored(), list(site.state.glob("jobs/*"))) == (False, [])


@pytest.mark.parametrize("query", [f"sig={SIGNATURE}", "api-version=2027-01-01"], ids=["signed", "unsigned"])
def test_another_host_takes_over_only_an_unsigned_job_and_starts_no_second(
    site, new_site, service, calls, sql, query
):
    calls(lease=LONG_LEASE, retries=0)
    follow_a_signed_job(site, service, f"/0?{query}").kill()
    signal_all(site.supervisors(), signal.SIGKILL)
    sql("update freshet.locks set host = 'etl-2'; update freshet.runs set host = 'etl-2'")
    expire_leases(sql)
    for ticket in site.state.glob("running/*"):
        ticket.unlink()
    service.jobs[0]["status"] = "Completed"
    other = new_site(site.environment["FRESHET_DATABASE"])
    shutil.copytree(site.config, other.config, dirs_exist_ok=True)
    other.start_daemon()
    if query.startswith("sig"):
        assert "only in the state folder on" in other.await_runs("failed")[0]["reason"]
        assert "nothing was started" in other.refused(1, "run", "A_Job")
    else:
        other.await_runs("succeeded")
    assert len(service.jobs) == 1


def test_a_signature_that_is_already_in_the_database_is_removed_when_the_job_is_taken_over(
    site, service, calls, sql, stored
):
    calls()
    follow_a_signed_job(site, service)
    handle = json.dumps({"origin": service.url, "poll": f"{service.url}/0?sig={SIGNATURE}"})
    sql(f"update freshet.remote_jobs set handle = '{handle}'")
    signal_all(site.supervisors(), signal.SIGKILL)
    until(lambda: "s1gned" not in stored(), "the signature to go")
    service.jobs[0]["status"] = "Completed"
    site.await_runs("succeeded")


def test_a_signed_url_in_a_refusal_is_not_repeated(site, service, calls, stored):
    calls()
    service.scripts["start"] = [answer(409, {"running": f"{service.url}/0?sig={SIGNATURE}", "since": "noon"})]
    assert '/0?***", "since": "noon"' in site.refused(1, "run", "A_Job")
    assert "s1gned" not in stored()


def test_a_secret_cannot_add_a_header(site, service, calls):
    site.environment["KEY"] = "a\r\nX-Other: b"
    calls(CREDENTIALS)
    assert "the header x-api-key would have a line break" in site.refused(1, "run", "A_Job")
    assert not service.requests


def test_a_secret_that_the_service_repeats_is_neither_stored_nor_logged(site, service, calls, stored):
    calls(CREDENTIALS | {"url": service.url + "/jobs?key=${env:KEY}"}, retries=0)
    poll = f"/{quote(KEY, safe='')}/0?key={quote(KEY, safe='')}"
    service.new_status = "InProgress"
    service.scripts["start"] = [service.start_and(answer(202, Location=poll))]
    site.start_daemon()
    site.ok("trigger", "A_Job")
    service.await_polls()
    site.write("token", "t0ken-that-is-newer")
    signal_all(site.supervisors(), signal.SIGKILL)
    service.await_polls()
    service.jobs[0] |= {
        "status": "Failed",
        "failureReason": {"message": f"{KEY} and t0ken-that-is-newer are wrong"},
    }
    (run,) = site.await_runs("failed")
    assert run["reason"] == "the job's status is Failed: *** and *** are wrong"
    assert {request.path for request in service.requests["poll"]} == {poll}
    assert ("k3y" in stored(), "t0ken" in stored()) == (False, False)
