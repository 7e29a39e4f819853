"""Masked values never reach a file, and erased ones leave every file."""

import hashlib
import hmac
import json

from harness.checks import APPENDS, COLUMNS, COPIES, entities, live
from harness.lake import Folder
from harness.postgres import url
from harness.repair import erase
from harness.search import places_with

KEY = "a key that is long enough for the lake"
ANA = "ana.ruiz@example.org"
MASKS = {"email": {"mask": "hash"}, "card": {"mask": {"keep_last": 4}}, "born": {"mask": "blank"}}


def hashed(text):
    return hmac.new(KEY.encode(), text.encode(), hashlib.sha256).hexdigest()


def test_a_masked_value_reaches_no_file_in_any_write_mode(shop, postgres):
    shop.site.environment["FRESHET_LAKE_KEY"] = KEY
    shop.sql(
        f"create table t ({COLUMNS}, email text, card bigint, born date)",
        f"insert into t values (1, 1, now(), '{ANA}', 41112222, '1987-06-05')",
    )
    shop.lands(*entities(COPIES | APPENDS, columns=MASKS))
    shop.run()
    shop.sql(
        f"insert into t values (2, 1, now(), '{ANA}', 41112222, '1987-06-05'), "
        "(3, 1, now(), null, null, null)"
    )
    shop.run()
    masked = (hashed(ANA), "****2222", None)
    for table in COPIES | APPENDS:
        assert live(shop, table, "email, card, born") == [masked, masked, (None, None, None)], table
    for text in (ANA, "41112222", "1987-06-05", KEY):
        assert places_with(text, shop.site, postgres) == []
    shop.site.environment["FRESHET_LAKE_KEY"] = KEY.upper()
    assert "not the one with which the lake's hashes were made" in shop.fails(78)
    del shop.site.environment["FRESHET_LAKE_KEY"]
    assert "which this host lacks" in shop.fails(78)


def test_masking_later_rewrites_the_table_and_its_side_tables_once_and_says_how_to_purge(folder, postgres):
    site = folder.site
    site.environment["FRESHET_LAKE_KEY"] = KEY
    folder.put("a.csv", "id,email\n" + "".join(f"{n},{ANA}\n" for n in range(20)) + f"21,{ANA},too many\n")
    keys = {
        "extract": "incremental",
        "bad_rows": "quarantine",
        "checks": [{"range": {"column": "id", "min": 1}, "on_fail": "quarantine"}],
    }
    folder.takes(**keys)
    folder.run()
    (folder.folder / "a.csv").unlink()
    folder.takes(**keys, columns={"email": {"mask": "hash"}})
    folder.run()
    assert "keep_snapshots_days: 0" in folder.output
    folder.put("b.csv", f"id,email\n30,{ANA}\n")
    folder.run()
    assert folder.values("distinct email") == folder.values("email", "t__quarantine") == [(hashed(ANA),)]
    site.configure({"A_Tidy": {"maintenance": {"keep_snapshots_days": 0}}})
    site.ok("run", "A_Tidy")
    assert places_with(ANA, site, postgres) == []
    folder.takes(columns={"emial": {"mask": "hash"}})
    assert "masks 'emial', which the source does not have" in folder.fails(78)


def test_a_change_of_mask_doubles_no_row_of_an_append(shop):
    shop.sql(f"create table t ({COLUMNS}, card text)", "insert into t values (1, 1, now(), '41112222')")
    for options in ({}, {"mask": {"keep_last": 4}}, {"mask": "hash"}, {"mask": "hash"}, {}, {}):
        shop.lands(*entities({"t": APPENDS["appended"]}, columns={"card": options}))
        shop.run()
        assert len(shop.rows()) == 1, options


def test_no_error_quotes_a_private_value(shop, folder, postgres):
    folder.put("a.csv", f"id,email\n{ANA},1\n")
    folder.takes(columns={"id": {"type": "INTEGER"}, "email": {"mask": "blank"}})
    assert "holds a private value" in folder.fails(65)
    shop.site.environment["SHOP"] = url(postgres.port, shop.database)
    shop.sql(f"create table t as select '{ANA}' as phone")
    shop.lands({"name": "t", "columns": {"phone": {"type": "BIGINT", "tags": "pii"}}})
    assert "the column phone holds '(hidden)'" in shop.fails(65)
    assert places_with(ANA, shop.site, postgres) == []


