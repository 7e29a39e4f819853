"""freshet, xargs, cron and Airflow start the same 350 commands, all due at once. It needs root, for cron.

With the argument --without-airflow it takes five minutes, and not fifteen.
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from measuring import idle_cost, private_postgres, report
from peers import with_airflow
from stamps import LIMIT, LOADS, Stamps

from harness.site import Site, daily_at

ROUNDS = 5
# cron has no option for where its tables are. In a namespace, it sees only ours.
PRIVATE_CRON = """
for folder in /etc/cron.d /var/spool/cron/crontabs /run; do mount -t tmpfs -o mode=755 tmpfs $folder; done
cp "$0" /etc/cron.d/bench && mount --bind /dev/null /etc/crontab && exec cron -f
"""


def start_cron(folder, stamps, minutes):
    when = ",".join(str(time.localtime(minute).tm_min) for minute in minutes)
    lines = [f"{when} * * * * root {stamps.command(n)}\n".replace("%", r"\%") for n in range(LOADS)]
    (folder / "crontab").write_text('MAILTO=""\n' + "".join(lines))
    return subprocess.Popen(["unshare", "--mount", "sh", "-ec", PRIVATE_CRON, folder / "crontab"])


def start_freshet(site, stamps, slots):
    commands = {f"Bench_{number}": stamps.command(number) for number in range(LOADS)}
    schedule = daily_at(*(datetime.fromtimestamp(slot, UTC) for slot in slots))
    site.configure(
        commands, loads={name: {"schedule": schedule} for name in commands}, lease=600, max_concurrent=LIMIT
    )
    return site.start_daemon().process


def run_xargs(stamps):
    commands = "\0".join(map(stamps.command, range(LOADS)))
    slot = time.time()
    subprocess.run(["xargs", "-0", "-n1", f"-P{LIMIT}", "sh", "-c"], input=commands, text=True, check=True)
    return stamps.delays(slot, patience=10)


def race(folder, stamps):
    """They take turns, each minute: cron at its start, then freshet, then xargs."""
    minutes = [(time.time() + 5) // 60 * 60 + 60 * (1 + number) for number in range(ROUNDS)]
    rounds = {"cron": [], "freshet": [], "xargs": []}
    with contextlib.ExitStack() as cleanup:
        site = cleanup.enter_context(contextlib.closing(Site(folder / "freshet")))
        daemon = start_freshet(site, stamps, [minute + 15 for minute in minutes])
        cron = cleanup.enter_context(start_cron(folder, stamps, minutes))
        cleanup.callback(cron.terminate)
        for minute in minutes:
            rounds["cron"].append(stamps.delays(minute, patience=8))
            rounds["freshet"].append(stamps.delays(minute + 15, patience=20))
            rounds["xargs"].append(run_xargs(stamps))
        succeeded = site.ok("runs", "--limit", 10 * LOADS).count("succeeded")
        assert succeeded == ROUNDS * LOADS, succeeded
        groups = [lambda: [daemon.pid], lambda: private_postgres(site), lambda: [cron.pid]]
        return rounds, idle_cost(groups, seconds=30)


def report_starts(name, rounds):
    last = statistics.median(delays[-1] for delays in rounds)
    report(f"{name}: first start", statistics.median(delays[0] for delays in rounds), "s")
    report(f"{name}: last start, of {' '.join(f'{delays[-1]:.2f}' for delays in rounds)}", last, "s")
    return last


def report_idle(name, cost):
    report(f"{name}: idle PSS", cost[0], "MB")
    report(f"{name}: idle share of a core", cost[1], "%")
    return cost[0]


def main(folder):
    stamps = Stamps(folder / "stamps")
    rounds, costs = race(folder, stamps)
    last = {name: report_starts(name, delays) for name, delays in rounds.items()}
    daemon, postgres, _ = map(report_idle, ("freshet", "its Postgres", "cron"), costs)
    spans = {name: sorted(delays[-1] - delays[0] for delays in rounds[name]) for name in ("freshet", "cron")}
    for name, seconds in spans.items():
        report(
            f"{name}: first start to last, {seconds[0]:.2f} to {seconds[-1]:.2f}",
            statistics.median(seconds),
            "s",
        )
    report("last start, freshet over xargs", last["freshet"] / last["xargs"], "x", 5)
    report("last start, freshet over cron", last["freshet"] / last["cron"], "x", 1)
    for one_file in () if "--without-airflow" in sys.argv else (True, False):
        name = "Airflow, one file" if one_file else "Airflow, a file each"
        delays, costs = with_airflow.measure(folder / f"airflow-{one_file}", stamps, one_file)
        report(
            "last start, freshet over that",
            100 * last["freshet"] / report_starts(name, [delays]),
            "%",
            100 / 30,
        )
        airflow, its_postgres = map(report_idle, (name, "its Postgres"), costs)
        report("idle memory, freshet over that", 100 * daemon / airflow, "%", 100 / 40)
        report("the same, each with its Postgres", 100 * (daemon + postgres) / (airflow + its_postgres), "%")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="freshet-bench-") as temporary:
        main(Path(temporary))
