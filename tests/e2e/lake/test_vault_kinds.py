"""Dependent keys, and multi-active and effectivity satellites."""

from harness.repair import erase
from harness.vault import hash_key, students


def orders(**link):
    return {
        "hubs": {"order": {"key": "order_id"}, "product": {"key": "product"}},
        "links": {"line": {"from": "A_Shop.t", "hubs": {"order": "order_id", "product": "product"}} | link},
        "satellites": {"line": {"parent": "line", "from": "A_Shop.t"}},
    }


def test_a_dependent_key_lets_one_order_have_the_same_product_twice(vault):
    vault.builds(orders(), {"name": "t", "primary_key": ["order_id", "line_no"]})
    assert "`dependent_keys: [line_no]`" in vault.site.ok("validate")
    vault.land(
        "create table t (order_id int, line_no text, product text, buyer text)",
        "insert into t values (7, '1a', 'pen', 'ana'), (7, '2', 'pen', 'bea')",
    )
    assert "with dependent_keys on the link" in vault.fails(65)

    vault.builds(orders(dependent_keys=["line_no"]))
    vault.run()
    assert vault.query("select * exclude (load_date, record_source) from link_line order by line_no") == [
        (hash_key(7, "pen", line), hash_key(7), hash_key("pen"), line) for line in ("1a", "2")
    ]
    vault.land("insert into t values (7, '1A', 'pen', 'ana')")
    assert "give the link `case_sensitive: false`" in vault.fails(65)
    vault.builds(orders(dependent_keys=["line_no"], case_sensitive=False))
    assert vault.run()["link_line"] == 0

    erase(vault.site, "t", "bea\n", column="buyer")
    assert vault.query("select line_no, buyer from link_line full join sat_line using (hk_line)") == [
        ("1a", "ana")
    ]


def test_a_multi_active_satellite_stores_the_whole_set_of_a_key_when_it_changes(vault):
    vault.builds(
        students(multi_active="kind") | {"pits": {"student": {"parent": "student", "satellites": "student"}}}
    )
    vault.land(
        "create table t (id int, kind text, phone text)",
        "insert into t values (1, 'home', '11'), (1, null, '12'), (2, 'home', '21')",
    )
    vault.land("delete from t where phone = '12'")
    assert vault.run()["sat_student"] == 4
    assert vault.query("select phone from sat_student_current order by 1") == [("11",), ("21",)]
    assert vault.query("select phone, load_end_date is null from sat_student_history order by all") == [
        ("11", False),
        ("11", True),
        ("12", False),
        ("21", True),
    ]
    # Neither a new column with no values nor a column that the source drops is a change.
    vault.land("alter table t add column note text", "insert into t values (3, 'home', '31')")
    vault.land("alter table t drop column phone")
    assert vault.run()["sat_student"] == 1

    vault.land("insert into t values (2, 'home', 'a'), (2, 'work', 'b'), (3, 'work', 'c')")
    assert "2 rows have the key ('2', 'home'), with different values" in vault.fails(65)
    vault.reset()
    assert vault.run()["sat_student"] == 2
    assert vault.query("select note from sat_student_with_ghost where note is not null") == [("c",)]
    vault.site.ok("lake", "check")


def test_an_effectivity_satellite_refuses_two_rows_for_one_driving_key(vault, sql):
    hubs = {"student": "id", "year": "year", "tutor": {"hub": "student", "key": "tutor"}}
    effectivity = {"driving_key": ["year", "student"]}
    vault.builds(
        {
            "hubs": {"student": {"key": "id"}, "year": {"key": "year"}},
            "links": {"tutoring": {"from": "A_Shop.t", "hubs": hubs}},
            "satellites": {
                "tutoring": {"parent": "tutoring", "from": "A_Shop.t", "effectivity": effectivity}
            },
        }
    )
    active = "select hk_tutoring, hk_year, hk_student from sat_tutoring_current where is_active order by 2"
    vault.land(
        "create table t (id int, year int, tutor int)",
        "insert into t values (1, 2026, 8), (1, 2027, 8), (null, null, 8), (null, null, 9)",
    )
    vault.land("update t set tutor = 9 where year = 2027")
    assert vault.run()["sat_tutoring"] == 4
    rows = {(hash_key(1, year, tutor), hash_key(year), hash_key(1)) for year, tutor in [(2026, 8), (2027, 9)]}
    assert set(vault.query(active)) == rows

    vault.land("insert into t values (1, 2026, 7)")
    assert "2 rows have the driving key ('2026', '1')" in vault.fails(65)
    vault.reset()
    vault.run()
    assert set(vault.query(active)) == rows

    vault.land("delete from t where tutor = 7", "update t set tutor = 6 where year = 2027")
    vault.run()
    vault.land("update t set tutor = 5 where year = 2027")
    vault.run()
    problems = vault.problems_without_file(sql, 1, "sat_tutoring")
    assert "2 rows that stay active beside another of the same driving key" in problems
