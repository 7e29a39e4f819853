"""Random histories are landed in every write mode, and the vault is compared with a simple model."""

import os
import random
import time
from collections import defaultdict
from itertools import accumulate, pairwise

from harness.lake import ROWS_COMMIT, incremental
from harness.vault import hash_key
from harness.waiting import until

MERGED = {"write": "merge", "primary_key": "id"}
ENTITIES = {
    "replaced": {},
    "scanned": incremental("merge", deletes="scan"),
    "kept": MERGED | {"keep_deleted": True},
    "partitioned": {"write": "replace_partition", "partition_by": "course"},
    "replica": MERGED | {"extract": "cdc"},
    "log": {"extract": "cdc", "write": "append"},
}
VAULT = {
    "hubs": {"student": {"key": "id"}, "course": {"key": "course"}},
    "links": {
        f"by_{name}": {
            "from": f"A_Shop.{name}",
            "hubs": {"student": "id", "course": "course"},
            "track_deletes": True,
        }
        for name in ENTITIES
    },
    "satellites": {
        name: {"parent": "student", "from": f"A_Shop.{name}", "columns": "v", "track_deletes": True}
        for name in ENTITIES
    },
}


def versions(states):
    """By hash key, each value that differs from the one before."""
    history = defaultdict(list)
    for state in states:
        for key, value in state.items():
            if history[key][-1:] != [value]:
                history[key].append(value)
    return history


def deletions(states):
    seen = accumulate(map(set, states), set.union)
    return versions({key: key not in state for key in keys} for state, keys in zip(states, seen, strict=True))


def assert_follows(vault, name, states):
    def stored(table, key, value):
        return dict(vault.query(f"select {key}, list({value} order by load_date) from {table} group by 1"))

    values = [{hash_key(id_): v for id_, _, v in state} for state in states]
    pairs = [{hash_key(id_, course) for id_, course, _ in state} for state in states]
    assert stored(f"sat_{name}", "hk_student", "v") == versions(values), name
    assert stored(f"sat_{name}_status", "hk_student", "deleted") == deletions(values), name
    assert stored(f"sat_by_{name}_status", f"hk_by_{name}", "deleted") == deletions(pairs), name
    assert vault.query(f"select hk_by_{name} from link_by_{name} order by 1") == [
        (key,) for key in sorted(set().union(*pairs))
    ]


def random_statement(dice):
    id_, course, value = dice.randrange(6), dice.randrange(3), dice.choice(["'A'", "'B'", "'a'", "null"])
    upsert = (
        f"insert into t values ({id_}, {course}, {value}) on conflict (id) "
        "do update set (course, v, at) = (excluded.course, excluded.v, now())"
    )
    move = f"update t set id = {dice.randrange(6, 10**6)}, at = now() where id = {id_}"
    return dice.choices([upsert, f"delete from t where id = {id_}", move, "truncate t"], [24, 6, 2, 1])[0]


def test_the_history_is_the_same_however_the_vault_is_run(vault):
    dice, shop = random.Random(int(os.environ.get("SEED", "1"))), vault.shop
    shop.sql("create table t (id int primary key, course int, v text, at timestamptz default now())")
    shop.sql("insert into t values (0, 0, 'A'), (1, 0, 'B')")
    vault.builds(
        VAULT, *(keys | {"name": name, "table": "t", "allow_empty": True} for name, keys in ENTITIES.items())
    )
    landed = [shop.sql("select id, course, v from t")]
    logged = list(landed)
    vault.land()
    began = time.monotonic()
    vault.run()
    length = time.monotonic() - began

    killed = 0
    for round_ in range(int(os.environ.get("ROUNDS", "5"))):
        for _ in range(dice.randrange(4, 12)):
            logged.append(shop.sql(random_statement(dice), "select id, course, v from t"))
        landed.append(logged[-1])
        vault.land()
        if round_ % 2 == 0:
            killed += shop.run_and_kill(after=dice.uniform(0.2, 0.6) * length, load="A_Vault")
        for _ in range(dice.choice([0, 0, 1, 2])):
            vault.run()
    vault.run()
    assert killed > 0
    for name in ENTITIES:
        assert_follows(vault, name, logged if name == "log" else landed)
    assert vault.query("select id from hub_student order by 1") == sorted(
        {row[:1] for state in logged for row in state}
    )
    vault.site.ok("lake", "check")


def from_each_entity(prefix, **keys):
    return {f"{prefix}_{name}": keys | {"from": f"A_Shop.{name}"} for name in ENTITIES}


