"""A Debian VM under QEMU, with no network. Commands reach it through the guest agent's serial port."""

import base64
import contextlib
import json
import secrets
import socket
import subprocess

from harness.site import REPOSITORY
from harness.waiting import until

IMAGE = REPOSITORY / "build/vm"


class Machine:
    def __init__(self, folder):
        self.folder = folder
        subprocess.run(["cp", "--sparse=always", IMAGE / "disk", folder / "disk"], check=True)
        self.power_on()

    def power_on(self):
        (self.folder / "agent").unlink(missing_ok=True)
        options = {
            # Emulated: inside another VM, KVM may be on offer and then fail half way through the boot.
            "-machine": "q35,accel=tcg",
            "-smp": "2",
            "-m": "2048",
            "-display": "none",
            "-nic": "none",
            "-serial": "file:console",
            "-kernel": IMAGE / "kernel",
            "-initrd": IMAGE / "initrd",
            "-append": "root=/dev/vda rw console=ttyS0 quiet",
            "-drive": "file=disk,format=raw,if=virtio,cache=unsafe",
            "-chardev": "socket,id=agent,path=agent,server=on,wait=off",
        }
        devices = [
            "-device",
            "virtio-serial",
            "-device",
            "virtserialport,chardev=agent,name=org.qemu.guest_agent.0",
        ]
        arguments = [word for option in options.items() for word in option]
        self.qemu = subprocess.Popen(["qemu-system-x86_64", *arguments, *devices], cwd=self.folder)
        until((self.folder / "agent").exists, "QEMU to start")
        self.agent = socket.socket(socket.AF_UNIX)
        self.agent.connect(str(self.folder / "agent"))
        self.agent.settimeout(300)
        self.replies = self.agent.makefile()
        self.ask("guest-sync", id=secrets.randbelow(2**31))
        self.call("systemctl is-system-running --wait")

    def power_off(self):
        self.agent.sendall(b'{"execute": "guest-shutdown"}\n')
        self.qemu.wait(300)
        self.pull_the_plug()

    def pull_the_plug(self):
        self.qemu.kill()
        self.qemu.wait()
        self.replies.close()
        self.agent.close()

    def ask(self, command, **arguments):
        self.agent.sendall(json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n")
        return json.loads(self.replies.readline())["return"]

    def call(self, script, stdin=b""):
        """Runs `script` as root. Returns its exit code, and both of its streams."""
        request = {
            "path": "/bin/bash",
            "arg": ["-eo", "pipefail", "-c", f"exec 2>&1\n{script}"],
            "env": ["PATH=/usr/sbin:/usr/bin", "HOME=/root", "DEBIAN_FRONTEND=noninteractive"],
            "capture-output": True,
        } | ({"input-data": base64.b64encode(stdin).decode()} if stdin else {})
        pid = self.ask("guest-exec", **request)["pid"]
        status = until(lambda: (now := self.ask("guest-exec-status", pid=pid))["exited"] and now, script, 900)
        return status.get("exitcode"), base64.b64decode(status.get("out-data", "")).decode()

    def run(self, script, stdin=b""):
        code, output = self.call(script, stdin)
        assert code == 0, f"{script}\n{output[-3000:]}"
        return output.strip()

    def write(self, path, content):
        data = content if isinstance(content, bytes) else content.encode()
        piece = 4_000_000  # The agent refuses a message as large as the package.
        for start in range(0, max(len(data), 1), piece):
            self.run(f"cat {'>>' if start else '>'} {path}", data[start : start + piece])

    def await_output(self, script, text, seconds=120):
        until(lambda: text in self.call(script)[1], lambda: f"{text!r} in {self.call(script)}", seconds)

    def unit(self, name, key):
        return self.run(f"systemctl show --value --property {key} {name}")

    def runs(self, load):
        """Oldest first. None while the database is away."""
        with contextlib.suppress(json.JSONDecodeError):
            return json.loads(self.call(f"freshet runs {load} --json")[1])[::-1]

    def await_runs(self, load, *statuses):
        until(
            lambda: [run["status"] for run in self.runs(load) or []] == list(statuses),
            lambda: f"{statuses}, not {self.runs(load)}",
            120,
        )
        return self.runs(load)
