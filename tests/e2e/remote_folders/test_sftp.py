"""Files on an SFTP server."""

import os
import threading

import pytest
from sftp_servers import USER, InterferingRelay

from harness.lake import ago
from harness.ports import reserve_port

# It is several times what the client asks for at once.
LARGE = "n,text\n" + "".join(f"{n},{'x' * 1000}\n" for n in range(6000))


def test_a_password_and_an_rsa_key_with_a_passphrase_sign_in_and_a_fingerprint_names_any_host_key(sftp, sshd):
    (sshd.folder / "out").mkdir()
    (sshd.folder / "out/a.csv").write_text("n\n1\n")
    os.utime(sshd.folder / "out/a.csv", (1_700_000_000, 1_700_000_000))
    (sshd.folder / "out/link.csv").symlink_to("a.csv")
    (sshd.folder / "out/broken.csv").symlink_to("nothing")
    sftp.site.environment |= {"PASSWORD": sshd.password, "PASSPHRASE": sshd.passphrase}
    host_keys = [sshd.public_key("stranger"), sshd.fingerprint("host_rsa")]
    for login in (
        {"password": "${env:PASSWORD}"},
        {"private_key": f"${{file:{sshd.folder}/user_rsa}}", "passphrase": "${env:PASSPHRASE}"},
    ):
        path = f"sftp://{USER}@127.0.0.1:{sshd.port}/~/out"
        sftp.connection = {"type": "files", "path": path, "host_key": host_keys} | login
        sftp.takes()
        assert sftp.run()["read"] == 2
    assert sftp.values("_file") == [("a.csv",), ("link.csv",)]
    assert sftp.as_of().timestamp() == 1_700_000_000


def test_a_server_with_another_host_key_gets_no_credential(sftp, sshd):
    sftp.connection["host_key"] = sshd.public_key("stranger")
    sftp.takes()
    before = sshd.log()
    output = sftp.fails(78)
    assert f"ssh-ed25519 {sshd.fingerprint('host')}, ssh-rsa {sshd.fingerprint('host_rsa')}" in output
    assert USER not in sshd.log().removeprefix(before)


def test_a_wrong_password_is_sent_once_and_is_not_shown(sftp, sshd):
    del sftp.connection["private_key"]
    sftp.connection["password"] = "${env:PASSWORD}"
    sftp.site.environment["PASSWORD"] = "hunter2"
    sftp.lands({"name": "t", "path": "*"}, {"name": "u", "path": "*"})
    before = sshd.log()
    output = sftp.fails(78)
    assert (f"does not accept the password of {USER}" in output, "hunter2" in output) == (True, False)
    assert sshd.log().removeprefix(before).count("Failed password") == 1


def test_a_dead_host_and_a_missing_folder_are_retried_later(sftp):
    sftp.folder.rmdir()
    sftp.takes()
    assert "incoming/ is not a folder on 127.0.0.1" in sftp.fails(75)
    sftp.use_port(reserve_port())
    sftp.takes()
    assert "Connection refused" in sftp.fails(75)


def test_a_path_from_a_secret_is_checked_by_the_run(sftp):
    sftp.connection = {"type": "files", "path": "${env:SHOP}"}
    sftp.site.environment["SHOP"] = f"sftp://{USER}@127.0.0.1:{sftp.sshd.port}/"
    sftp.takes()
    assert "needs host_key; ask the server's owner" in sftp.fails(78)


def test_a_download_that_is_cut_off_or_whose_file_changes_lands_nothing(sftp):
    sftp.put("a.csv", LARGE)
    faults = [
        (lambda: "cut off", "the connection to 127.0.0.1 broke"),
        (lambda: os.truncate(sftp.folder / "a.csv", 3_000_000), "a.csv changed while it was read"),
        (lambda: sftp.put("a.csv", LARGE.replace("x", "y")), "a.csv changed while it was read"),
    ]
    for interfere, message in faults:
        with InterferingRelay(sftp.sshd.port, 100_000, interfere) as relay:
            sftp.use_port(relay.port)
            sftp.takes(extract="incremental")
            assert message in sftp.fails(75)
        sftp.put("a.csv", LARGE)
    sftp.use_port(sftp.sshd.port)
    sftp.takes(extract="incremental")
    assert sftp.run()["inserted"] == 6000
    assert sftp.values("count(distinct n), min(text), max(text)") == [(6000, "x" * 1000, "x" * 1000)]


def test_a_listing_that_is_cut_off_is_not_taken_for_a_smaller_folder(sftp):
    for number in range(500):
        sftp.put(f"{number}.csv", "n\n1\n")
    with InterferingRelay(sftp.sshd.port, 30_000, lambda: "cut off") as relay:
        sftp.use_port(relay.port)
        sftp.takes()
        assert f"broke while {sftp.folder}/ was read" in sftp.fails(75)


def test_a_server_that_goes_silent_does_not_outlast_the_entitys_timeout(sftp):
    sftp.put("a.csv", LARGE)
    test_ended = threading.Event()
    with InterferingRelay(sftp.sshd.port, 100_000, test_ended.wait) as relay:
        sftp.use_port(relay.port)
        sftp.takes(timeout_minutes=1 / 60)
        assert "timeout" in sftp.fails(75)
        test_ended.set()


@pytest.mark.parametrize("clock_is_behind", [False, True])
def test_by_default_a_run_waits_for_an_upload_that_has_paused_mid_line(sftp, clock_is_behind):
    sftp.put("a.csv", "n\n1", ago(hours=1) if clock_is_behind else ago(seconds=40))

    def go_on_uploading():
        if clock_is_behind:
            sftp.put("a.csv", "n\n12", ago(hours=1))

    for number in range(20):  # They make the listing long enough for the relay to act during it.
        sftp.put(f"{number:0200}.txt", "")
    with InterferingRelay(sftp.sshd.port, 8_000, go_on_uploading) as relay:
        sftp.use_port(relay.port)
        sftp.lands({"name": "t", "path": "*.csv"})
        run = sftp.site.spawn("run", "A_Shop")
        assert any("a.csv may not be finished; waiting" in line for line in run.stdout)
        sftp.kill_workers()
        run.communicate(timeout=30)
