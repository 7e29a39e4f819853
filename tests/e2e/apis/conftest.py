"""API servers that other people wrote, on loopback. `./dev test-apis` installs them and runs these."""

import contextlib
import os
import socket
import subprocess

import pytest

from harness.ports import reserve_port
from harness.waiting import until


@pytest.fixture
def serve(tmp_path):
    """Starts a command in which PORT stands for a free port, and returns its URL."""
    processes = []

    def start(*command, **environment):
        port = str(reserve_port())
        words = [str(word).replace("PORT", port) for word in command]
        with (tmp_path / f"server-{port}.log").open("w") as log:
            processes.append(
                subprocess.Popen(words, cwd=tmp_path, env=os.environ | environment, stdout=log, stderr=log)
            )

        def is_listening():
            assert processes[-1].poll() is None, (tmp_path / f"server-{port}.log").read_text()
            with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", int(port))):
                return True

        until(is_listening, command[0], 60)
        return f"http://127.0.0.1:{port}"

    yield start
    for process in processes:
        process.kill()
        process.wait()
