"""What freshet does for systemd and journald, without them. tests/vm has the real ones."""

import json
import os
import pwd
import shutil
import signal
import socket

import pytest

from harness.postgres import PASSWORD, UNPRIVILEGED, unprivileged_folder
from harness.waiting import until


class Manager:
    """The socket that systemd would listen on."""

    def __init__(self):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind("")
        self.socket.settimeout(60)
        address = "@" + self.socket.getsockname()[1:].decode()
        self.environment = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "300000"}

    def await_message(self, text):
        return until(lambda: text in (message := self.socket.recv(4096).decode()) and message, text)


@pytest.fixture
def systemd():
    manager = Manager()
    with manager.socket:
        yield manager


@pytest.mark.parametrize(("command", "status"), [("daemon", "1 load, 0 running"), ("monitor", "STATUS=")])
def test_a_service_says_ready_then_alive_then_stopping(site, systemd, command, status):
    site.configure({"A_B": "true"})
    service = site.start_daemon(command=command, environment=systemd.environment, ready=False)
    assert status in systemd.await_message("READY=1")
    systemd.await_message("WATCHDOG=1")
    service.process.terminate()
    systemd.await_message("STOPPING=1")
    assert service.process.wait(30) == 0


def test_a_wrong_password_is_one_line_and_no_reason_to_restart(site, systemd, postgres):
    site.configure({})
    wrong = {"FRESHET_DATABASE": site.environment["FRESHET_DATABASE"].replace(PASSWORD, "hunter2")}
    failures = lambda: (postgres.folder / "log").read_text().count("password authentication failed")  # noqa: E731
    before = failures()
    daemon = site.start_daemon(environment=systemd.environment | wrong, ready=False)
    assert "password authentication failed" in systemd.await_message("READY=1")
    until(lambda: systemd.await_message("WATCHDOG=1") and failures() > before + 5, "several more tries")
    assert daemon.log().count("password authentication failed") == 1
    assert "hunter2" not in daemon.log()


def test_the_password_comes_from_a_credential_and_reaches_no_load(site, systemd):
    site.configure({"A_B": "env"})
    credentials = site.folder / "credentials"
    credentials.mkdir()
    (credentials / "database-password").write_text(PASSWORD + "\n")
    site.environment["FRESHET_DATABASE"] = site.environment["FRESHET_DATABASE"].replace(f":{PASSWORD}", "")
    assert "password" in site.refused(1, "migrate")
    site.start_daemon(environment={"CREDENTIALS_DIRECTORY": str(credentials), "NOTIFY_SOCKET": "@none"})
    site.environment["FRESHET_PASSWORD_FILE"] = str(credentials / "database-password")
    site.ok("trigger", "A_B")
    site.await_runs("succeeded")
    seen = site.ok("logs", "A_B")
    assert [word for word in (PASSWORD, "CREDENTIALS", "NOTIFY_SOCKET", "FRESHET_LOAD") if word in seen] == [
        "FRESHET_LOAD"
    ]


def test_every_command_reads_the_environment_file(site):
    site.configure({"A_B": {"command": "test $GREETING = hello", "env": {"GREETING": "${env:WORD}"}}})
    settings = {name: site.environment[name] for name in ("FRESHET_DATABASE", "FRESHET_CONFIG")} | {
        "WORD": "hello"
    }
    (site.folder / "environment").write_text(
        "".join(f'{name}="{value}"\n' for name, value in settings.items())
    )
    site.environment["FRESHET_ENVIRONMENT_FILE"] = "environment"
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(site.environment, "FRESHET_DATABASE")
        patch.delitem(site.environment, "FRESHET_CONFIG")
        site.ok("run", "A_B")
        site.refused(1, "run", "A_B", environment={"WORD": "the variable wins"})
    assert site.statuses() == ["succeeded", "failed"]
    assert not (site.state / "postgres").exists()


def test_json_logs_name_the_load_and_the_run(site):
    site.configure({"A_B": "exit 65"})
    daemon = site.start_daemon("--log-format", "json")
    site.ok("trigger", "A_B")
    daemon.await_log("exit code 65")
    lines = [json.loads(line) for line in daemon.log().splitlines()]
    about_the_run = [
        (line["level"], line["load"], line["run_id"]) for line in lines if "A_B" in line["message"]
    ]
    assert about_the_run == [("info", "A_B", 1), ("warning", "A_B", 1)]
    assert all(line["time"].endswith("Z") for line in lines)


def test_lines_for_the_journal_have_a_priority_and_no_time(site):
    with (site.folder / "journal").open("w") as journal:
        status = os.fstat(journal.fileno())
        stream = {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
        site.call("daemon", "--listen", "9477", environment=stream, stderr=journal)
    assert (site.folder / "journal").read_text().startswith("<3>--listen is '9477'")


def test_db_serve_takes_the_private_postgres_over_and_then_nothing_else_starts_it(private_site, systemd):
    site = private_site
    site.configure({"A_B": "true"})
    site.ok("run", "A_B")
    service = site.spawn("db", "serve", environment=systemd.environment)
    systemd.await_message("READY=1")
    assert site.statuses() == ["succeeded"]
    service.send_signal(signal.SIGTERM)
    assert service.wait(60) == 0
    assert "systemctl start freshet-db" in site.refused(1, "run", "A_B")


def test_a_load_runs_as_the_owner_of_the_state_folder(new_site, site):
    folder = unprivileged_folder()
    owner = pwd.getpwuid(folder.stat().st_uid).pw_name
    service = new_site(site.environment["FRESHET_DATABASE"], folder / "site", state=folder)
    service.configure({"A_B": "id -un"})
    assert service.ok("run", "A_B").strip() == owner == UNPRIVILEGED.get("user", owner)
    assert (folder / "logs/A_B/1.log").owner() == owner
    shutil.rmtree(folder)
