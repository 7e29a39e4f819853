"""Gives a lake the records that a year of nights with maintenance would leave, without running them.

The landings are kept for the whole year, the runs for 90 days, and the snapshots and their files for 30 days.
Only the records are copied. The files that they name are replaced already, so no landing reads them.
"""

NIGHTS, NIGHTS_OF_RUNS, NIGHTS_OF_SNAPSHOTS = 365, 90, 30


def copies(table, count, changes, rows="true"):
    """`changes` has pairs of a column and its value in copy number n."""
    return f"""
        insert into {table} overriding system value
        select copy.* from {table} as t, generate_series(1, {count}) as n,
             jsonb_populate_record(t, jsonb_build_object({changes})) as copy
        where {rows}"""


def add_a_year(sql, snapshot_before_night):
    """Repeats the records of all that was committed after that snapshot."""
    ((last_snapshot, next_file),) = sql(
        "select max(snapshot_id), max(next_file_id) from ducklake.ducklake_snapshot"
    )
    snapshot_id = f"'snapshot_id', t.snapshot_id + n * {last_snapshot - snapshot_before_night}"
    is_of_the_night = f"t.snapshot_id > {snapshot_before_night}"
    file_id = f"'data_file_id', t.data_file_id + n * {next_file}"
    is_replaced = (
        "t.data_file_id in (select data_file_id from ducklake.ducklake_data_file where end_snapshot > 0)"
    )
    statements = [
        "set session_replication_role = replica",  # No triggers.
        copies(
            "freshet.runs",
            NIGHTS_OF_RUNS,
            "'id', t.id - n * 1000000",
            f"t.id in (select run_id from freshet.landings where snapshot > {snapshot_before_night})",
        ),
        copies(
            "freshet.landings",
            NIGHTS,
            "'id', t.id - n * 1000000, 'run_id', t.run_id - n * 1000000",
            f"t.snapshot > {snapshot_before_night}",
        ),
        copies("ducklake.ducklake_file_column_stats", NIGHTS_OF_SNAPSHOTS, file_id, is_replaced),
        copies("ducklake.ducklake_data_file", NIGHTS_OF_SNAPSHOTS, file_id, is_replaced),
        copies("ducklake.ducklake_snapshot_changes", NIGHTS_OF_SNAPSHOTS, snapshot_id, is_of_the_night),
        copies(
            "ducklake.ducklake_snapshot",
            NIGHTS_OF_SNAPSHOTS,
            f"{snapshot_id}, 'next_file_id', (n + 1) * {next_file}",
            is_of_the_night,
        ),
    ]
    sql("; ".join(statements))
    sql("vacuum analyze")
