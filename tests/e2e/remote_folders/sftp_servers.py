"""An OpenSSH server with one made-up user, and a relay that interferes with a download."""

import contextlib
import os
import secrets
import shutil
import socket
import socketserver
import subprocess
import threading
from pathlib import Path

from harness.lake import Folder, ago
from harness.ports import reserve_port
from harness.waiting import until

USER = "ana@shop"


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout.strip()


class Sshd:
    """nss_wrapper gives it a user with a password, so the host needs no such account."""

    def __init__(self, folder):
        program = shutil.which("sshd")
        assert program, "OpenSSH's server is not installed; ./dev test-remote-folders installs it"
        self.folder, self.port = folder, reserve_port()
        self.password, self.passphrase = secrets.token_urlsafe(), secrets.token_urlsafe()
        for name, kind in {
            "host": "ed25519",
            "host_rsa": "rsa",
            "user": "ed25519",
            "stranger": "ed25519",
        }.items():
            self.make_key(name, "-t", kind, "-N", "")
        self.make_key("user_rsa", "-t", "rsa", "-m", "PEM", "-N", self.passphrase)
        (folder / "authorized").write_text(f"{self.public_key('user')}\n{self.public_key('user_rsa')}\n")
        hashed = output_of("openssl", "passwd", "-6", "-stdin", input=self.password)
        (folder / "passwd").write_text(
            f"{USER}:{hashed}:{os.getuid()}:{os.getgid()}::{folder}:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n"
        )
        (folder / "group").write_text(f"shop:x:{os.getgid()}:\n")
        (folder / "config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host
            HostKey {folder}/host_rsa
            AuthorizedKeysFile {folder}/authorized
            PidFile none
            StrictModes no
            PermitRootLogin yes
            DisableForwarding yes
            Subsystem sftp internal-sftp
            ForceCommand internal-sftp -R
        """)
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self.process = subprocess.Popen(
            [Path(program).resolve(), "-D", "-f", folder / "config", "-E", folder / "log"],
            env={
                "LD_PRELOAD": "libnss_wrapper.so",
                "NSS_WRAPPER_PASSWD": folder / "passwd",
                "NSS_WRAPPER_GROUP": folder / "group",
            },
        )

    def __enter__(self):
        until(lambda: "Server listening" in self.log(), self.log)
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def make_key(self, name, *options):
        output_of("ssh-keygen", "-q", "-b", "2048", "-f", self.folder / name, *options)

    def public_key(self, name):
        return (self.folder / f"{name}.pub").read_text().strip()

    def fingerprint(self, name):
        return output_of("ssh-keygen", "-l", "-f", self.folder / f"{name}.pub").split()[1]

    def log(self):
        path = self.folder / "log"
        return path.read_text() if path.exists() else ""


class SftpFolder(Folder):
    """A load of the files that the server has in `folder`."""

    def __init__(self, site, sshd):
        super().__init__(site)
        self.sshd = sshd
        self.writes = 0
        self.connection = {
            "type": "files",
            "host_key": sshd.public_key("host"),
            "private_key": f"${{file:{sshd.folder}/user}}",
        }
        self.use_port(sshd.port)

    def use_port(self, port):
        self.connection["path"] = f"sftp://{USER}@127.0.0.1:{port}{self.folder}"

    def put(self, name, content, modified=None):
        """Each write gets another time in the past, so that a run need not wait for its second to end."""
        self.writes += 1
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        super().put(name, content, modified or ago(seconds=100_000 - self.writes * 100))

    def remove(self, name):
        (self.folder / name).unlink()


class Forward(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            socket.create_connection(("127.0.0.1", self.server.target)) as server,
            contextlib.suppress(OSError),
        ):
            threading.Thread(target=self.pass_requests, args=[server], daemon=True).start()
            sent = 0
            while data := server.recv(16_384):
                if sent <= self.server.after < sent + len(data) and self.server.interfere() == "cut off":
                    return
                self.request.sendall(data)
                sent += len(data)

    def pass_requests(self, server):
        with contextlib.suppress(OSError):
            while data := self.request.recv(16_384):
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)


class InterferingRelay(socketserver.ThreadingTCPServer):
    """Calls `interfere` when the server has sent `after` bytes, and hangs up if it returns "cut off"."""

    daemon_threads = True

    def __init__(self, target, after, interfere):
        super().__init__(("127.0.0.1", 0), Forward)
        self.target, self.after, self.interfere = target, after, interfere
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()
