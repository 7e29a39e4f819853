"""A Postgres server of the tests' own, on a free loopback port, that asks for a password."""

import base64
import hashlib
import hmac
import itertools
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from harness.ports import reserve_port
from harness.waiting import until

PASSWORD = "control-db-s3cret"
# With ./dev test-postgresql, the role freshet has only the rights that a managed service gives its customer.
SUPERUSER = "postgres" if "FRESHET_TEST_POSTGRESQL" in os.environ else "freshet"
MANAGED_SERVICE_ROLE = (
    f"create role freshet login createdb createrole replication password '{PASSWORD}' in role pg_monitor"
)

# For programs that refuse to be root.
UNPRIVILEGED = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def unprivileged_folder(inside=None):
    folder = Path(tempfile.mkdtemp(prefix="freshet-test-", dir=inside))
    if UNPRIVILEGED:
        shutil.chown(folder, UNPRIVILEGED["user"])
    return folder


def url(port, database, role="freshet"):
    return f"postgresql://{role}:{PASSWORD}@127.0.0.1:{port}/{database}?sslmode=disable"


def accepts_connections(address):
    try:
        psycopg.connect(address, connect_timeout=2).close()
    except psycopg.OperationalError:
        return False
    return True


def postgres_programs(language="en"):
    """Only the system's own build has messages in other languages."""
    if language == "en" and (chosen := os.environ.get("FRESHET_TEST_POSTGRESQL")):
        return Path(chosen)
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    assert installed, "PostgreSQL is not installed; ./dev test installs it"
    return installed[-1].parent


def postgres_version():
    """The major version, for a test of something that older versions lack."""
    return int(
        re.search(r"\d+", subprocess.check_output([postgres_programs() / "postgres", "-V"], text=True))[0]
    )


class Postgres:
    def __init__(self, *settings, language="en", standby_of=None, inside=None):
        self.settings = settings
        self.language = language
        self.programs = postgres_programs(language)
        self.folder = unprivileged_folder(inside)
        self.port = reserve_port()
        self.names = (f"test_{number}" for number in itertools.count())
        (self.folder / "password").write_text(PASSWORD)
        if standby_of:
            source = url(standby_of.port, "postgres").replace(f":{PASSWORD}", "")
            command = ["pg_basebackup", "--dbname", source, "--checkpoint=fast", "--write-recovery-conf"]
        else:
            command = ["initdb", "--encoding=UTF8", "--locale=C", f"--username={SUPERUSER}"]
            command += ["--auth=scram-sha-256", "--pwfile=password"]
        subprocess.run(
            [self.programs / command[0], *command[1:], "--pgdata=data", "--no-sync"],
            cwd=self.folder,
            env={"PGPASSWORD": PASSWORD},
            check=True,
            stdout=subprocess.DEVNULL,
            **UNPRIVILEGED,
        )
        self.start()
        if SUPERUSER != "freshet" and not standby_of:
            self.sql_as(SUPERUSER, "postgres", MANAGED_SERVICE_ROLE)
            self.sql_as(SUPERUSER, "postgres", "alter database postgres owner to freshet")

    def start(self):
        # Odd settings, which freshet must not depend on.
        settings = [
            "--datestyle=German",
            "--intervalstyle=iso_8601",
            "--timezone=Asia/Kathmandu",
            *self.settings,
        ]
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [self.programs / "postgres", "-D", "data", *address, *settings, "--lc_messages=C.UTF-8"],
                cwd=self.folder,
                env={"LANGUAGE": self.language},
                stderr=log,
                **UNPRIVILEGED,
            )
        until(
            lambda: accepts_connections(url(self.port, "postgres", SUPERUSER)),
            (self.folder / "log").read_text,
        )

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    def crash(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    def promote(self):
        assert self.sql("postgres", "select pg_promote()") == [(True,)]

    def destroy(self):
        self.stop()
        shutil.rmtree(self.folder)

    def make_signing_in_quick(self):
        """Stores the password with one round of hashing. Each connection would repeat the usual 4,096."""
        salt = os.urandom(16)
        salted = hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), salt, 1)
        stored_key = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
        server_key = hmac.digest(salted, b"Server Key", "sha256")
        parts = (base64.b64encode(part).decode() for part in (salt, stored_key, server_key))
        self.sql("postgres", "alter role freshet password 'SCRAM-SHA-256$1:{}${}:{}'".format(*parts))

    def new_database(self):
        name = next(self.names)
        self.sql("postgres", f"create database {name}")
        return name

    def sql(self, database, statement):
        """As the role freshet, so that it owns what tests create. The superuser does what it may not."""
        try:
            return self.sql_as("freshet", database, statement)
        except psycopg.errors.InsufficientPrivilege:
            return self.sql_as(SUPERUSER, database, statement)

    def sql_as(self, role, database, statement):
        with psycopg.connect(
            url(self.port, database, role), autocommit=True, options="-c datestyle=iso"
        ) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description is not None else None
