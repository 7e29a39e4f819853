"""What a raw vault keeps."""

import json
from datetime import UTC, date, datetime

import pytest

from harness.docs import code_block
from harness.lake import incremental
from harness.vault import Vault, hash_key, students, with_hub


def test_a_corrected_email_adds_one_version_and_the_old_one_can_still_be_queried(vault):
    vault.builds(
        {
            "hubs": {"student": {"key": "student_id", "from": "A_Shop.t"}},
            "satellites": {"student": {"parent": "student", "from": "A_Shop.t"}},
        },
        {"name": "t", "tags": ["academic"], "columns": {"email": {"tags": ["pii"]}}},
    )
    vault.land(
        "create table t (student_id int, email text)",
        "insert into t values (1, 'a@old'), (2, 'b@x'), (3, 'c@x')",
    )
    assert "hub_student: would have read 3, inserted 3" in vault.site.ok("run", "A_Vault", "--dry-run")
    assert vault.run() == {"hub_student": 3, "sat_student": 3}
    between = datetime.now(UTC).isoformat()
    vault.land("update t set email = 'a@new' where student_id = 1", "insert into t values (4, 'd@x')")
    assert vault.run() == {"hub_student": 1, "sat_student": 2}
    snapshots = vault.shop.snapshots()
    assert vault.run() == {"hub_student": 0, "sat_student": 0}
    assert vault.shop.snapshots() == snapshots

    first = "select email from raw_vault.sat_student_current where hk_student = '{}'"
    first = first.format("c4ca4238a0b923820dcc509a6f75849b")
    assert vault.sql(first) == [{"email": "a@new"}]
    assert vault.sql(first, "--as-of", between) == [{"email": "a@old"}]
    assert "no snapshot as old as" in vault.site.refused(
        1, "lake", "sql", first, "--as-of", "2020-01-01T00:00:00Z"
    )
    then = code_block("vault.md", "Asking about the past", "sql").replace("2027-01-04 23:00:00Z", between)
    assert vault.query(then) == [(1, "a@old"), (2, "b@x"), (3, "c@x")]
    assert vault.query(
        "select count(*), any_value(record_source) from sat_student "
        "semi join staging_shop.t on load_date = _loaded_at"
    ) == [(2, "A_Shop.t")]
    assert vault.query(
        "select comment from duckdb_columns() where (table_name, column_name) = ('sat_student', 'email') "
        "union all select comment from duckdb_tables() where table_name = 'sat_student' order by 1"
    ) == [("Tags: academic",), ("Tags: pii",)]
    assert "no problem in 2 vault tables" in vault.site.ok("lake", "check")


def test_a_change_of_case_adds_a_version_but_no_new_key_if_the_hub_ignores_case(vault):
    vault.builds(with_hub(students(track_deletes=True), case_sensitive=False))
    vault.land("create table t (id text, surname text)", "insert into t values ('ab1', 'garcia')")
    vault.land("update t set id = ' AB1'")
    vault.land("update t set surname = 'Garcia'")
    assert vault.run() == {"hub_student": 1, "sat_student": 2, "sat_student_status": 1}
    assert vault.history("surname") == [("ab1", "garcia"), ("ab1", "Garcia")]


