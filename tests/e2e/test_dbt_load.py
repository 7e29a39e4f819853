"""What needs no real dbt: the load file, `validate`, `diff`, and a dbt that writes bad artifacts."""

import json
import shutil
import sys
from datetime import UTC, datetime

import pytest

from harness.dbt import Project
from harness.git import commit_all
from harness.lake import data_as_of

SHOP = {
    "connection": {"type": "sqlite", "path": "shop.db"},
    "entities": [{"name": "orders"}, {"name": "parcels"}],
}
STAND_IN = f"""#!{sys.executable}
import json, pathlib, sys
target = pathlib.Path(sys.argv[sys.argv.index("--target-path") + 1])
target.mkdir(exist_ok=True)
for name, text in json.loads(pathlib.Path("artifacts.json").read_text()).items():
    (target / name).write_text(text)
"""


def artifacts(manifest="v12", results="v6", invocation="one", written=None):
    def metadata(kind, version, invocation):
        return {
            "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}/{version}.json",
            "dbt_version": "9.9.9",
            "invocation_id": invocation,
            "generated_at": written or datetime(2100, 1, 1, tzinfo=UTC).isoformat(),
        }

    node = {"unique_id": "model.shop.a", "resource_type": "model", "name": "a", "schema": "dw", "alias": "a"}
    result = {"unique_id": "model.shop.a", "status": "success"}
    return {
        "manifest.json": json.dumps(
            {"metadata": metadata("manifest", manifest, "one"), "nodes": {"a": node}}
        ),
        "run_results.json": json.dumps(
            {"metadata": metadata("run-results", results, invocation), "results": [result]}
        ),
    }


def with_stand_in(site):
    """Returns the project and its load file."""
    project = Project(site)
    project.write("dbt", STAND_IN)
    (project.folder / "dbt").chmod(0o755)
    project.write("artifacts.json", artifacts())
    return project, project.load_file(program="dbt/dbt", profiles_dir="dbt") | {"data_as_of": "run"}


def test_a_load_can_be_renamed_after_a_run_by_hand_under_its_new_name(site):
    _, file = with_stand_in(site)
    site.configure({"A_Old": file})
    site.ok("migrate")
    site.ok("reload")
    site.ok("run", "A_Old")
    (site.config / "A_Old.yml").unlink()
    site.configure({"A_Marts": file}, loads={"A_Marts": {"renamed_from": "A_Old"}})
    site.ok("run", "A_Marts", "--allow-drift")

    site.ok("reload")

    assert json.loads(site.ok("age", "dw.a", "--json"))["load"] == "A_Marts"


def test_bad_artifacts_fail_the_run_with_their_cause_and_change_no_age(site):
    project, file = with_stand_in(site)
    site.configure({"A_Marts": file})
    site.ok("run", "A_Marts")
    age = data_as_of(site, "dw.a")
    assert age is not None

    for files, cause in [
        ({}, "dbt wrote no run_results.json"),
        (
            artifacts(manifest="v20"),
            "dbt 9.9.9 wrote manifest.json in the format 'v20', and freshet knows only v12",
        ),
        (artifacts(results="v7"), "wrote run_results.json in the format 'v7'"),
        (artifacts(invocation="another"), "from an earlier run of dbt"),
        (artifacts(written="2020-01-01T00:00:00.123456Z"), "from an earlier run of dbt"),
        (artifacts() | {"manifest.json": artifacts()["manifest.json"][:-9]}, "manifest.json is cut short"),
        (artifacts() | {"run_results.json": "[]"}, "run_results.json is cut short or damaged"),
    ]:
        project.write("artifacts.json", files)
        code, reason = project.fails()
        assert (code, cause in reason, data_as_of(site, "dw.a")) == (78, True, age), reason


def test_a_missing_dbt_or_project_is_named_and_not_retried(site):
    project = Project(site)
    site.configure({"A_Marts": project.load_file(program="no-dbt", profiles_dir="dbt")})
    code, reason = project.fails()
    assert code == 78
    assert "the program 'no-dbt' was not found on PATH; install dbt" in reason
    assert "A_Marts: the program 'no-dbt' was not found" in site.refused(1, "doctor")
    assert site.ok("run", "A_Marts", "--dry-run") == "A_Marts would run no-dbt build in dbt\n"

    shutil.rmtree(project.folder)
    assert "has no dbt_project.yml" in project.fails()[1]
    assert "A_Marts needs 'dbt/dbt_project.yml'" in site.ok("validate")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ({"dbt": {"select": "a"}}, "project"),
        ({"dbt": {"project": "p", "command": "compile"}}, "build"),
        ({"dbt": {"project": "p", "select": "a --full-refresh"}}, "select cannot hold a flag"),
        ({"dbt": {"project": "p", "target": "${env:TARGET}"}}, "target cannot refer to a variable"),
        ({"dbt": {"project": "p", "schema": "a", "profiles_dir": "p"}}, "schema is only for the profile"),
        ({"dbt": {"project": "p"}, "command": "true"}, "cannot be used together with dbt"),
        ({"dbt": {"project": "p"}, "writes_to_lake": False}, "unless it has a profiles_dir"),
        (SHOP | {"writes_to_lake": True}, "only for a command or dbt"),
    ],
)
def test_validate_names_what_is_wrong_with_a_dbt_load(private_site, file, message):
    private_site.configure({"A_Marts": file})
    assert message in private_site.refused(1, "validate")


def test_validate_warns_if_the_project_reads_a_table_whose_load_is_not_upstream(private_site):
    site, project = private_site, Project(private_site)
    tables = [{"name": "sales", "identifier": "ORDERS"}, {"name": "parcels"}]
    project.describe(sources=[{"name": "shop", "schema": "staging_shop", "tables": tables}])

    def warnings(code, after):
        project.models(a=code)
        follows = {
            "A_Marts": {"schedule": None, "after": after},
            "A_Step": {"schedule": None, "after": "A_Shop"},
        }
        site.configure(
            {"A_Shop": SHOP, "A_Step": "true", "A_Other": "true", "A_Marts": project.load_file()},
            loads=follows,
        )
        return [line for line in site.ok("validate").splitlines() if "dbt project" in line]

    for code in ('from {{ source( "shop",\n "sales") }}', 'from "lake"."staging_shop"."orders"'):
        (warning,) = warnings(code, "A_Other")
        assert "reads staging_shop.orders in models/a.sql, but A_Shop is not in the load's after" in warning
        assert warnings(code, "A_Shop") == warnings(code, "A_Step") == []
    assert warnings("select 1 -- not staging_shop.orders\n{# source('shop', 'sales') #}", "A_Other") == []


def test_diff_names_the_changed_files_of_a_project(private_site):
    site, project = private_site, Project(private_site)
    site.configure({"A_Marts": project.load_file()})
    project.models(a="select 1", b="select 2")
    commit_all(site.folder)
    before = shutil.copytree(site.config, site.folder / "before")
    project.models(a="select 3", c="select 4")
    project.write("target/compiled.sql", "select 3")
    effect = "its dbt project differs in 2 files: models/a.sql, models/c.sql"
    assert effect in site.ok("diff", before, site.config)
    assert effect in site.ok("diff", "main:config", site.config)
