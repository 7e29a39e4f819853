from harness.dbt import DBT
from harness.tutorial import follow


def test_a_stalled_source_ages_only_the_marts_that_read_it_and_is_named():
    assert "the greatest value of the column scanned_at" in follow("tutorial-marts.md", DBT.parent)
