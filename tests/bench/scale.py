"""Measures the scheduler as the loads and their history grow. Arguments are the numbers of loads."""

import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measuring import connect, cpu_seconds, peak_megabytes, pss_megabytes, report

from harness.site import Site
from harness.waiting import until

SIZES = (350, 3_500, 35_000, 100_000)
RUNS_EACH = 100
WATCHED_SECONDS = 60
DAY = 86_400
MOST_LOADS_FOR_LIVE_RELOAD = 3_500

HISTORY = f"""
    set session_replication_role = replica;  -- No triggers.
    set maintenance_work_mem = '1GB';
    create temporary table indexes as
    select indexrelid::regclass::text as name, pg_get_indexdef(indexrelid) as definition
    from pg_index where indrelid = 'freshet.runs'::regclass and not indisprimary;
    do $$ declare i record; begin
        for i in select * from indexes loop execute 'drop index ' || i.name; end loop; end $$;
    insert into freshet.runs (load, origin, slot, attempt, status, started_at, finished_at,
                              exit_code, host, state_dir, config_hash)
    select name, 'schedule', slot, 1, 'succeeded', slot, slot + '1 minute', 0, 'etl-1', '/', repeat('0', 64)
    from (select now() - days * interval '1 day' as slot
          from generate_series({RUNS_EACH}, 1, -1) as days) as slots,
         freshet.loads;
    do $$ declare i record; begin
        for i in select * from indexes loop execute i.definition; end loop; end $$;
    insert into freshet.run_counts select name, 'succeeded', {RUNS_EACH} from freshet.loads;
    update freshet.loads
    set last_run_id = (select max(id) from freshet.runs where load = name),
        last_success = now(), last_landing = now(), last_duration = '1 minute', typical_duration = '1 minute'
"""


def write_scheduler(site, loads, first):
    """Each load runs daily. They are spread evenly from `first` on, and at least one is due each second."""
    step = min(1, DAY / loads)
    entries = [
        f"  - domain: Area{number % 50}\n    source: Table{number}\n"
        f'    schedule: {{type: daily, local_time: "{first + timedelta(seconds=number * step):%H:%M:%S}"}}\n'
        for number in range(loads)
    ]
    settings = "timezone: UTC\nmax_concurrent: 32\nretention: {runs_days: 365}\n"
    site.write("_Scheduler.yml", f"{settings}defaults: {{expected_minutes: 0.1}}\nloads:\n{''.join(entries)}")


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def reload(site):
    """With more patience than a test has."""
    process = site.spawn("reload")
    output = process.communicate(timeout=600)
    assert process.returncode == 0, output


def start_delays(site, since, through):
    """Milliseconds from the slot to the clock that the command read."""
    with connect(site) as database:
        runs = database.execute(
            "select load, id, slot from freshet.runs where finished_at > %s and slot between %s and %s",
            (since, since, through),
        ).fetchall()
    return [
        1000 * (float((site.state / f"logs/{load}/{run}.log").read_text()) - slot.timestamp())
        for load, run, slot in runs
    ]


def measure_live_reloads(site, loads, first):
    """Each reload moves every load by a second, so a load is still due in each second."""
    since, times = datetime.now(UTC), []
    for seconds in range(1, 6):
        write_scheduler(site, loads, first + timedelta(seconds=seconds))
        times.append(timed(lambda: reload(site)))
        time.sleep(3.3)
    report(
        f"the same reload beside the daemon, {min(times):.2f} to {max(times):.2f}",
        statistics.median(times),
        "s",
        1,
    )
    report(
        "slot to command meanwhile, slowest", max(start_delays(site, since, datetime.now(UTC))), "ms", 1000
    )


def measure(site, loads):
    print(f"{loads} loads, {loads * RUNS_EACH} past runs")
    for number in range(loads):
        site.write(f"Area{number % 50}_Table{number}.yml", "command: [date, '+%s.%N']\n")
    write_scheduler(site, loads, datetime.now(UTC) + timedelta(hours=1))
    times = [timed(lambda: site.ok("validate")) for _ in range(3)]
    report("validate, median of 3", statistics.median(times), "s", 5)
    site.ok("migrate")
    reload(site)
    with connect(site) as database:
        database.execute(HISTORY)
        database.execute("vacuum analyze")
        database.execute("checkpoint")

    first = datetime.now(UTC)
    write_scheduler(site, loads, first)
    report("reload that moves every load, with no daemon", timed(lambda: reload(site)), "s")
    report("from start to ready", timed(site.start_daemon), "s")
    daemon = site.daemons[-1]
    pid = daemon.process.pid
    until(lambda: (daemon.metric("freshet_dispatch_lag_seconds") or 1) < 0.5, "it to catch up", 120)
    time.sleep(10)

    since, cpu = datetime.now(UTC), cpu_seconds(pid)
    time.sleep(WATCHED_SECONDS + 2)
    cpu = cpu_seconds(pid) - cpu
    delays = start_delays(site, since, since + timedelta(seconds=WATCHED_SECONDS))
    assert len(delays) >= WATCHED_SECONDS, delays
    report(f"slot to command, median of {len(delays)}", statistics.median(delays), "ms", 100)
    report("slot to command, slowest", max(delays), "ms", 100)
    report("the daemon's CPU time for each run", 1000 * cpu / len(delays), "ms")
    report("the daemon, PSS", pss_megabytes(pid), "MB", 400)
    report("/metrics", timed(lambda: daemon.get("/metrics")), "s")
    report("the daemon, peak RSS, with its start and that", peak_megabytes(pid), "MB", 600)
    report("status", timed(lambda: site.ok("status")), "s")
    if loads <= MOST_LOADS_FOR_LIVE_RELOAD:
        measure_live_reloads(site, loads, first)


def main():
    for loads in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory(prefix="freshet-bench-") as folder:
            site = Site(Path(folder))
            try:
                measure(site, loads)
            finally:
                site.close()


if __name__ == "__main__":
    main()
