"""What a raw vault refuses, and how it goes on."""

import json

import pytest

from harness.lake import stock_duckdb
from harness.vault import STUDENTS, hash_key, students

PAIRS = {
    "hub": {"hubs": {"pair": {"key": ["a", "b"], "from": "A_Shop.t"}}},
    "link": {
        "hubs": {"a": {"key": "a"}, "b": {"key": "b"}},
        "links": {"pair": {"from": "A_Shop.t", "hubs": {"a": "a", "b": "b"}}},
    },
}


def by_hand(vault, statement):
    address = vault.site.environment["FRESHET_DATABASE"]
    with stock_duckdb() as duck:
        duck.execute(f"attach 'ducklake:postgres:{address}' as lake (metadata_schema 'ducklake')")
        duck.execute("use lake.raw_vault").execute(statement)


@pytest.mark.parametrize("kind", PAIRS)
def test_two_keys_never_share_a_hash(vault, kind):
    vault.builds(PAIRS[kind], {"name": "t", "write": "append"})
    vault.land("create table t (a text, b text)", "insert into t values ('a||b', 'c'), ('a', 'b||c')")
    output = vault.fails(65)
    assert f"{kind}_pair: error:" in output
    assert "('A', 'B||C') and ('A||B', 'C')" in output

    vault.site.ok("lake", "reset", "A_Vault")
    assert vault.run()[f"{kind}_pair"] == 1
    assert "leaves out 1 row of the landing of A_Shop.t by run 1" in vault.output
    vault.land("insert into t values ('x', 'y')")
    assert vault.run()[f"{kind}_pair"] == 1

    # Now one of them is stored, and the reset is spent.
    vault.land("insert into t values ('A||B', 'c')")
    assert f"would share the hash key {hash_key('a', 'b||c')}" in vault.fails(65)


def test_what_is_stored_cannot_be_redefined(vault):
    vault.builds()
    assert "A_Shop.t has never landed; run A_Shop first" in vault.site.refused(1, "run", "A_Vault")
    vault.land("create table t as select 1 as id, 'x' as email, now() as load_date")
    assert "it would have the column load_date twice; list the others under columns:" in vault.fails(78)
    vault.builds(students(columns="emial"))
    assert "sat_student: error: A_Shop.t has no column 'emial'" in vault.fails(78)
    assert "did you mean email?" in vault.site.runs("A_Vault")[-1]["reason"]
    good = students(columns="email")
    vault.builds(good)
    vault.run()

    for change, message in [
        ({"hash": "sha256"}, "hub_student: error: its hash is sha256 now, and was md5"),
        ({"hubs": {"student": {"key": "email"}}}, "its key is (email) now, and was (id)"),
        (students(columns="email", key="email"), "its key is (email of staging_shop.t for hub_student) now"),
    ]:
        vault.builds(good | change)
        assert message in vault.fails(78)

    vault.builds(good | {"hash": "sha256", "into": "second"})
    assert vault.run() == {"hub_student": 1, "sat_student": 1}
    vault.builds(good)
    assert vault.run() == {"hub_student": 0, "sat_student": 0}
    vault.land("alter table t alter id type numeric(12, 2)")
    assert "its key id became DECIMAL(12,2) in A_Shop.t, and was INTEGER" in vault.fails(78)


def test_two_values_of_one_key_need_an_order(vault):
    vault.builds()
    vault.land(
        "create table t (id text, v int)", "insert into t values ('a', 1), ('a', 1), ('b', 1), ('B', 2)"
    )
    assert "2 rows have the key ('B'), with different values" in vault.fails(65)
    vault.site.ok("lake", "reset", "A_Vault")
    assert vault.run() == {"hub_student": 2, "sat_student": 1}


def test_a_column_that_the_source_has_lost_writes_no_false_history(vault):
    vault.builds(students(columns=["v", "email"], track_deletes=True))
    vault.land("create table t as select 1 as id, 'A' as v, 'x' as email")
    vault.run()
    vault.land("alter table t rename email to mail")
    assert "the source no longer has the column email" in vault.fails(78)
    vault.builds(students(columns="v", track_deletes=True))
    assert vault.run()["sat_student"] == 0

    vault.land("alter table t rename id to sid")
    assert "the source no longer has the column id" in vault.fails(78)
    vault.builds(
        students(columns="v", track_deletes=True), {"name": "t", "query": "select sid as id, 'B' as v from t"}
    )
    vault.land()
    vault.site.ok("lake", "reset", "A_Vault")
    assert vault.run() == {"hub_student": 0, "sat_student": 1, "sat_student_status": 0}


def test_maintenance_keeps_what_is_unread_and_another_expiry_is_reported(vault):
    vault.builds(students(track_deletes=True), {"name": "t", "write": "merge", "primary_key": "id"})
    vault.land("create table t (id int, v text)", "insert into t values (1, 'A'), (2, 'X'), (3, 'Y')")
    vault.run()
    for value in "BC":
        vault.land(f"update t set v = '{value}' where id = 1")
    assert "that A_Vault has yet to read" in vault.site.ok("run", "A_Tidy")
    assert vault.run()["sat_student"] == 2
    assert "yet to read" not in vault.site.ok("run", "A_Tidy")
    assert vault.shop.snapshots() < 6

    vault.land(
        "update t set v = 'lost' where id = 1",
        "update t set v = 'Z' where id = 2",
        "delete from t where id = 3",
    )
    vault.land("update t set v = 'E' where id = 1")
    by_hand(vault, "call ducklake_expire_snapshots('lake', older_than => now())")
    output = vault.fails(78)
    assert "it has expired unread. `freshet lake reset A_Vault` lets the next run leave out" in output
    vault.site.ok("lake", "reset", "A_Vault")
    vault.run()
    assert vault.history("v") == [*((1, v) for v in "ABCE"), (2, "X"), (2, "Z"), (3, "Y")]
    assert vault.history("deleted", "sat_student_status_current") == [(1, False), (2, False), (3, True)]


def test_check_finds_what_was_broken_by_hand(vault):
    vault.builds(STUDENTS)
    vault.land("create table t as select n as id, 'x' as v from generate_series(1, 3) as n")
    vault.run()
    by_hand(
        vault,
        """insert into hub_student from hub_student where id = 1;
           update hub_student set hk_student = null where id = 2;
           insert into sat_student from sat_student where hk_student = md5('3')""",
    )
    result = vault.site.call("lake", "check", "--json")
    assert result.returncode == 1
    assert [(found["table"], found["problem"]) for found in json.loads(result.stdout)] == [
        ("raw_vault.hub_student", "it has 1 row with no hash key or no load_date"),
        ("raw_vault.hub_student", f"it has 1 row with the hash key of another, such as {hash_key(1)}"),
        (
            "raw_vault.sat_student",
            f"it has 1 row whose hk_student is not in raw_vault.hub_student, such as {hash_key(2)}",
        ),
        (
            "raw_vault.sat_student",
            f"it has 1 row with the hash key and load_date of another, such as {hash_key(3)}",
        ),
    ]

    by_hand(vault, "drop table sat_student")
    assert "raw_vault.sat_student has been dropped" in vault.fails(78)
