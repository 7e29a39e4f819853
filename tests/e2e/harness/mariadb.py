"""A MariaDB server of the tests' own, on a free loopback port."""

import contextlib
import os
import shutil
import subprocess

import pymysql

from harness.ports import reserve_port
from harness.postgres import UNPRIVILEGED, unprivileged_folder
from harness.waiting import until

PASSWORD = "maria/s3cret"


class MariaDB:
    def __init__(self, *settings):
        self.folder = unprivileged_folder()
        self.port = reserve_port()
        options = ["--no-defaults", f"--datadir={self.folder}/data"]
        server = self.install(options)
        address = [f"--socket={self.folder}/socket", "--bind-address=127.0.0.1", f"--port={self.port}"]
        self.process = subprocess.Popen(
            [
                *server,
                *address,
                "--default-time-zone=-08:00",
                "--sql-mode=",
                *settings,
            ],
            **UNPRIVILEGED,
        )
        self.connection = until(self.connect, "MariaDB to start", 60)
        self.sql(f"create user etl@localhost identified by '{PASSWORD}'")

    def install(self, options):
        """Creates the data folder, and returns the command that starts the server."""
        options = [*options, "--innodb-log-file-size=4M"]
        install = [
            "mariadb-install-db",
            *options,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]
        subprocess.run(install, check=True, capture_output=True, **UNPRIVILEGED)
        return ["/usr/sbin/mariadbd", *options]

    def connect(self):
        with contextlib.suppress(pymysql.OperationalError):
            return pymysql.connect(unix_socket=f"{self.folder}/socket", user="root", autocommit=True)

    def sql(self, statement):
        with self.connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())

    def new_database(self, name):
        """Makes it the one that `sql` uses, and returns its dsn."""
        self.sql(f"create database {name} character set utf8mb4")
        self.sql(f"grant all on {name}.* to etl@localhost")
        self.sql(f"use {name}")
        return f"mysql://etl:{PASSWORD.replace('/', '%2F')}@127.0.0.1:{self.port}/{name}"

    def destroy(self):
        self.connection.close()
        with self.process:
            self.process.kill()
        shutil.rmtree(self.folder)


class MySQL(MariaDB):
    """Debian has no MySQL, so FRESHET_TEST_MYSQLD must name its program."""

    def install(self, options):
        server = [os.environ["FRESHET_TEST_MYSQLD"], *options]
        subprocess.run([*server, "--initialize-insecure"], check=True, capture_output=True, **UNPRIVILEGED)
        return [*server, "--mysqlx=OFF"]
