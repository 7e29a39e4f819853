"""dbt-postgres with the user's own profile."""

from harness.lake import ago, data_as_of
from harness.ports import reserve_port
from harness.postgres import PASSWORD, url


def configure(project, postgres, warehouse, port):
    output = {"type": "postgres", "host": "127.0.0.1", "port": port, "user": "freshet", "dbname": warehouse}
    output |= {"password": "{{ env_var('DW_PASSWORD') }}", "schema": "marts", "retries": 0}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": {}, "prod": output}}})
    project.site.environment |= {"DW": url(postgres.port, warehouse), "DW_PASSWORD": PASSWORD}
    watched = [
        {"name": name, "data_as_of": {"column": "changed"}} for name in ("public.orders", "public.parcels")
    ]
    marts = project.load_file(profiles_dir="dbt", target="prod") | {
        "env": {"DW_PASSWORD": "${env:DW_PASSWORD}"}
    }
    project.site.configure(
        {
            "A_Watch": {
                "outputs": {"connection": {"type": "postgres", "dsn": "${env:DW}"}, "tables": watched}
            },
            "A_Marts": marts,
        },
        loads={"A_Marts": {"schedule": None, "after": "A_Watch"}},
    )


def test_models_in_a_warehouse_take_the_ages_of_the_tables_that_another_load_measures(
    project, site, postgres
):
    warehouse = postgres.new_database()
    ages = {"orders": ago(hours=1), "parcels": ago(hours=9)}
    for table, changed in ages.items():
        postgres.sql(
            warehouse, f"create table {table} as select 1 as id, '{changed}'::timestamptz as changed"
        )
    project.describe(sources=[{"name": "public", "tables": [{"name": name} for name in ages]}])
    project.models(**{f"all_{name}": "select * from {{ source('public', '" + name + "') }}" for name in ages})
    configure(project, postgres, warehouse, postgres.port)
    site.ok("run", "A_Watch")

    site.ok("run", "A_Marts")

    assert postgres.sql(warehouse, "select id from marts.all_orders") == [(1,)]
    assert {name: data_as_of(site, f"marts.all_{name}") for name in ages} == ages
    assert [step["table"] for step in project.chain("A_Marts")] == ["marts.all_parcels", "public.parcels"]
    assert not (site.state / "lake").exists()

    # A warehouse that is down may come back, so that run is retried.
    configure(project, postgres, warehouse, reserve_port())
    code, reason = project.fails()
    assert (code, "Connection refused" in reason) == (2, True), reason
    assert data_as_of(site, "marts.all_orders") == ages["orders"]
