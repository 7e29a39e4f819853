"""SeaweedFS on loopback. `./dev test-s3` installs it and runs these."""

import itertools
import json
import shutil
import subprocess

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from harness.ports import reserve_port
from harness.waiting import until

KEY, SECRET = "freshet-tests", "s3/s3cret+key"


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    assert shutil.which("weed"), "SeaweedFS is not installed; ./dev test-s3 installs it"
    folder, port = tmp_path_factory.mktemp("s3"), reserve_port()
    identity = {"name": "a", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [identity]}))
    ports = [
        f"-{part}.port{kind}={reserve_port()}"
        for part in ("master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports += [f"-s3.port={port}", f"-s3.port.grpc={reserve_port()}", "-s3.port.iceberg=0"]
    addresses = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false"]
    sizes = ["-master.volumeSizeLimitMB=64", "-volume.max=200"]
    with (folder / "log").open("w") as log:
        command = ["weed", "server", "-dir=.", "-s3", "-s3.config=users.json", *addresses, *ports, *sizes]
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    client = boto3.client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        region_name="us-east-1",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=Config(proxies={}, retries={"max_attempts": 0}, defaults_mode="legacy"),
    )

    def answers():
        try:
            return client.list_buckets()
        except (BotoCoreError, ClientError):
            return None

    with server:
        try:
            until(answers, (folder / "log").read_text)
            client.names = (f"bucket-{number}" for number in itertools.count())
            yield client
        finally:
            server.kill()


@pytest.fixture
def bucket(s3, site):
    site.environment |= {
        "AWS_ENDPOINT_URL": s3.meta.endpoint_url,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
    }
    s3.create_bucket(Bucket=(name := next(s3.names)))
    return name
