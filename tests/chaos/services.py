"""The two HTTP services of the workload: one that runs jobs, and an API over a table of the source."""

import json
import threading
import time
from datetime import datetime

from harness.api_source import ApiServer

JOB_SECONDS = 4
PAGE_SIZE = 500


class JobRunner(ApiServer):
    """It notes each job that starts while an earlier job of its load is still running."""

    def __init__(self):
        super().__init__()
        self.jobs, self.overlaps = [], []
        self.lock = threading.Lock()
        self.routes = {"/start": self.start, "/status": self.poll}

    def load_file(self):
        return {
            "http": {
                "url": f"{self.url}/start",
                "body": {"load": "${FRESHET_LOAD}", "slot": "${FRESHET_SLOT}"},
                "poll_seconds": 1,
                "follow": {"status": "/status", "succeeded": ["done"], "failed": ["failed"]},
            }
        }

    @staticmethod
    def status(job):
        return "done" if time.monotonic() >= job["ends_at"] else "running"

    def start(self, request):
        job = json.loads(request.body) | {"ends_at": time.monotonic() + JOB_SECONDS}
        with self.lock:
            if any(other["load"] == job["load"] and self.status(other) == "running" for other in self.jobs):
                self.overlaps.append(job)
            self.jobs.append(job)
            number = len(self.jobs) - 1
        request.reply(202, {"status": "running"}, Location=f"{self.url}/status?job={number}")

    def poll(self, request):
        return {"status": self.status(self.jobs[int(request.query["job"])])}

    def slots_done(self):
        done = [job for job in self.jobs if self.status(job) == "done"]
        return {(job["load"], datetime.fromisoformat(job["slot"])) for job in done}


class TableApi(ApiServer):
    """Lists the rows of a table in the order of their column `at`."""

    def __init__(self, shop, table):
        super().__init__()
        self.shop, self.table = shop, table
        self.routes = {f"/{table}": self.list_rows}

    def load_file(self, entity):
        paging = {"type": "next_url", "pointer": "/next"}
        request = {
            "path": self.table,
            "records": "/data",
            "params": {"from": "${watermark}"},
            "paginate": paging,
        }
        return {
            "connection": {"type": "rest", "url": self.url},
            "entities": [entity | request],
        }

    def list_rows(self, request):
        first = int(request.query.get("from", 0))
        rows = self.shop.sql(
            f"select id, at from {self.table} where at >= {first} order by at limit {PAGE_SIZE}"
        )
        following = f"/{self.table}?from={rows[-1][1] + 1}" if len(rows) == PAGE_SIZE else None
        return {"data": [{"id": key, "at": at} for key, at in rows], "next": following}
