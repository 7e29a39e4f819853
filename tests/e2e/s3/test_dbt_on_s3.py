import json

from harness.dbt import Project, let_the_writer_log_in
from harness.lake import sqlite


def test_dbt_builds_in_a_lake_on_s3_and_no_file_has_a_secret(site, postgres, s3, bucket):
    let_the_writer_log_in(site, postgres)
    site.environment["FRESHET_LAKE"] = f"s3://{bucket}/lake"
    sqlite(site.config / "shop.db", "create table t as select 7 as id")
    project = Project(site)
    project.models(sales="select id from lake.staging_shop.t")
    shop = {"connection": {"type": "sqlite", "path": "shop.db"}, "entities": [{"name": "t"}]}
    site.configure({"A_Shop": shop, "A_Marts": project.load_file()})
    site.ok("run", "A_Shop")

    site.ok("run", "A_Marts")

    assert [int(row["id"]) for row in json.loads(site.ok("lake", "sql", "from marts.sales", "--json"))] == [7]
    assert s3.list_objects_v2(Bucket=bucket, Prefix="lake/marts/sales/")["KeyCount"] == 1
    written = b"".join(
        file.read_bytes() for file in site.state.rglob("*") if file.is_file() and not file.is_symlink()
    )
    assert b"marts" in written
    assert site.environment["AWS_SECRET_ACCESS_KEY"].encode() not in written
    assert b"ter's pass" not in written
