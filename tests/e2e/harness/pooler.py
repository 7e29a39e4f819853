"""PgBouncer, pooling transactions, in front of one of the tests' servers."""

import shutil
import subprocess

from harness.ports import reserve_port
from harness.postgres import PASSWORD, UNPRIVILEGED, accepts_connections, unprivileged_folder, url
from harness.waiting import until


class Pooler:
    def __init__(self, server, size):
        self.folder, self.port, self.size = unprivileged_folder(), reserve_port(), size
        (self.folder / "users").write_text(f'"freshet" "{PASSWORD}"')
        self.start(server)

    def start(self, server):
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {self.port}\nunix_socket_dir =\npool_mode = transaction\n"
            f"default_pool_size = {self.size}\nmax_client_conn = 500\nserver_login_retry = 1\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
        )
        self.process = subprocess.Popen(
            ["/usr/sbin/pgbouncer", "--quiet", "pgbouncer.ini"], cwd=self.folder, **UNPRIVILEGED
        )
        until(lambda: accepts_connections(url(self.port, "postgres")), "PgBouncer")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def destroy(self):
        self.kill()
        shutil.rmtree(self.folder)
