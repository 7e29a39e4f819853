"""Other people's tools read the exports and the events. `./dev test-standards` runs these tests."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import yaml

from harness.dbt import Project
from harness.site import REPOSITORY
from harness.standards import AWKWARD, run_webshop, webshop

TOOLS = REPOSITORY / "build/standards"


def tool(name, *arguments, **options):
    environment = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    command = [TOOLS / "bin" / name, *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_contracts_pass_the_standards_schema_and_datacontract_lint(site, postgres, tmp_path):
    webshop(site, postgres)
    site.ok("migrate")
    contracts = [site.ok("export", "odcs", "A_Shop")]
    run_webshop(site)
    contracts += [site.ok("export", "odcs", load) for load in ("A_Shop", "A_Vault", "A_Mart")]
    project = Project(site)
    project.models(orders="select 1 as id")
    project.describe(models=[{"name": "orders", "columns": [{"name": "id", "data_tests": ["unique"]}]}])
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": {"type": "duckdb"}}}})
    site.configure({"A_Marts": project.load_file(program=str(TOOLS / "bin/dbt"), profiles_dir="dbt")})
    site.ok("run", "A_Marts")
    contracts.append(site.ok("export", "odcs", "A_Marts"))

    schemas = list(TOOLS.glob("lib/*/site-packages/datacontract/schemas/odcs-3.[12].0.schema.json"))
    assert len(schemas) == 2
    for contract in contracts:
        for schema in schemas:
            jsonschema.validate(yaml.safe_load(contract), json.loads(schema.read_text()))
        (file := tmp_path / "contract.odcs.yaml").write_text(contract)
        tool("datacontract", "lint", file)


def test_dbt_parses_the_sources_and_keeps_their_text(site, postgres, tmp_path):
    webshop(site, postgres)
    run_webshop(site)
    (models := tmp_path / "dbt/models").mkdir(parents=True)
    project = models.parent
    (project / "dbt_project.yml").write_text("{name: marts, profile: marts, version: '1.0'}")
    (project / "profiles.yml").write_text("marts: {target: dev, outputs: {dev: {type: duckdb}}}")
    (models / "sources.yml").write_text(site.ok("export", "dbt-sources"))
    (models / "orders.sql").write_text("select * from {{ source('raw_vault', 'sat_order_current') }}")

    tool("dbt", "--warn-error", "parse", cwd=project)
    sources = json.loads((project / "target/manifest.json").read_text())["sources"]
    customers = sources["source.marts.staging_shop.customers"]
    assert customers["relation_name"] == '"lake"."staging_shop"."customers"'
    assert customers["description"] == AWKWARD
    assert customers["config"]["meta"]["owner"] == "shop-data@example.org"
    assert customers["columns"]["name"]["description"] == "As on the card"


def test_openlineage_python_reads_every_event_and_facet(site, postgres, receiver):
    shop = webshop(site, postgres)
    run_webshop(site)
    shop.sql("insert into orders (id) values (null)")
    shop.fails(65)

    events = json.dumps(receiver.await_events(8))
    facets = tool("python", Path(__file__).with_name("read_events.py"), input=events).split()
    assert {facet.removesuffix("Facet") for facet in facets} == {
        *("NominalTimeRun", "TagsRun", "ErrorMessageRun"),
        *("JobTypeJob", "DocumentationJob", "OwnershipJob", "TagsJob"),
        *(
            "SchemaDataset",
            "DocumentationDataset",
            "OwnershipDataset",
            "TagsDataset",
            "DatasetVersionDataset",
        ),
        *("LineageDataset", "DataQualityAssertionsDataset"),
        *("InputStatisticsInputDataset", "OutputStatisticsOutputDataset"),
    }
