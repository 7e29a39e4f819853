import shutil

from harness.tutorial import follow


def test_the_tutorial_leads_from_a_postgres_table_to_an_alert_that_fires():
    for program in ("psql", "prometheus", "curl", "jq"):
        assert shutil.which(program), f"{program} is not installed; ./dev test installs it"

    assert "FreshetLoadStale is firing" in follow("tutorial.md")