def test_values_that_move_between_columns_or_become_empty_are_versions(vault):
    vault.builds()
    vault.land("create table t (id int, a text, b text)", "insert into t values (1, 'x||y', 'z')")
    for values in ["'x', 'y||z'", "null, 'x'", "'x', null", "'x', ''", "'x1:b0:', null"]:
        vault.land(f"update t set (a, b) = ({values})")
    assert vault.run()["sat_student"] == 6


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_hash_keys_follow_the_rule(vault, algorithm):
    hubs = {"number": ["n"], "name": ["s"], "day": ["d"], "all": ["n", "s", "d"]}
    vault.builds(
        {
            "hash": algorithm,
            "hubs": {name: {"key": key, "from": "A_Shop.t"} for name, key in hubs.items()},
            "links": {"pair": {"from": "A_Shop.t", "hubs": {"name": "s", "number": "n"}}},
        }
    )
    rows = [
        (1, "  Muñoz é ", date(2027, 1, 5)),
        (-(2**62), None, date(999, 12, 31)),
        (None, "x", None),
        (7, "", None),
    ]
    vault.land(
        "create table t (n bigint, s text, d date)",
        f"insert into t values (1, '  Muñoz é ', '2027-01-05'), ({-(2**62)}, null, '0999-12-31'),"
        " (null, 'x', null), (7, '', null), (null, ' ', null)",
    )
    vault.run()

    def keys(*indexes):
        parts = [[row[index] for index in indexes] for row in rows]
        return sorted({(hash_key(*key, algorithm=algorithm),) for key in parts if any(key)})

    assert vault.query("select hk_day from hub_day order by 1") == keys(2)
    assert vault.query("select hk_all from hub_all order by 1") == keys(0, 1, 2)
    assert vault.query("select hk_pair from link_pair order by 1") == keys(1, 0)
    # The link has rows with no name, which must not be orphans.
    blank = (hash_key(None, algorithm=algorithm),)
    assert vault.query("select hk_name from hub_name order by 1") == sorted([*keys(1), blank])
    assert {table["entity"]: table["rejected"] for table in vault.last()} == {
        "hub_number": 2,
        "hub_name": 3,
        "hub_day": 3,
        "hub_all": 1,
        "link_pair": 1,
    }
    assert "hub_day: warning: leaves out 3 rows of the landing of A_Shop.t by run 1, with no" in vault.output
    vault.site.ok("lake", "check")


def test_a_vault_can_have_links_roles_and_several_sources(vault):
    vault.builds(
        {
            "hubs": {
                "student": {"key": "id", "from": ["A_Shop.t", {"entity": "A_Shop.users", "key": "no"}]},
                "course": {"key": ["school", "code"]},
            },
            "links": {
                "tuition": {
                    "from": "A_Shop.lessons",
                    "hubs": {
                        "student": "pupil",
                        "mentor": {"hub": "student", "key": "tutor"},
                        "course": ["school", "code"],
                    },
                }
            },
            "satellites": {
                "fee": {
                    "parent": "tuition",
                    "from": "A_Shop.lessons",
                    "columns": "fee",
                    "track_deletes": True,
                }
            },
        },
        {"name": "t"},
        {"name": "users"},
        {"name": "lessons", "write": "merge", "primary_key": "n"},
    )
    vault.land(
        "create table t as select 1 as id",
        "create table users as select unnest(array['1', 'u2']) as no",
        "create table lessons (n, pupil, tutor, school, code, fee) as values (1, 1, 9, 'law', 101, 5)",
    )
    vault.land("update lessons set tutor = 8")
    vault.land("update lessons set tutor = 9, fee = 6")
    vault.run()
    assert vault.query("select id, record_source from hub_student order by 1") == [
        ("1", "A_Shop.t"),
        ("8", "A_Shop.lessons"),
        ("9", "A_Shop.lessons"),
        ("u2", "A_Shop.users"),
    ]
    first, second = hash_key(1, 9, "law", 101), hash_key(1, 8, "law", 101)
    assert vault.query(
        "select * exclude (record_source, load_date) from link_tuition order by load_date"
    ) == [
        (first, hash_key(1), hash_key(9), hash_key("law", 101)),
        (second, hash_key(1), hash_key(8), hash_key("law", 101)),
    ]
    assert vault.query("select hk_tuition, fee from sat_fee order by load_date") == [
        (first, 5),
        (second, 5),
        (first, 6),
    ]
    assert dict(
        vault.query("select hk_tuition, list(deleted order by load_date) from sat_fee_status group by 1")
    ) == {
        first: [False, True, False],
        second: [False, True],
    }
    assert "no problem in 5 vault tables" in vault.site.ok("lake", "check")

    assert vault.site.ok("lake", "lineage", "sat_fee_current").splitlines() == [
        "raw_vault.sat_fee",
        "  <- staging_shop.lessons (by A_Vault)",
        "       <- postgres lessons (by A_Shop)",
    ]
    steps = json.loads(vault.site.ok("lake", "lineage", "hub_student", "--json"))
    assert {step["source"] for step in steps if step["table"] == "raw_vault.hub_student"} == {
        "staging_shop.t",
        "staging_shop.users",
        "staging_shop.lessons",
    }
    assert vault.site.ok("lake", "lineage", "hub_course", "--format", "mermaid").splitlines() == [
        "flowchart LR",
        '  n1["staging_shop.lessons"] -->|"A_Vault"| n0["raw_vault.hub_course"]',
        '  n2["postgres lessons"] -->|"A_Shop"| n1["staging_shop.lessons"]',
    ]