STATES = ["sat_scanned", "sat_scanned_status", "sat_log"]
CLASSES = ["sat_class_replaced", "sat_class_log"]
OTHER_KINDS = {
    "hubs": {
        "student": {"key": "id"},
        "course": {"key": "course"},
        "grade": {"key": "v", "case_sensitive": True},
    },
    "links": {
        "takes": {"from": "A_Shop.replaced", "hubs": {"student": "id", "course": "course"}},
        "earns": {
            "from": "A_Shop.scanned",
            "hubs": {"student": "id", "grade": "v"},
            "dependent_keys": "course",
        },
        "awards": {
            "from": "A_Shop.kept",
            "hubs": {"teaches": {"hub": "course", "key": "course"}, "grade": "v"},
        },
    },
    "satellites": from_each_entity("class", parent="course", multi_active="id", columns="v")
    | from_each_entity("takes", parent="takes", effectivity={"driving_key": "student"})
    | {name: VAULT["satellites"][name] for name in ("scanned", "log")},
    "pits": {
        "student": {"parent": "student", "satellites": [name.removeprefix("sat_") for name in STATES]},
        "course": {"parent": "course", "satellites": [name.removeprefix("sat_") for name in CLASSES]},
    },
    "bridges": {"peers": {"links": ["earns", "awards"]}},
}


def assert_has_each_set_of_a_class(vault, name, states):
    classes = [
        {hash_key(course): sorted((id_, v) for id_, c, v in state if c == course) for _, course, _ in state}
        for state in states
    ]
    stored = vault.query(
        f"""select hk_course, list(members order by load_date)
            from (select hk_course, load_date, list((id, v) order by id) as members
                  from sat_class_{name} group by all)
            group by all"""
    )
    assert dict(stored) == versions(classes), name


def assert_has_each_move_of_a_student(vault, name, states):
    moves = defaultdict(list)
    courses = [{id_: course for id_, course, _ in state} for state in [[], *states]]
    for before, after in pairwise(courses):
        for id_ in before | after:
            if before.get(id_) != after.get(id_):
                sides = [(False, before), (True, after)]
                moves[hash_key(id_)].append(
                    [(active, hash_key(id_, side[id_])) for active, side in sides if id_ in side]
                )
    stored = vault.query(
        f"""select hk_student, list(move order by load_date)
            from (select hk_student, load_date, list((is_active, hk_takes) order by is_active) as move
                  from sat_takes_{name} group by all)
            group by all"""
    )
    assert dict(stored) == moves, name


def test_the_other_kinds_of_table_equal_a_model_and_a_pit_equals_the_as_of_query(vault):
    dice, shop = random.Random(int(os.environ.get("SEED", "1"))), vault.shop
    shop.sql("create table t (id int primary key, course int, v text, at timestamptz default now())")
    shop.sql("insert into t values (0, 0, 'A'), (1, 0, 'B'), (2, 1, null)")
    vault.builds(
        OTHER_KINDS,
        *(keys | {"name": name, "table": "t", "allow_empty": True} for name, keys in ENTITIES.items()),
    )
    landed = []
    for round_ in range(int(os.environ.get("ROUNDS", "4"))):
        for _ in range(dice.randrange(3, 8) if round_ else 0):
            shop.sql(random_statement(dice))
        landed.append(shop.sql("select id, course, v from t"))
        vault.land()
        if dice.random() < 0.5:
            vault.run()
    vault.run()

    for name in ENTITIES:
        assert_has_each_set_of_a_class(vault, name, landed)
        assert_has_each_move_of_a_student(vault, name, landed)
    vault.assert_pit_equals_as_of_queries("pit_student", "hub_student", STATES)
    vault.assert_pit_equals_as_of_queries("pit_course", "hub_course", CLASSES)
    rows = set().union(*landed)
    paths = {
        (id_, course, other) for id_, course, v in rows for _, other, w in rows if v == w and v is not None
    }
    stored = vault.query(
        """select id, earns.course, hub.course, hk_grade from bridge_peers as bridge
           join hub_student using (hk_student)
           join (select hk_earns, course from link_earns) as earns using (hk_earns)
           join hub_course as hub on hub.hk_course = hk_teaches"""
    )
    assert {row[:3] for row in stored} == paths
    assert len(stored) == len(set(stored))
    vault.site.ok("lake", "check")


def test_a_commit_whose_reply_is_lost_has_landed_once(vault, proxy, sql):
    vault.builds()
    vault.land("create table t as select 1 as id, 'A' as v")
    vault.run()
    vault.land("update t set v = 'B'")
    vault.land("update t set v = 'A'")
    proxy.freeze_at(ROWS_COMMIT, deliver=True, then="COMMIT")
    process = vault.site.spawn("run", "A_Vault", environment=proxy.environment)
    until(
        lambda: sql(
            "select from freshet.landings where load = 'A_Vault' and inserted = 2 and status = 'landed'"
        ),
        "the commit",
    )
    proxy.drop_connections()
    assert "it has landed despite the error" in process.communicate(timeout=60)[0]
    assert vault.run()["sat_student"] == 0
    assert vault.history("v") == [(1, "A"), (1, "B"), (1, "A")]
