"""Azurite, and a stand-in before it for what Azurite lacks: short pages, faults and Microsoft's sign-in."""

import base64
import http.client
import itertools
import json
import os
import secrets
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from azure.storage.blob import BlobServiceClient, generate_container_sas

from harness.lake import Folder, ago
from harness.ports import reserve_port
from harness.waiting import until

ACCOUNT = "shop"


class Azurite:
    def __init__(self, folder):
        assert shutil.which("azurite-blob"), "Azurite is not installed; ./dev test-remote-folders installs it"
        self.log, self.port = folder / "log", reserve_port()
        self.key = base64.b64encode(secrets.token_bytes(64)).decode()
        self.endpoint = f"http://127.0.0.1:{self.port}/{ACCOUNT}"
        self.connection_string = f"AccountName={ACCOUNT};AccountKey={self.key};BlobEndpoint={self.endpoint};"
        self.names = (f"container-{number}" for number in itertools.count())
        options = ["--disableTelemetry", "--inMemoryPersistence", "--silent", "--skipApiVersionCheck"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", str(self.port), *options],
                env=os.environ | {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{self.key}"},
                cwd=folder,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        until(lambda: "successfully listens" in self.log.read_text(), self.log.read_text)
        self.client = BlobServiceClient.from_connection_string(self.connection_string, use_env_settings=False)
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()


class BlobFolder(Folder):
    """A load of the blobs under one prefix of a new container."""

    def __init__(self, site, azurite):
        super().__init__(site)
        self.azurite = azurite
        self.container = azurite.client.create_container(next(azurite.names))
        self.name = self.container.container_name
        self.sas = generate_container_sas(
            ACCOUNT, self.name, account_key=azurite.key, permission="rl", expiry=ago(hours=-1)
        )
        site.environment |= {"KEY": azurite.key, "SAS": "?" + self.sas, "STRING": azurite.connection_string}
        self.signs_in(connection_string="${env:STRING}")

    def signs_in(self, **keys):
        self.connection = {"type": "files", "path": f"az://{self.name}/in coming"} | keys

    def put(self, name, content, **options):
        self.container.upload_blob(f"in coming/{name}", content, overwrite=True, **options)

    def remove(self, name):
        self.container.delete_blob(f"in coming/{name}")


class Front(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        wanted = {
            "grant_type": "client_credentials",
            "client_id": "loader",
            "client_secret": self.server.client_secret,
            "scope": "https://storage.azure.com/.default",
        }
        if (self.path, form) != ("/contoso/oauth2/v2.0/token", wanted):
            return self.reply(401, b'{"error": "invalid_client"}')
        self.server.tokens.append(secrets.token_urlsafe())
        reply = {"access_token": self.server.tokens[-1], "expires_in": self.server.token_seconds}
        return self.reply(200, json.dumps(reply).encode())

    def do_GET(self):
        front = self.server
        if not front.tokens or self.headers["Authorization"] != f"Bearer {front.tokens[-1]}":
            return self.reply(401, b"<Error><Code>InvalidAuthenticationInfo</Code></Error>")
        front.requests.append((self.path, self.headers["Range"]))
        fault = front.interfere(*front.requests[-1])
        if isinstance(fault, int):
            return self.reply(fault, b"<Error><Code>ServerBusy</Code></Error>")
        target = http.client.HTTPConnection("127.0.0.1", front.folder.azurite.port)
        query = ("&maxresults=2&" if "?" in self.path else "?") + front.folder.sas
        headers = {name: value for name, value in self.headers.items() if name.lower() != "authorization"}
        target.request("GET", self.path + query, headers=headers)
        reply = target.getresponse()
        content = reply.read()
        target.close()
        return self.reply(reply.status, content, len(content) // 2 if fault == "cut off" else None)

    def reply(self, status, content, end=None):
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:end])


class AzureFront(ThreadingHTTPServer):
    """Points the folder's load at itself, as a service principal. It lists two blobs to a page.

    `interfere` gets each request's path and range. It may return a status, or "cut off".
    """

    def __init__(self, folder, interfere=lambda path, span: None, token_seconds=3599):
        super().__init__(("127.0.0.1", 0), Front)
        self.folder, self.interfere, self.token_seconds = folder, interfere, token_seconds
        self.client_secret, self.tokens, self.requests = "a&b=" + secrets.token_urlsafe(), [], []
        url = f"http://127.0.0.1:{self.server_port}"
        folder.site.environment["CLIENT_SECRET"] = self.client_secret
        folder.signs_in(
            path=f"abfss://{folder.name}@{ACCOUNT}.dfs.example.invalid/in coming/",
            endpoint=f"{url}/{ACCOUNT}",
            authority=url,
            tenant_id="contoso",
            client_id="loader",
            client_secret="${env:CLIENT_SECRET}",
        )
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()