@pytest.mark.parametrize(
    "entity", [incremental("append"), {"name": "t", "cursor": "at"}], ids=["append", "replace"]
)
def test_versions_of_one_landing_are_a_microsecond_apart_in_cursor_order(vault, entity):
    vault.builds(students(columns="v"), entity)
    vault.land(
        "create table t (id int, v text, at int)",
        "insert into t values (1, 'A', 30), (1, 'B', 20), (1, 'A', 9), (1, 'A', 10)",
    )
    vault.land("insert into t values (1, 'C', 40)")
    vault.run()
    assert vault.history("v") == [(1, "A"), (1, "B"), (1, "A"), (1, "C")]
    assert vault.query(
        "select epoch_us(load_end_date - load_date) from sat_student_history order by load_date limit 2"
    ) == [(1,), (1,)]


def test_an_old_version_that_lands_again_or_late_does_not_stay_current(vault):
    vault.builds(
        students(columns="v"),
        {"name": "t", "cursor": "at", "write": "replace_partition", "partition_by": "at"},
    )
    vault.land("create table t (id int, v text, at int)", "insert into t values (1, 'A', 1), (1, 'B', 5)")
    vault.land("insert into t values (2, 'X', 1)")
    assert vault.run()["sat_student"] == 3
    vault.land("insert into t values (1, 'late', 3)")
    vault.run()
    assert vault.history("v") == [(1, "A"), (1, "B"), (1, "late"), (1, "B"), (2, "X")]


def test_a_new_column_or_type_makes_no_false_version_and_hides_no_true_one(vault):
    vault.builds(students(columns=["grade"]))
    vault.land(
        "create table t (id int, grade int, phone text)",
        "insert into t values (1, 7, 'p1'), (2, 8, 'p2'), (3, 9, 'p3')",
    )
    vault.run()
    vault.builds(students(columns=["phone", "grade"]))
    assert vault.run()["sat_student"] == 0
    vault.land(
        "alter table t alter grade type numeric(12, 1), alter id type bigint",
        "insert into t values (4, 1.5, 'p4')",
        "delete from t where id = 3",
    )
    vault.land("insert into t values (3, 9, null)")
    assert vault.run()["sat_student"] == 1
    vault.land("update t set phone = 'new' where id = 2")
    assert vault.run()["sat_student"] == 1
    assert vault.history("grade::float, phone", "sat_student_current") == [
        (1, 7, None),
        (2, 8, "new"),
        (3, 9, None),
        (4, 1.5, "p4"),
    ]


def test_a_satellite_follows_the_type_that_its_source_is_given(vault):
    def as_type(type_):
        return {"name": "t", "columns": {"price": {"type": type_}, "note": {"type": type_}}}

    vault.builds(students(), as_type("VARCHAR"))
    vault.land(
        "create table t (id int, price numeric, note text)",
        "insert into t values (1, 9.5, 'n/a'), (2, 100.25, '1')",
    )
    vault.land("update t set note = '1'")
    vault.run()
    vault.builds(students(), as_type("DECIMAL(12,2)"))
    vault.land("insert into t values (3, 20, '1')")
    assert vault.run()["sat_student"] == 1
    assert "its column note stays text" in vault.output
    assert vault.query("select max(price)::text, max(note) from sat_student_history") == [("100.25", "n/a")]


