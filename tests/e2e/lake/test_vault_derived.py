"""Point-in-time tables and bridges, and what the other commands do with them."""

import json

import psycopg

from harness.docs import code_block
from harness.lake import data_as_of
from harness.repair import erase, newest_snapshot, restore
from harness.search import places_with
from harness.trial import counts, tried
from harness.vault import hash_key
from harness.waiting import until

ENTITIES = [{"name": "t", "primary_key": "id", "write": "merge"}, {"name": "courses"}]
RAW = {
    "hubs": {"student": {"key": "id"}, "course": {"key": "course"}, "teacher": {"key": "teacher"}},
    "links": {
        "enrolment": {"from": "A_Shop.t", "hubs": {"student": "id", "course": "course"}},
        "teaching": {"from": "A_Shop.courses", "hubs": {"course": "course", "teacher": "teacher"}},
    },
    "satellites": {
        "student": {"parent": "student", "from": "A_Shop.t", "columns": "email", "track_deletes": True},
        "phones": {"parent": "student", "from": "A_Shop.t", "multi_active": "course", "columns": "email"},
    },
}
DERIVED = RAW | {
    "pits": {"student": {"parent": "student", "satellites": ["student", "student_status", "phones"]}},
    "bridges": {"student_teacher": {"links": ["enrolment", "teaching"]}},
}


def land_first_rows(vault, model):
    vault.builds(model, *ENTITIES)
    vault.land(
        "create table t (id int, course int, email text)",
        "insert into t values (1, 10, 'ana@a.org'), (2, 20, 'bea@a.org')",
        "create table courses (course int, teacher text)",
        "insert into courses values (10, 'x'), (20, 'y')",
    )
    vault.run()


def assert_is_right(vault, *pairs):
    vault.assert_pit_equals_as_of_queries("pit_student", "hub_student", ["sat_student", "sat_student_status"])
    assert vault.query("select hk_student, hk_teacher from bridge_student_teacher order by all") == sorted(
        (hash_key(student), hash_key(teacher)) for student, teacher in pairs
    )


def test_they_can_be_added_later_change_no_other_table_and_catch_up_after_a_time_without_them(vault):
    site = vault.site
    land_first_rows(vault, RAW)
    before = vault.query("from sat_student_current order by all")
    vault.builds(DERIVED)
    assert {table: rows for table, rows in vault.run().items() if rows} == {
        "pit_student": 2,
        "bridge_student_teacher": 2,
    }
    assert vault.query("from sat_student_current order by all") == before
    assert vault.query("select hk_student, email from sat_student_with_ghost where email is null") == [
        ("0" * 32, None)
    ]
    assert (
        len(
            vault.query(
                code_block("vault.md", "Point-in-time tables", "sql").replace("2027-01-04", "2999-01-04")
            )
        )
        == 2
    )

    def sources(table):
        steps = json.loads(site.ok("lake", "lineage", table, "--json"))
        return {step["source"] for step in steps if step["table"].startswith("raw_vault")}

    assert sources("pit_student") == sources("sat_student_with_ghost") == {"staging_shop.t"}
    assert sources("bridge_student_teacher") == {"staging_shop.t", "staging_shop.courses"}
    assert data_as_of(site, "raw_vault.bridge_student_teacher") == min(
        map(vault.shop.as_of, ["t", "courses"])
    )

    vault.builds(RAW)
    vault.land("update t set email = 'new@a.org', course = 20 where id = 1")
    vault.run()
    site.ok("lake", "check")
    vault.builds(DERIVED)
    report = tried(site, "A_Vault")
    assert (counts(report["pit_student"]), counts(report["bridge_student_teacher"])) == ((0, 0, 0), (1, 1, 0))
    vault.run()
    assert_is_right(vault, (1, "x"), (1, "y"), (2, "y"))

    vault.builds(DERIVED | {"pits": {"student": {"parent": "student", "satellites": "student"}}})
    assert "give the table another name" in vault.fails(78)


def test_a_restore_and_an_erasure_reach_them(vault, postgres):
    site = vault.site
    land_first_rows(vault, DERIVED)
    good, pit = newest_snapshot(vault.shop), vault.query("from pit_student order by all")
    vault.land("update t set email = 'new@a.org' where id = 1", "insert into courses values (10, 'z')")
    vault.run()
    restore(site, "pit_student", good)
    assert vault.query("from pit_student order by all") == pit
    assert_is_right(vault, (1, "x"), (2, "y"))
    vault.run()
    assert_is_right(vault, (1, "x"), (1, "z"), (2, "y"))

    assert places_with(hash_key(1), site, postgres)
    assert "raw_vault.pit_student: loses 2 rows" in erase(site, "t", "1\n", column="id")
    assert_is_right(vault, (2, "y"))
    assert not places_with(hash_key(1), site, postgres)
    site.ok("lake", "check")


def test_lake_check_finds_wrong_rows_and_a_reset_computes_them_anew(vault, sql):
    land_first_rows(vault, DERIVED)
    vault.land("update t set course = 20")
    vault.run()
    problems = vault.problems_without_file(sql, 0, "pit_student", "link_enrolment")
    assert "raw_vault.bridge_student_teacher: it has 1 row that its tables do not give" in problems
    assert "raw_vault.pit_student: it has 2 rows too few" in problems
    vault.reset()
    vault.run()
    vault.site.ok("lake", "check")


def test_a_version_that_is_committed_after_a_later_one_still_gets_its_place_in_the_pit(vault):
    shop = vault.shop
    slow = {"name": "slow", "query": "select id, v from t where pg_advisory_xact_lock_shared(1) is not null"}
    vault.builds(
        {
            "hubs": {"student": {"key": "id"}},
            "satellites": {
                "fast": {"parent": "student", "from": "A_Shop.t"},
                "slow": {"parent": "student", "from": "A_Slow.slow"},
            },
            "pits": {"student": {"parent": "student", "satellites": ["fast", "slow"]}},
        },
        others={"A_Slow": {"connection": shop.connection, "entities": [slow]}},
    )
    vault.land("create table t as select 1 as id, 'A' as v")
    vault.site.ok("run", "A_Slow")
    shop.sql("update t set v = 'B'")
    with psycopg.connect(vault.site.environment["SHOP"]) as lock:
        lock.execute("select pg_advisory_xact_lock(1)")
        process = vault.site.spawn("run", "A_Slow")
        until(
            lambda: shop.sql("select from pg_locks where locktype = 'advisory' and not granted"), "the read"
        )
        vault.land()
        vault.run()
    process.communicate(timeout=60)
    vault.run()
    assert vault.query("select (select max(load_date) from sat_slow) < max(load_date) from sat_fast") == [
        (True,)
    ]
    vault.assert_pit_equals_as_of_queries("pit_student", "hub_student", ["sat_fast", "sat_slow"])
