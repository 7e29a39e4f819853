"""A vault load, A_Vault, beside the shop that feeds it."""

import hashlib
import json

STUDENTS = {
    "hubs": {"student": {"key": "id", "from": "A_Shop.t"}},
    "satellites": {"student": {"parent": "student", "from": "A_Shop.t"}},
}


def hash_key(*parts, algorithm="md5"):
    texts = [("" if part is None else str(part)).strip(" ").upper() or "@@NULO@@" for part in parts]
    return hashlib.new(algorithm, "||".join(texts).encode()).hexdigest()


def with_hub(vault=STUDENTS, **hub):
    return vault | {"hubs": {"student": vault["hubs"]["student"] | hub}}


def students(**satellite):
    return STUDENTS | {"satellites": {"student": STUDENTS["satellites"]["student"] | satellite}}


class Vault:
    def __init__(self, shop):
        self.shop, self.site = shop, shop.site
        self.entities = [{"name": "t"}]

    def builds(self, vault=STUDENTS, *entities, others=None):
        self.entities = entities or self.entities
        self.site.configure(
            {
                "A_Shop": {"connection": self.shop.connection, "entities": self.entities},
                "A_Vault": {"vault": vault},
                "A_Tidy": {"maintenance": {"keep_snapshots_days": 0}},
            }
            | (others or {}),
            loads={"A_Vault": {"after": ["A_Shop"], "schedule": None}},
        )

    def land(self, *statements):
        if statements:
            self.shop.sql(*statements)
        self.site.ok("run", "A_Shop")

    def run(self):
        """Returns how many rows each table gained."""
        self.output = self.site.ok("run", "A_Vault")
        return {table["entity"]: table["inserted"] for table in self.last()}

    def reset(self, *options):
        return self.site.ok("lake", "reset", "A_Vault", *options)

    def last(self):
        return self.site.runs("A_Vault")[-1]["entities"]

    def fails(self, code):
        snapshots = self.shop.snapshots()
        output = self.site.refused(1, "run", "A_Vault")
        assert self.site.runs("A_Vault")[-1]["exit_code"] == code, output
        assert self.shop.snapshots() == snapshots
        return output

    def query(self, sql):
        self.shop.query("select 1")
        return self.shop.reader.execute("use lake.raw_vault").execute(sql).fetchall()

    def history(self, columns, table="sat_student", key="id"):
        return self.query(
            f"select {key}, {columns} from {table} as s join hub_student using (hk_student) "
            f"order by {key}, s.load_date"
        )

    def sql(self, query, *options):
        return json.loads(self.site.ok("lake", "sql", query, "--json", *options))

    def problems_without_file(self, sql, age, *tables):
        """What `lake check` says once each table has lost a file. The newest file has the `age` 0."""
        for table in tables:
            sql(
                f"""delete from ducklake.ducklake_data_file where data_file_id = (
                        select data_file_id
                        from ducklake.ducklake_data_file join ducklake.ducklake_table using (table_id)
                        where table_name = '{table}' order by 1 desc offset {age} limit 1)"""
            )
        return self.site.refused(1, "lake", "check")

    def assert_pit_equals_as_of_queries(self, pit, parent, satellites):
        """At each load_date, and just before it. `parent` is a table's name, such as hub_student."""
        key = "hk_" + parent.partition("_")[2]
        dates = " union ".join(f"select load_date from {table}" for table in [parent, *satellites])
        times = f"(select unnest([load_date, load_date - interval 1 microsecond]) as t from ({dates}))"
        for satellite in satellites:
            not_compared = f"{key}, load_date, record_source"
            through_pit = self.query(
                f"""select t, pit.{key}, s.* exclude ({not_compared}) from {times}
                    join {pit} as pit on pit.load_date <= t and t < coalesce(load_end_date, 'infinity')
                    join {satellite}_with_ghost as s
                      on s.{key} = pit.{satellite}_hk and s.load_date = pit.{satellite}_load_date
                    order by all"""
            )
            as_of = self.query(
                f"""select t, parent.{key}, s.* exclude ({not_compared}, load_end_date) from {times}
                    join {parent} as parent on parent.load_date <= t
                    left join {satellite}_history as s
                      on s.{key} = parent.{key}
                     and s.load_date <= t and t < coalesce(load_end_date, 'infinity')
                    order by all"""
            )
            assert through_pit == as_of != [], satellite
