"""What `freshet init` writes works."""

import json
import os
import subprocess

import pytest
import yaml

from harness.git import commit_all, git
from harness.site import BINARY

CRONTAB = """# m h dom mon dow command
PGPASSWORD=hunter2
# The night's export
30 2 * * mon-fri  echo "it's $(date +\\%Y)" > /dev/null
*/20 * * * * /opt/etl/poll.sh
@reboot /opt/etl/warm.sh
"""


def test_a_new_folder_is_valid_runs_and_is_never_overwritten(site):
    site.ok("init", "config", "--timezone", "Europe/Madrid")
    assert site.ok("validate", "--strict") == "valid: 2 loads\n"
    assert "run 1 of Example_Hello" in site.ok("run", "Example_Hello")
    assert json.loads((site.config / ".schemas/load.json").read_text()) == json.loads(
        site.ok("schema", "load")
    )

    (site.config / "Example_Hello.yml").unlink()
    assert "exists already" in site.refused(1, "init", "config")
    assert not (site.config / "Example_Hello.yml").exists()
    assert "did you mean Europe/Madrid?" in site.refused(2, "init", "other", "--timezone", "europe/madrid")


@pytest.mark.parametrize("folder", [".", "data loads/config"])
def test_the_hook_judges_what_is_staged(site, folder, monkeypatch):
    git(site.folder, "init", "--quiet")
    site.ok("init", folder)
    config = site.folder / folder
    git(site.folder, "config", "core.hooksPath", f"{folder}/.githooks")
    monkeypatch.setenv("PATH", f"{BINARY.parent}:{os.environ['PATH']}")
    commit_all(site.folder)

    (config / "Example_Hello.yml").write_text("comand: ls")
    git(site.folder, "add", "--all")
    (config / "Example_Hello.yml").write_text("command: ls")
    with pytest.raises(subprocess.CalledProcessError):
        git(site.folder, "commit", "--message=Break it")
    commit_all(site.folder)


def test_the_workflows_own_commands_work_on_a_pull_request(site):
    site.ok("init", "config")
    commit_all(site.config)
    site.write("Example_Hello.yml", "command: ls")
    commit_all(site.config)
    workflow = yaml.safe_load((site.config / ".github/workflows/freshet.yml").read_text())
    lines = [line for step in workflow["jobs"]["check"]["steps"] for line in step.get("run", "").splitlines()]
    commands = [line.split(" > ")[0] for line in lines if line.startswith("freshet ")]
    environment = site.environment | workflow["env"] | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    output = subprocess.check_output(
        " && ".join(commands), shell=True, cwd=site.config, env=environment, text=True
    )
    assert "### freshet: 1 load changed" in output
    assert "every promise holds" in output


def test_a_crontab_becomes_loads_and_what_cannot_is_listed(site):
    (site.folder / "crontab").write_text(CRONTAB)
    assert "crontab:6: not converted: @reboot" in site.ok(
        "init", "config", "--from-crontab", "crontab", "--timezone", "UTC"
    )
    assert site.ok("validate", "--strict") == "valid: 2 loads\n"
    assert [path for path in site.config.glob("*.yml") if "hunter2" in path.read_text()] == []
    week = json.loads(site.ok("plan", "--from", "2027-01-04", "--load", "Cron_echo", "--json"))
    assert [slot["slot"] for slot in week] == [f"2027-01-0{day}T02:30:00Z" for day in range(4, 9)]
    site.ok("run", "Cron_echo", environment={"PGPASSWORD": "hunter2"})