def test_an_erased_person_is_in_no_file_and_does_not_land_again_in_any_write_mode(shop, postgres):
    site = shop.site
    shop.sql(
        f"create table t ({COLUMNS}, email text)",
        f"insert into t values (1, 1, now(), '{ANA}'), (2, 1, now(), 'eva@example.org')",
    )
    ways = COPIES | APPENDS | {"by_email": {"partition_by": "email"}}
    shop.lands(
        *entities(
            ways,
            checks=[{"accepted_values": {"column": "email", "values": "eva@example.org"}, "on_fail": "warn"}],
        )
    )
    shop.run()
    snapshots = shop.snapshots()
    assert "nothing is changed" in erase(site, "merged", "nobody@example.org\n", code=1)
    preview = erase(site, "merged", ANA, "--dry-run")
    assert "staging_shop.merged: would lose 1 row" in preview
    assert "of time travel" in preview
    assert (shop.snapshots(), len(site.runs())) == (snapshots, 1)
    assert places_with(ANA, site, postgres) != []
    for table in ways:
        erase(site, table, f"\ufeff{ANA}\r\n\r\n")
    assert places_with(ANA, site, postgres) == places_with("ana.ruiz", site, postgres) == []
    assert (
        json.loads(site.ok("history", "--json"))[0]["detail"] == "1 value of email from staging_shop.by_email"
    )
    assert (site.state / "lake-key").stat().st_mode & 0o077 == 0
    shop.sql("update t set at = now()", f"insert into t values (3, 1, now(), '{ANA}')")
    shop.run()
    assert places_with(ANA, site, postgres) == []
    assert [live(shop, table, "distinct id") for table in ways] == [[(2,)]] * len(ways)
    assert "the lake equals the source" in site.ok("lake", "reconcile", "A_Shop", "scanned")
    site.ok("lake", "check")


def test_an_erasure_reaches_the_vault_keeps_what_others_share_and_finishes_after_a_crash(
    vault, postgres, sql
):
    shop, site = vault.shop, vault.site
    vault.builds(
        {
            "hubs": {
                "student": {"key": "id", "from": "A_Shop.t"},
                "course": {"key": "course", "from": "A_Shop.t"},
            },
            "links": {"takes": {"from": "A_Shop.t", "hubs": {"student": "id", "course": "course"}}},
            "satellites": {"student": {"parent": "student", "from": "A_Shop.t", "track_deletes": True}},
        },
        {"name": "t", "write": "merge", "primary_key": "id", "columns": {"email": {"tags": "pii"}}},
    )
    vault.land(
        "create table t (id text, course text, email text)",
        "insert into t values ('s-ana', 'art', 'old@example.org'), " "('s-eva', 'art', 'e')",
    )
    vault.run()
    vault.land(f"update t set email = '{ANA}' where id = 's-ana'")
    vault.land("update t set email = 'eva@example.org' where id = 's-eva'")
    assert "run A_Vault, and then erase again" in erase(site, "t", ANA, code=1)
    vault.run()
    sql("""create function crash() returns trigger language plpgsql as $$ begin raise 'a crash'; end $$;
           create trigger crash before delete on ducklake.ducklake_snapshot execute function crash()""")
    erase(site, "t", ANA, code=1)
    sql("drop trigger crash on ducklake.ducklake_snapshot")
    erase(site, "t", ANA)
    for text in (ANA, "old@example.org", "s-ana"):
        assert places_with(text, site, postgres) == []
    assert "erased before" in erase(site, "t", ANA)
    vault.land("update t set email = 'eva@example.com' where id = 's-eva'")
    vault.run()
    assert places_with(ANA, site, postgres) == []
    assert vault.history("email") == [
        ("s-eva", "e"),
        ("s-eva", "eva@example.org"),
        ("s-eva", "eva@example.com"),
    ]
    assert vault.query(
        "select course, (select count(*) from link_takes), (select count(*) from sat_student_current) "
        "from hub_course"
    ) == [("art", 1, 1)]
    assert shop.query(
        "select comment from duckdb_columns() where table_name = 't' and column_name = 'email'"
    ) == [("Tags: pii",)]
    erase(site, "t", "s-eva", column="id")
    assert places_with("s-eva", site, postgres) == []
    site.ok("lake", "check")


def test_an_erasure_reaches_rejected_and_quarantined_rows_logs_and_the_private_postgres(
    private_site, postgres
):
    site, folder = private_site, Folder(private_site)
    others = "".join(f"{n},p{n}@example.org\n" for n in range(1, 30))
    folder.put("a.csv", f"id,email\n{others}0,{ANA}\n31,{ANA}\n32,{ANA},too many\n")
    folder.takes(checks=[{"expression": "email not like 'ana%'"}, {"unique": "email"}], bad_rows="quarantine")
    assert ANA in folder.fails(65)
    folder.takes(
        checks=[{"range": {"column": "id", "min": 1}, "on_fail": "quarantine"}], bad_rows="quarantine"
    )
    folder.run()
    output = erase(site, "t", ANA)
    assert all(f"{table}: loses 1 row" in output for table in ("t", "t__quarantine", "t__rejected"))
    assert places_with(ANA, site, postgres) == []
    assert folder.run()["read"] == 30
    assert places_with(ANA, site, postgres) == []
