"""A dbt project in a site's config folder, and the real dbt that ./dev test-dbt installs."""

import json

from harness.site import REPOSITORY

DBT = REPOSITORY / "build/dbt/bin/dbt"
WRITER_PASSWORD = "the wri'ter's pass\\word"


def let_the_writer_log_in(site, postgres):
    literal = WRITER_PASSWORD.replace("'", "''")
    if not postgres.sql("postgres", "select from pg_roles where rolname = 'freshet_writer'"):
        postgres.sql("postgres", "create role freshet_writer login")
    postgres.sql("postgres", f"alter role freshet_writer password '{literal}'")
    site.environment["FRESHET_WRITER_PASSWORD"] = WRITER_PASSWORD


class Project:
    """Its models are tables, unless they say otherwise."""

    def __init__(self, site):
        self.site = site
        self.folder = site.config / "dbt"
        self.settings({})

    def settings(self, more):
        self.write(
            "dbt_project.yml",
            {"name": "shop", "profile": "shop", "models": {"+materialized": "table"}} | more,
        )

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def models(self, **code):
        for name, sql in code.items():
            self.write(f"models/{name}.sql", sql)

    def describe(self, **sections):
        self.write("models/schema.yml", sections)

    def load_file(self, **keys):
        return {"dbt": {"project": "dbt", "program": str(DBT)} | keys}

    def last_run(self):
        return self.site.runs("A_Marts")[-1]

    def fails(self):
        """Returns the run's exit code and reason."""
        self.output = self.site.refused(1, "run", "A_Marts")
        return self.last_run()["exit_code"], self.last_run()["reason"]

    def chain(self, name):
        return json.loads(self.site.ok("age", name, "--json"))["chain"]
