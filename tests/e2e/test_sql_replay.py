"""The simulation, which also makes the forecasts, changes each state exactly as the control schema does."""

import os
import subprocess

import pytest

from harness.site import BUILD

SEEDS = range(1, 1 + int(os.environ.get("FRESHET_TEST_REPLAY_SEEDS", 2)))
DAYS = 15
CHANGES = {
    "start",
    "retry",
    "missed slot",
    "dropped run",
    "reload",
    "rename",
    "trigger",
    "pause",
    "cancel",
    "mark",
}


@pytest.mark.parametrize("seed", SEEDS)
def test_postgres_has_the_simulated_state_after_every_step(site, seed):
    replay = subprocess.run(
        [BUILD / "bin/freshet-sql-replay", str(seed), str(DAYS)],
        env=site.environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert replay.returncode == 0, replay.stderr
    print(replay.stdout)
    assert {line.partition(":")[0] for line in replay.stdout.splitlines()} >= CHANGES
