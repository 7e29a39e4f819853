"""What promoting a standby that has fallen behind loses, and what it does not."""

import functools

import pytest

from harness.lake import Shop, incremental, sqlite
from harness.postgres import Postgres, url
from harness.site import WAIT_FOR_GO
from harness.waiting import is_alive, until


class Pair:
    def __init__(self):
        self.primary = Postgres("--fsync=off")
        self.servers = [self.primary]

    def let_the_standby_fall_behind(self):
        self.standby = Postgres("--fsync=off", standby_of=self.primary)
        self.servers.append(self.standby)
        self.standby.stop()

    def fail_over(self):
        self.primary.crash()
        self.standby.port = self.primary.port
        (self.standby.folder / "data/postgresql.auto.conf").write_text("")
        self.standby.start()
        self.standby.promote()


@pytest.fixture
def pair():
    pair = Pair()
    yield pair
    for server in pair.servers:
        server.destroy()


@pytest.fixture
def site(pair, new_site):
    return new_site(url(pair.primary.port, "postgres"))


def test_a_slot_whose_record_was_lost_runs_again_and_its_first_run_is_killed(pair, site):
    site.schedule_soon({"A_B": WAIT_FOR_GO}, lease=12)
    pair.let_the_standby_fall_behind()
    site.start_daemon()
    (first,) = site.await_lines("started")
    pair.fail_over()
    site.await_lines("started", 2)
    until(lambda: not is_alive(first), "the run that the database does not know to be killed")
    site.release()
    site.await_runs("succeeded")


def test_rows_whose_commit_was_lost_land_again_once(pair, site):
    file = site.folder / "shop.db"
    shop = Shop(site, "sqlite", file, functools.partial(sqlite, file))
    shop.sql("create table t (id integer primary key, at integer)", "insert into t values (1, 1)")
    shop.lands(incremental("append"))
    shop.run()
    pair.let_the_standby_fall_behind()
    shop.sql("insert into t values (2, 2)")
    shop.run()
    pair.fail_over()
    shop.sql("insert into t values (3, 3)")
    assert shop.changed() == (2, 0, 0)
    assert shop.rows() == [(1, 1), (2, 2), (3, 3)]
    shop.close()
