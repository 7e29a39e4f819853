"""Airflow 3 with the LocalExecutor on Postgres, tuned for a burst as its scheduler's manual advises."""

import contextlib
import os
import signal
import subprocess
import time
from datetime import UTC, datetime

from measuring import idle_cost
from stamps import LIMIT, LOADS

from harness.ports import reserve_port
from harness.postgres import PASSWORD, Postgres
from harness.processes import family_of, signal_all
from harness.site import REPOSITORY
from harness.waiting import until

PROGRAMS = REPOSITORY / "build/airflow/bin"
HEADING = """
from datetime import datetime
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
"""
ONE_DAG = """
with DAG({name!r}, schedule={schedule!r}, start_date=datetime.fromisoformat({start!r}), catchup=False):
    BashOperator(task_id="load", bash_command={command!r}, do_xcom_push=False)
"""


def settings(home, postgres, port):
    options = {
        "core": {
            "executor": "LocalExecutor",
            "parallelism": LIMIT,
            "load_examples": False,
            "dags_are_paused_at_creation": False,
            "execution_api_server_url": f"http://127.0.0.1:{port}/execution/",
        },
        "database": {
            "sql_alchemy_conn": f"postgresql+psycopg2://freshet:{PASSWORD}@127.0.0.1:{postgres.port}/postgres"
        },
        "api": {"host": "127.0.0.1", "port": port, "workers": 1},
        "api_auth": {"jwt_secret": "only-for-this-benchmark-" * 3},
        "scheduler": {
            "max_dagruns_to_create_per_loop": LIMIT * 2,
            "max_dagruns_per_loop_to_schedule": LIMIT * 2,
            "max_tis_per_query": LIMIT,
        },
        # Or parsing would take the cores from the burst, and from the idle figure.
        "dag_processor": {"min_file_process_interval": 3600},
    }
    return {
        "PATH": f"{PROGRAMS}:{os.environ['PATH']}",
        "AIRFLOW_HOME": str(home),
        "DO_NOT_TRACK": "1",
        "PGOPTIONS": "-c datestyle=iso -c intervalstyle=postgres -c timezone=UTC",
    } | {
        f"AIRFLOW__{section}__{key}".upper(): str(value)
        for section, keys in options.items()
        for key, value in keys.items()
    }


def write_dags(folder, stamps, slot, one_file):
    due = datetime.fromtimestamp(slot, UTC)
    start = datetime.now(UTC).isoformat()
    dags = [
        ONE_DAG.format(
            name=f"load_{n}",
            schedule=f"{due.minute} {due.hour} * * *",
            start=start,
            command=stamps.command(n),
        )
        for n in range(LOADS)
    ]
    folder.mkdir()
    for number, text in enumerate(["".join(dags)] if one_file else dags):
        (folder / f"loads_{number}.py").write_text(HEADING + text)
    warm_up = ONE_DAG.format(name="warm_up", schedule="@once", start=start, command="true")
    (folder / "warm_up.py").write_text(HEADING + warm_up)


def measure(home, stamps, one_file):
    """The delays, and what Airflow and its Postgres cost while they wait."""
    with contextlib.ExitStack() as cleanup:
        postgres = Postgres("--max_connections=200")
        cleanup.callback(postgres.destroy)
        home.mkdir()
        log = cleanup.enter_context((home / "log").open("w"))
        options = {"env": settings(home, postgres, reserve_port()), "stdout": log, "stderr": log}
        subprocess.run(["airflow", "db", "migrate"], check=True, **options)
        slot = (time.time() + (80 if one_file else 120)) // 60 * 60 + 60
        write_dags(home / "dags", stamps, slot, one_file)
        services = []
        for command in (["api-server"], ["dag-processor"], ["scheduler", "--skip-serve-logs"]):
            services.append(cleanup.enter_context(subprocess.Popen(["airflow", *command], **options)))
            cleanup.callback(lambda pid=services[-1].pid: signal_all(family_of(pid), signal.SIGKILL))

        def count(rows):
            return postgres.sql("postgres", f"select count(*) from {rows}")[0][0]

        def is_warm():
            time.sleep(1)
            return count("dag") == LOADS + 1 and count("dag_run where state = 'success'") == 1

        until(is_warm, "Airflow to parse every DAG, and to run one", slot - time.time() - 35)
        time.sleep(slot - time.time() - 33)
        groups = [
            lambda: [pid for service in services for pid in family_of(service.pid)],
            lambda: family_of(postgres.process.pid),
        ]
        idle = idle_cost(groups, seconds=30)
        delays = stamps.delays(slot, patience=900)
        until(lambda: count("dag_run where state = 'success'") == LOADS + 1, "every run to succeed", 120)
        return delays, idle
