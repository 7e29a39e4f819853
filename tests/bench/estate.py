"""A made-up estate with a past, written straight into the control database."""

import random

from harness.lake import sqlite

DOMAINS = ["Sales", "Finance", "Academic", "Operations", "People", "Marketing", "Logistics"]
SOURCES = [
    "Orders",
    "Invoices",
    "Registry",
    "Payroll",
    "Campaigns",
    "Shipments",
    "Customers",
    "Ledger",
    "Stock",
    "Tickets",
]

# A run every `step` minutes. One in 25 fails, and the next is a retry; a few of those are breaches.
HISTORY = """
    alter table freshet.runs disable trigger count_run;
    insert into freshet.runs (load, origin, slot, attempt, status, started_at, finished_at,
                              exit_code, reason, host, state_dir)
    select name, 'schedule', slot, 1 + (luck = 1)::int, case luck when 0 then 'failed' else 'succeeded' end,
           slot, slot + took, 3 * (luck = 0)::int, case luck when 0 then 'exit code 3' else '' end,
           'etl-1', '/'
    from (select name, abs(hashtext(name)) as own from freshet.loads) as loads,
         generate_series({runs}, 1, -1) as n,
    lateral (select date_trunc('hour', now()) + (own % {step} - n * {step}) * interval '1 minute' as slot,
                    (20 + own % 200 + abs(hashtext(name || n)) % 60) * interval '1 second' as took,
                    (own - n + {runs}) % 25 as luck) as run
    order by slot;
    update freshet.loads
    set (last_run_id, last_success, last_landing, typical_duration) = (
        select id, now(), now(), finished_at - started_at
        from freshet.runs where load = name order by id desc limit 1);
    update freshet.promises set promised_from = now() - interval '90 days';
    insert into freshet.spells
    select load, true, finished_at, finished_at + (10 + id % 200) * interval '1 minute'
    from freshet.runs
    where status = 'failed' and hashtext(id::text) % 20 = 0 and finished_at < now() - interval '4 hours';
    analyze"""


def build_estate(site, sql, loads, runs_each):
    """The first load lands a table for each of the others."""
    dice = random.Random(1)
    names = [f"{DOMAINS[n % 7]}_{SOURCES[n % 10]}{n // 70 + 1 if n >= 70 else ''}" for n in range(loads)]
    step = max(45, 24 * 60 * 88 // runs_each // 45 * 45)
    files = {
        name: {
            "command": "true",
            "owner": f"{name.split('_')[0].lower()}-data@example.org",
            "tags": dice.choice([[], [], ["pii"]]),
        }
        for name in names
    }
    sqlite(site.config / "shop.db", "create table t as select 1 as id, 'x' as name, 'x' as email")
    columns = {"email": {"description": "Personal address", "tags": ["pii"]}}
    files[names[0]] |= {
        "connection": {"type": "sqlite", "path": "shop.db"},
        "entities": [
            {"name": name.lower(), "table": "t", "description": "As the source has it", "columns": columns}
            for name in names
        ],
    }
    del files[names[0]]["command"]
    entries = {
        name: {
            "schedule": {"type": "intraday", "interval_minutes": step},
            "pools": dice.choice([[], [], ["erp"], ["warehouse"]]),
        }
        for name in names
    }
    site.configure(
        files,
        loads=entries,
        lease=600,
        pools={"erp": 4, "warehouse": 8},
        max_concurrent=32,
        retention={"runs_days": 365},
    )
    site.ok("migrate")
    site.ok("reload")
    sql(HISTORY.format(runs=runs_each, step=step))
    sql("vacuum freshet.runs")
    landing = site.spawn("run", names[0])
    output = landing.communicate()
    assert landing.returncode == 0, output
    return names
