import json
import re

import pytest
from machine import Machine

from harness.docs import code_block
from harness.site import NEVER, REPOSITORY

(PACKAGE,) = (REPOSITORY / "build").glob("freshet_*.deb")


def steps_of(heading):
    """The commands under a heading of the deployment page, as root would type them."""
    block = code_block("deployment.md", heading, "sh")
    return (
        re.sub(r"sudo -u (\S+)", r"runuser -u \1 --", block).replace("sudo ", "").replace("apt ", "apt -y ")
    )


class Host(Machine):
    def follow(self, heading):
        return self.run(f"cd /root\n{steps_of(heading)}")

    def configure(self, load, command, folder="/etc/freshet/config", **keys):
        """Makes `load` the only load."""
        domain, source = load.split("_")
        entry = {"domain": domain, "source": source, "schedule": NEVER} | keys
        scheduler = {"timezone": "UTC", "retry_policy": {"max_attempts": 0}, "loads": [entry]}
        self.write(f"{folder}/{load}.yml", json.dumps({"command": command}))
        self.write(f"{folder}/_Scheduler.yml", json.dumps(scheduler))

    def deploy(self, load, command, **keys):
        self.configure(load, command, **keys)
        self.run("systemctl reload freshet")

    def start_waiting_load(self, load):
        self.deploy(
            load, f"echo >> /tmp/{load}.starts; until [ -e /tmp/{load}.go ]; do sleep 0.2; done; echo done"
        )
        self.run(f"freshet trigger {load}")
        self.await_output(f"wc -l /tmp/{load}.starts", "1 ")


@pytest.fixture(scope="session")
def vm(tmp_path_factory):
    """One VM for all the tests, which leave its services running as they found them."""
    host = Host(tmp_path_factory.mktemp("vm"))
    try:
        host.write(f"/root/{PACKAGE.name}", PACKAGE.read_bytes())
        host.follow("Install")
        yield host
    finally:
        host.pull_the_plug()
        (host.folder / "disk").unlink()
