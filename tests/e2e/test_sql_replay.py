"""The simulation, which also makes the forecasts, changes each state exactly as the control schema does."""

import os
import subprocess

from harness.postgres import url
from harness.site import BUILD, SANITIZER_OPTIONS

SEEDS = range(1, 1 + int(os.environ.get("FRESHET_TEST_REPLAY_SEEDS", 3)))
DAYS = 15
CHANGES = {"start", "retry", "missed slot", "dropped run", "met condition", "cancelled run", "lost run"}
CHANGES |= {"reload", "rename", "trigger", "backfill", "pause", "mark"}


def test_postgres_has_the_simulated_state_after_every_step(postgres):
    made = set()
    for seed in SEEDS:
        replay = subprocess.run(
            [BUILD / "bin/freshet-sql-replay", str(seed), str(DAYS)],
            env=SANITIZER_OPTIONS | {"FRESHET_DATABASE": url(postgres.port, postgres.new_database())},
            capture_output=True,
            text=True,
            check=False,
        )
        assert replay.returncode == 0, f"seed {seed}: {replay.stderr}"
        print(f"seed {seed}:\n{replay.stdout}")
        made |= {line.partition(":")[0] for line in replay.stdout.splitlines()}
    assert made >= CHANGES
