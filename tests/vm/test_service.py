"""The package under real systemd. Where the deployment page gives commands, these run the page's own."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from harness.docs import code_block, page
from harness.site import daily_at, parse
from harness.waiting import until

UNITS = ["freshet", "freshet-monitor", "freshet-db"]
METRICS = "curl --silent 127.0.0.1:9478/metrics"


def await_new_daemon(vm, old_pid):
    until(
        lambda: vm.unit("freshet", "MainPID") not in ("0", old_pid)
        and vm.unit("freshet", "SubState") == "running",
        "systemd to restart the daemon",
        120,
    )


def journal_since(vm, cursor, unit="freshet"):
    return vm.run(f"journalctl --sync; journalctl --cursor '{cursor}' _SYSTEMD_UNIT={unit}.service -o cat")


def journal_cursor(vm):
    return json.loads(vm.run("journalctl --sync; journalctl -n 1 -o json"))["__CURSOR"]


def test_a_fresh_install_is_running_and_sudo_shares_its_database(vm):
    assert [vm.unit(unit, "SubState") for unit in UNITS] == ["running"] * 3
    assert re.fullmatch(r"config \w+, 1 load, \d running", vm.unit("freshet", "StatusText"))
    assert "Filesystem" in vm.run("cd /; freshet run Host_Disks")
    assert vm.run("pgrep --count --parent $(systemctl show --value -p MainPID freshet-db)") == "1"
    assert vm.run("find /var/lib/freshet ! -user freshet") == ""
    code, refusal = vm.call("runuser -u nobody freshet status")
    assert (code, "use sudo" in refusal) == (1, True)


@pytest.mark.parametrize(
    ("load", "blow"),
    [
        ("Survives_Restart", "systemctl restart freshet"),
        ("Survives_Kill", "systemctl kill --kill-whom=main --signal=KILL freshet"),
        ("Survives_Reinstall", "apt-get install --yes --reinstall /root/freshet_*.deb"),
        ("Survives_Watchdog", "systemctl kill --kill-whom=main --signal=STOP freshet"),
    ],
)
def test_a_running_load_survives_and_is_recorded_once(vm, load, blow):
    vm.start_waiting_load(load)
    daemon = vm.unit("freshet", "MainPID")
    vm.run(blow)
    await_new_daemon(vm, daemon)
    vm.await_runs(load, "running")
    vm.run(f"touch /tmp/{load}.go")
    vm.await_runs(load, "succeeded")
    assert vm.run(f"freshet logs {load}; wc -l < /tmp/{load}.starts") == "done\n1"


def test_a_bad_file_fails_the_reload_and_changes_nothing(vm):
    vm.deploy("Reload_Probe", "echo good")
    vm.write("/etc/freshet/config/_Scheduler.yml", "timezone: Mars\nloads: []\n")
    cursor = journal_cursor(vm)
    assert vm.call("systemctl reload freshet")[0] == 1
    assert "1:11: error: timezone is 'Mars'" in journal_since(vm, cursor)
    vm.run("freshet trigger Reload_Probe")
    vm.await_runs("Reload_Probe", "succeeded")
    vm.await_output(METRICS, "freshet_config_last_reload_successful 0")


def test_a_runaway_is_contained(vm):
    vm.deploy("Runaway_Tail", "tail /dev/zero", memory_limit_mb=100)
    vm.run("freshet trigger Runaway_Tail")
    (run,) = vm.await_runs("Runaway_Tail", "failed")
    assert "over its memory_limit_mb of 100" in run["reason"]


def test_with_no_limit_the_kernel_takes_the_runaway_and_spares_the_services(vm):
    pids = [vm.unit(unit, "MainPID") for unit in UNITS]
    vm.deploy("Runaway_Unlimited", "tail /dev/zero")
    vm.run("freshet trigger Runaway_Unlimited")
    (run,) = vm.await_runs("Runaway_Unlimited", "failed")
    assert "ran out of memory" in run["reason"]
    assert [vm.unit(unit, "MainPID") for unit in UNITS] == pids


def test_a_taken_port_is_one_line_and_no_crash_loop(vm):
    cursor = journal_cursor(vm)
    vm.call("echo FRESHET_LISTEN=127.0.0.1:9478 >> /etc/freshet/environment; systemctl restart freshet")
    assert (vm.unit("freshet", "SubState"), vm.unit("freshet", "NRestarts")) == ("failed", "0")
    assert journal_since(vm, cursor).count("cannot listen on 127.0.0.1:9478: Address already in use") == 1
    vm.run("sed -i '$d' /etc/freshet/environment; systemctl start freshet")


def test_a_full_disk_loses_no_outcome(vm):
    vm.start_waiting_load("Full_Disk")
    daemon = vm.unit("freshet", "MainPID")
    vm.run("touch /tmp/Full_Disk.flag; fallocate -l $(df --output=avail -B1 / | tail -1) /filler")
    vm.run("cat /dev/zero >> /filler || true; mv /tmp/Full_Disk.flag /tmp/Full_Disk.go")
    until(lambda: vm.call("pgrep -f 'until.*Full_Dis[k].go'")[0] == 1, "the command to end")
    assert "0 MiB free" in vm.call("freshet doctor")[1]
    vm.run("rm /filler")
    (run,) = vm.await_runs("Full_Disk", "succeeded")
    assert run["reason"] == "its log is incomplete: No space left on device"
    assert vm.unit("freshet", "MainPID") == daemon


def test_after_a_reboot_the_missed_slot_runs(vm):
    slot = parse(vm.run("date --utc --iso-8601=seconds")) + timedelta(seconds=20)
    vm.deploy("Reboot_Missed", "true", schedule=daily_at(slot))
    vm.power_off()
    assert datetime.now(UTC) < slot, "the VM was too slow to be off at the slot"
    until(lambda: datetime.now(UTC) > slot + timedelta(seconds=2), "the slot to pass")
    vm.power_on()
    (run,) = vm.await_runs("Reboot_Missed", "succeeded")
    assert parse(run["slot"]) == slot


def test_after_a_power_cut_the_run_is_lost_at_once(vm):
    vm.start_waiting_load("Power_Cut")
    vm.run("sync")
    vm.pull_the_plug()
    vm.power_on()
    (run,) = vm.await_runs("Power_Cut", "lost")
    assert "its host restarted" in run["reason"]


def test_the_pages_steps_end_in_a_freshness_alert(vm):
    vm.follow("Alerts")
    soon = parse(vm.run("date --utc --iso-8601=seconds")) + timedelta(seconds=5)
    vm.deploy("Sales_Late", "exit 65", schedule=daily_at(soon), freshness={"grace_minutes": 0.01})
    vm.await_output("amtool alert query alertname=FreshetLoadStale", "Sales_Late is older than was promised")
    link = re.search(r"file://(\S+?\.md)", vm.run("amtool alert query -o json alertname=FreshetLoadStale"))[1]
    assert "freshet explain" in vm.run(f"cat {link}")
    vm.run("systemctl disable --now prometheus prometheus-alertmanager")


def test_a_backup_restores(vm):
    vm.deploy("Backup_Probe", "true")
    vm.run("freshet run Backup_Probe")
    vm.follow("Back up")
    vm.run("freshet run Backup_Probe")
    vm.follow("Restore")
    vm.run("freshet trigger Backup_Probe")
    assert [run["origin"] for run in vm.await_runs("Backup_Probe", "succeeded", "succeeded")] == [
        "run",
        "trigger",
    ]


def test_the_hardening_score_is_the_one_in_the_docs(vm):
    for unit in [*UNITS, "freshet-sync"]:
        score = re.search(r"level for \S+ (\d+\.\d)", vm.run(f"systemd-analyze security {unit}"))[1]
        print(f"\n{unit}.service: {score}", end=" ")
        assert re.search(rf"^\| `{unit}.service` .*\| {score} \|$", page("deployment.md"), re.MULTILINE)


def test_a_commit_takes_effect_and_a_bad_one_does_not(vm):
    git = "runuser -u freshet -- git -C /srv/loads -c user.name=test -c user.email=test@example.org"
    commit = f"{git} add . && {git} commit -qm Change"
    vm.run("install -d -o freshet /srv/loads; runuser -u freshet -- git init -q /srv/loads")
    vm.configure("Git_First", "true", "/srv/loads")
    vm.run(f"{commit}; echo FRESHET_GIT_URL=/srv/loads >> /etc/freshet/environment")
    vm.run("systemctl enable --now freshet-sync.timer")
    vm.await_output("freshet status", "Git_First")

    vm.configure("Git_Second", "true", "/srv/loads")
    vm.run(commit)
    vm.await_output("freshet status", "Git_Second")

    vm.write("/srv/loads/_Scheduler.yml", "timezone: Mars")
    vm.run(commit)
    assert vm.call("systemctl start freshet-sync")[0] == 1
    vm.await_output(METRICS, "freshet_config_last_sync_successful 0")
    vm.run("freshet trigger Git_Second")
    vm.await_runs("Git_Second", "succeeded")
    vm.run("systemctl disable --now freshet-sync.timer; ln -sfn /etc/freshet/config /var/lib/freshet/config")
    vm.run("freshet sync --forget etl-1")


def test_a_database_of_ones_own_with_passwords_from_credentials(vm):
    vm.configure("Own_Database", "env")
    vm.write(
        "/root/roles.sql",
        code_block("deployment.md", "A database of your own", "sql").replace("\\password", "-- "),
    )
    vm.run("""
        cd /; runuser -u postgres -- psql -v ON_ERROR_STOP=1 < /root/roles.sql
        runuser -u postgres -- psql -c "alter role freshet password 'writer-s3cret'"
        runuser -u postgres -- psql -c "alter role freshet_monitor password 'reader-s3cret'"
        cd /etc/freshet; cp -a environment monitor.environment /root
        echo FRESHET_DATABASE=postgresql://freshet@localhost/freshet >> environment
        echo FRESHET_DATABASE=postgresql://freshet_monitor@localhost/freshet >> monitor.environment
        echo wrong > credentials/database-password; echo reader-s3cret > credentials/monitor-password
    """)
    cursor = journal_cursor(vm)
    vm.run("systemctl restart freshet-db freshet freshet-monitor")
    assert vm.unit("freshet-db", "ActiveState") == "inactive"
    vm.await_output(
        "grep -c 'password authentication failed' /var/log/postgresql/*.log | awk '$1 > 5 {print \"many\"}'",
        "many",
    )
    assert journal_since(vm, cursor).count('password authentication failed for user "freshet"') <= 2
    assert "password authentication failed" in vm.unit("freshet", "StatusText")
    assert vm.unit("freshet", "NRestarts") == "0"

    vm.run("echo writer-s3cret > /etc/freshet/credentials/database-password; systemctl restart freshet")
    vm.run("systemctl reload freshet; freshet trigger Own_Database")
    vm.await_runs("Own_Database", "succeeded")
    vm.await_output(METRICS, "freshet_master_dispatching 1")
    assert "s3cret" not in vm.run(
        "freshet logs Own_Database; journalctl -u 'freshet*'; ps -u freshet -o args"
    )
    vm.run("cp -a /root/*environment /etc/freshet; systemctl restart freshet-db freshet freshet-monitor")


def test_a_purge_keeps_state_and_config_and_a_new_install_carries_on(vm):
    vm.deploy("Purge_Probe", "echo kept")
    vm.run("freshet run Purge_Probe; apt-get purge --yes freshet")
    assert vm.call("pgrep -u freshet")[0] == 1
    vm.follow("Install")
    assert vm.run("freshet logs Purge_Probe") == "kept"
    assert "Purge_Probe" in vm.run("freshet status")
