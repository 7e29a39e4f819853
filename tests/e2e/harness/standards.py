"""A receiver of OpenLineage events, and a config that has something for each part of the exports."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.lake import Shop
from harness.postgres import url
from harness.waiting import until

# It means something to YAML, to JSON or to Jinja in many places.
AWKWARD = "no: \"a\" 'b' \\n # {{ ref('x') }} {% if %} {# c #} {{{ é 漢"


class Receiver:
    """`answer` gives the status for an event. It may block, which holds up the reply."""

    def __init__(self):
        self.accepted, self.requests = [], []
        self.answer = lambda event: 200
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                receiver.requests.append((self.path, self.headers))
                status = receiver.answer(event)
                if status == 200:
                    receiver.accepted.append(event)
                self.send_response(status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}/api/v1/openlineage/lineage"

    def summary(self):
        return [f"{event['job']['name']} {event['eventType']}" for event in self.accepted]

    def await_events(self, count):
        until(lambda: len(self.accepted) >= count, lambda: f"{count} events, not {self.summary()}")
        return self.accepted

    def close(self):
        self.server.shutdown()
        self.server.server_close()


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


def webshop(site, postgres):
    """A_Shop lands two tables, A_Vault reads one of them, and the command A_Mart follows the vault."""
    name = postgres.new_database()
    shop = Shop(site, "postgres", url(postgres.port, name), lambda statement: postgres.sql(name, statement))
    shop.database = name
    shop.sql(
        "create table customers (id bigint, email text, name text, labels text[], seen timestamptz)",
        "insert into customers values (1, 'ana@example.org', 'Ana Lopez'), (2, 'bo@example.org', 'Bo Chen')",
        'create table orders (id int, customer_id bigint, status text, total numeric(9, 2), "no" smallint)',
        "insert into orders values (7, 1, 'paid', 5, 1), (8, 2, 'open', 6, 2), (9, 2, 'odd', 7, 1)",
        "create table mart as select 1 as id",
    )
    customers = {
        "name": "customers",
        "description": AWKWARD,
        "primary_key": "id",
        "columns": {"email": {"mask": "hash"}, "name": {"tags": ["pii"], "description": "As on the card"}},
        "checks": [{"unique": ["name"]}],
    }
    orders = {
        "name": "orders",
        "checks": [
            {"not_null": ["id"]},
            {"unique": ["id", "no"]},
            {"accepted_values": {"column": "status", "values": ["open", "paid"]}, "on_fail": "warn"},
            {"accepted_values": {"column": "no", "values": [1, 2]}},
            {"range": {"column": "total", "min": 0, "max": 99.5}},
            {"references": {"column": "customer_id", "to": "A_Shop.customers", "key": "id"}},
            {"expression": "total >= 0", "on_fail": "quarantine"},
            {"row_count": {"min": 1, "max_growth_percent": 300}},
            {"sql": "select *\nfrom orders where id < 0", "name": "no negative ids"},
        ],
    }
    about = {"owner": "shop-data@example.org", "description": "The web shop", "tags": ["sales"]}
    vault = {
        "hubs": {"order": {"key": "id", "from": "A_Shop.orders"}},
        "satellites": {"order": {"parent": "order", "from": "A_Shop.orders"}},
    }
    mart = {
        "command": """echo '{"table": "dw.totals", "rows": 12}' >> "$FRESHET_OUTPUT\"""",
        "outputs": {
            "connection": shop.connection,
            "tables": [{"name": "public.mart", "checks": [{"not_null": ["id"]}]}],
        },
    }
    promises = {"max_data_age_hours": 30, "ready_by": "07:00", "max_age_hours": 26.5}
    site.configure(
        {
            "A_Shop": {"connection": shop.connection, "entities": [customers, orders]} | about,
            "A_Vault": {"vault": vault},
            "A_Mart": mart,
        },
        loads={
            "A_Shop": {"schedule": {"type": "daily", "local_time": "04:00"}, "freshness": promises},
            "A_Vault": {"after": ["A_Shop"], "schedule": None},
            "A_Mart": {"after": ["A_Vault"], "schedule": None},
        },
    )
    return shop


def run_webshop(site):
    for load in ("A_Shop", "A_Vault", "A_Mart"):
        site.ok("run", load)
