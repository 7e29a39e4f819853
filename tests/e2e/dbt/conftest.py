import pytest

from harness.dbt import DBT, Project, let_the_writer_log_in


@pytest.fixture(autouse=True, scope="session")
def installed_dbt():
    assert DBT.exists(), "dbt is not installed; ./dev test-dbt installs it"


@pytest.fixture
def project(site, postgres):
    let_the_writer_log_in(site, postgres)
    return Project(site)