def test_a_column_that_is_missing_for_a_while_makes_no_version(vault):
    vault.builds()
    vault.land("create table t (id, v, country) as values (1, 'A', 'DE'), (2, 'X', 'FR')")
    vault.run()
    vault.land("alter table t drop country", "update t set v = 'Y' where id = 2")
    vault.land("insert into t values (3, 'Z')")
    vault.run()
    vault.land("alter table t add country text", "update t set country = 'DE' where id = 1")
    vault.run()
    assert vault.history("v, country") == [(1, "A", "DE"), (2, "X", "FR"), (2, "Y", None), (3, "Z", None)]


@pytest.mark.parametrize("listed", [{}, {"columns": "v"}])
def test_columns_that_are_renamed_in_the_lake_keep_their_history(vault, listed):
    vault.builds(students(**listed))
    vault.land("create table t (id, v) as values (1, 'A'), (2, 'X')")
    vault.run()
    vault.land("update t set v = 'B' where id = 1")
    vault.builds(students(**listed), {"name": "t", "columns": {"no": {"from": "id"}, "w": {"from": "v"}}})
    vault.land("update t set v = 'C' where id = 1")
    vault.run()
    assert vault.history("v") == [(1, "A"), (1, "B"), (1, "C"), (2, "X")]


def test_a_column_that_is_excluded_later_makes_no_version(vault):
    vault.builds(students(), {"name": "t", "cursor": "secret"})
    vault.land("create table t (id, v, secret) as values (1, 'A', 11), (2, 'X', 22)")
    vault.run()
    vault.land("update t set v = 'B' where id = 1")
    vault.builds(students(), {"name": "t", "columns": {"secret": {"exclude": True}}})
    vault.land("update t set v = 'Y' where id = 2")
    vault.run()
    assert vault.history("v") == [(1, "A"), (1, "B"), (2, "X"), (2, "Y")]
    assert "no longer has the column secret, and the satellite keeps its history of it" in vault.output


def test_a_satellite_that_is_added_later_starts_from_what_the_lake_holds(vault):
    hub = {"hubs": students()["hubs"]}
    vault.builds(hub, incremental("merge"))
    vault.land("create table t (id int, v text, at int)", "insert into t values (1, 'A', 1), (2, 'X', 1)")
    vault.land("update t set v = 'B', at = 2 where id = 1")
    vault.run()
    vault.site.ok("run", "A_Tidy")
    vault.land("alter table t add w int", "update t set v = 'C', w = 3, at = 3 where id = 1")
    vault.builds(students())
    vault.run()
    assert vault.history("v, w") == [(1, "B", None), (1, "C", 3), (2, "X", None)]


def test_a_vault_reads_files_and_columns_with_unusual_names(folder):
    vault = Vault(folder)
    entity = {"name": "my.t", "path": "*", "extract": "incremental", "settle_seconds": 0}
    vault.builds(
        {
            "into": 'it\'s "raw"',
            "hubs": {"año-1": {"key": "hk", "from": "A_Shop.my.t", "track_deletes": True}},
            "satellites": {
                "s": {"parent": "año-1", "from": "A_Shop.my.t"},
                "later": {"parent": "año-1", "from": "A_Shop.none"},
            },
        },
        entity,
        entity | {"name": "none", "path": "none/*"},
    )
    folder.put("b.csv", 'hk,c0,version,"o\'dd ""x"""\n1,later,x,y\n2,gone,x,y\n')
    folder.put("a.csv", 'hk,c0,version,"o\'dd ""x"""\n1,earlier,x,y\n')
    vault.land()
    folder.put("b.csv", 'hk,c0,version,"o\'dd ""x"""\n1,later,x,y\n')
    vault.land()
    assert vault.run() == {"hub_año-1": 2, "sat_año-1_status": 3, "sat_s": 3}
    assert "A_Shop.none has no table yet" in vault.output
    assert vault.sql(
        '''select c0, version, columns('^o') from "it's ""raw""".sat_s_current order by c0'''
    ) == [{"c0": value, "version": "x", 'o\'dd "x"': "y"} for value in ("gone", "later")]
