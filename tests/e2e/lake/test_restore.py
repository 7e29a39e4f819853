"""`freshet lake restore` undoes landings, in a table and in a vault."""

import json

from harness.checks import APPENDS, COLUMNS, COPIES, entities, live
from harness.lake import incremental
from harness.repair import newest_snapshot, restore
from harness.vault import students


def test_after_a_restore_the_next_run_makes_the_table_equal_the_source_in_each_write_mode(shop):
    shop.sql(
        f"create table t ({COLUMNS}, v text)",
        "insert into t select n, n % 2, now() - interval '2 days', 'good' from generate_series(1, 9) as n",
    )
    ways = COPIES | {"appended": APPENDS["appended"]}
    shop.lands(*entities(ways))
    shop.run()
    good, rows, as_of = (
        newest_snapshot(shop),
        shop.sql("select id, v from t order by 1"),
        shop.as_of("scanned"),
    )
    shop.sql(
        "update t set v = 'bad', at = now() - interval '1 day' where id < 4",
        "delete from t where id = 9",
        "insert into t values (10, 0, now(), 'bad')",
    )
    shop.run()
    for table in ways:
        restore(shop.site, table, good)
        assert live(shop, table, "id, v") == rows, table
    assert shop.as_of("scanned") == as_of
    assert json.loads(shop.site.ok("history", "--json"))[0]["detail"] == f"staging_shop.appended to {good}"
    # The repair leaves the cursor below the watermark of the bad landing.
    shop.sql("update t set v = 'mended' where v = 'bad'")
    shop.run()
    source = shop.sql("select id, v from t order by 1")
    for table in COPIES:
        assert live(shop, table, "id, v") == source, table
    assert live(shop, "appended", "id, v") == sorted({*rows, *source})


def test_a_restore_that_cannot_work_changes_nothing_and_a_restore_keeps_a_later_mask(folder):
    site = folder.site
    folder.put("a.csv", "id,card\n1,4111-1111\n")
    folder.takes(extract="incremental")
    folder.run()
    good = newest_snapshot(folder)
    assert "nothing to restore" in restore(site, "t", good, 1)
    assert "had not landed yet" in restore(site, "t", 0, 1)
    assert "has no snapshot 99" in restore(site, "t", 99, 1)
    assert (newest_snapshot(folder), len(site.runs())) == (good, 1)
    folder.put("a.csv", "id,card\n2,4222-2222\n")
    folder.takes(extract="incremental", columns={"card": {"mask": {"keep_last": 4}}})
    folder.run()
    assert "would be restored" in site.ok("lake", "restore", "t", "--to", good, "--dry-run")
    restore(site, "t", good)
    assert folder.values() == [("1", "*****1111")]
    folder.run()
    assert folder.values() == [("2", "*****2222")]
    site.configure({"A_Tidy": {"maintenance": {"keep_snapshots_days": 0}}})
    site.ok("run", "A_Tidy")
    assert "it has expired" in restore(site, "t", good, 1)


def test_a_vault_skips_a_landing_that_is_undone_and_can_be_made_to_forget_one_that_it_has_read(vault):
    shop = vault.shop
    vault.builds(students(columns=["v"], track_deletes=True), incremental("merge", deletes="scan"))
    vault.land(f"create table t ({COLUMNS}, v text)", "insert into t (id, v) values (1, 'good')")
    vault.run()
    good = newest_snapshot(shop)
    vault.land("update t set v = 'unread', at = now()")
    assert "A_Vault" not in restore(shop.site, "t", good)
    vault.land("update t set v = 'bad', at = now()", "insert into t (id, v) values (2, 'bad')")
    vault.run()
    assert vault.history("v") == [(1, "good"), (1, "bad"), (2, "bad")]
    assert f"freshet lake restore raw_vault.hub_student --to {good}" in restore(shop.site, "t", good)
    vault.run()
    assert vault.history("v") == [(1, "good"), (1, "bad"), (1, "good"), (2, "bad")]
    restore(shop.site, "hub_student", good)
    vault.land("delete from t where id = 2", "update t set v = 'mended'")
    vault.run()
    assert vault.history("v") == [(1, "good"), (1, "mended")]
    assert vault.query("select id from hub_student") == [(1,)]
    shop.site.ok("lake", "check")
