"""Real Prometheus and Alertmanager on the shipped files, and a webhook that keeps what they send."""

import contextlib
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlencode

import yaml

from harness.daemon import http_get
from harness.ports import reserve_port
from harness.site import REPOSITORY
from harness.waiting import until

SHIPPED = REPOSITORY / "config/prometheus"


def get_json(address):
    """None until the server is ready."""
    with contextlib.suppress(OSError):
        status, body = http_get(address)
        assert status in (200, 503), body
        return json.loads(body) if status == 200 else None


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.alerts += [alert | {"receiver": self.path[1:]} for alert in body["alerts"]]
        self.server.notifications.append(body)
        self.send_response(200)
        self.end_headers()


class Alerting:
    """Only addresses and waits differ from the shipped files. The rules are as shipped."""

    def __init__(self, folder, targets, group_wait="3s", group_interval="1s"):
        self.webhook = HTTPServer(("127.0.0.1", 0), Webhook)
        self.webhook.alerts = []
        self.webhook.notifications = []
        threading.Thread(target=self.webhook.serve_forever, daemon=True).start()
        self.prometheus, self.alertmanager = (f"127.0.0.1:{reserve_port()}" for _ in range(2))

        text = (SHIPPED / "alertmanager.yml").read_text().replace(":5001/", f":{self.webhook.server_port}/")
        routing = yaml.safe_load(text)
        routing["route"] |= {"group_wait": group_wait, "group_interval": group_interval}
        scraping = yaml.safe_load((SHIPPED / "prometheus.yml").read_text())
        scraping["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        scraping["rule_files"] = [str(SHIPPED / "rules.yml")]
        scraping["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [self.alertmanager]
        scraping["scrape_configs"][0]["static_configs"][0]["targets"] = [target.url[7:] for target in targets]

        self.processes = []
        for program, config, address, flag in (
            ("prometheus-alertmanager", routing, self.alertmanager, "--cluster.listen-address="),
            ("prometheus", scraping, self.prometheus, "--rules.alert.resend-delay=2s"),
        ):
            (folder / f"{program}.yml").write_text(json.dumps(config))
            storage = "--storage.tsdb.path" if program == "prometheus" else "--storage.path"
            flags = [
                f"--config.file={program}.yml",
                f"--web.listen-address={address}",
                f"{storage}={program}",
            ]
            self.processes.append(subprocess.Popen([program, *flags, flag], cwd=folder))

    def query(self, expression):
        reply = get_json(f"http://{self.prometheus}/api/v1/query?{urlencode({'query': expression})}")
        return reply["data"]["result"] if reply else []

    def suppressed(self, name):
        alerts = get_json(f"http://{self.alertmanager}/api/v2/alerts") or []
        return [
            a for a in alerts if a["labels"]["alertname"] == name and a["status"]["state"] == "suppressed"
        ]

    def sent(self, status="firing"):
        return [alert for alert in self.webhook.alerts if alert["status"] == status]

    def pages(self):
        """The notifications that would wake somebody."""
        sent = self.webhook.notifications
        return [one for one in sent if one["receiver"].endswith("-page") and one["status"] == "firing"]

    def await_sent(self, name, status="firing"):
        return until(
            lambda: [alert for alert in self.sent(status) if alert["labels"]["alertname"] == name],
            lambda: f"{name} to be {status}; the webhook has {self.webhook.alerts}",
            150,
        )

    def close(self):
        for process in self.processes:
            with process:
                process.kill()
        self.webhook.shutdown()
        self.webhook.server_close()
