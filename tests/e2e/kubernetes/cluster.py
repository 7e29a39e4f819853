"""Kubernetes' control plane on loopback: etcd, the API server, the controller manager and the scheduler."""

import base64
import contextlib
import json
import shutil
import ssl
import subprocess
import urllib.error
import urllib.request

import yaml

from harness.certificates import self_signed
from harness.ports import reserve_port
from harness.site import REPOSITORY
from harness.waiting import until

ADMIN_TOKEN = "only-for-these-tests"
PODS = "/api/v1/namespaces/freshet/pods"
JOBS = "/apis/batch/v1/namespaces/freshet/jobs"
SECRETS = "/api/v1/namespaces/freshet/secrets"


class Cluster:
    def __init__(self, folder, cleanup):
        assert shutil.which(
            "kube-apiserver"
        ), "Kubernetes is not installed; ./dev test-kubernetes installs it"
        self.folder, self.cleanup = folder, cleanup
        self.certificate, self.key = self_signed(folder)
        self.port, self.etcd = reserve_port(), f"http://127.0.0.1:{reserve_port()}"
        tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.certificate))
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
        (folder / "tokens.csv").write_text(f"{ADMIN_TOKEN},admin,admin,system:masters\n")
        rules = [{"level": "Metadata", "users": ["system:serviceaccount:freshet:freshet"]}]
        policy = {
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": rules,
        }
        (folder / "audit.yml").write_text(json.dumps(policy))

        peers = f"http://127.0.0.1:{reserve_port()}"
        self.start(
            "etcd",
            unsafe_no_fsync="true",
            listen_client_urls=self.etcd,
            advertise_client_urls=self.etcd,
            listen_peer_urls=peers,
        )
        self.start_api()
        client = {
            "kubeconfig": self.kubeconfig("admin", ADMIN_TOKEN),
            "leader_elect": "false",
            "secure_port": 0,
        }
        client |= {"kube_api_qps": 500, "kube_api_burst": 500}
        self.start("kube-scheduler", **client)
        self.start(
            "kube-controller-manager",
            controllers="job,garbagecollector,serviceaccount,serviceaccount-token,resourcequota",
            service_account_private_key_file=self.key,
            root_ca_file=self.certificate,
            **client,
        )
        self.install_shipped_rbac()

    def start(self, program, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        with (self.folder / f"{program}.log").open("a") as log:
            process = subprocess.Popen(
                [shutil.which(program), *flags], cwd=self.folder, env={}, stdout=log, stderr=log
            )
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def start_api(self):
        self.api = self.start(
            "kube-apiserver",
            etcd_servers=self.etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=self.port,
            endpoint_reconciler_type="none",
            tls_cert_file=self.certificate,
            tls_private_key_file=self.key,
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            service_account_issuer="https://127.0.0.1",
            service_account_key_file=self.key,
            service_account_signing_key_file=self.key,
            service_cluster_ip_range="10.0.0.0/24",
            kubelet_preferred_address_types="InternalIP",
            audit_policy_file="audit.yml",
            audit_log_path="audit.log",
        )
        until(lambda: self.maybe("GET", "/readyz"), (self.folder / "kube-apiserver.log").read_text, 120)

    def kill_api(self):
        self.api.kill()
        self.api.wait()

    def kubeconfig(self, name, token, port=None):
        authority = base64.b64encode(self.certificate.read_bytes()).decode()
        cluster = {
            "server": f"https://127.0.0.1:{port or self.port}",
            "certificate-authority-data": authority,
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": "test", "user": name}}],
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
        }
        (path := self.folder / f"{name}.kubeconfig").write_text(yaml.safe_dump(config))
        return path

    def install_shipped_rbac(self):
        for item in yaml.safe_load_all((REPOSITORY / "config/kubernetes/rbac.yml").read_text()):
            group = "/api/v1" if item["apiVersion"] == "v1" else f"/apis/{item['apiVersion']}"
            scope = "" if item["kind"] == "Namespace" else "/namespaces/freshet"
            self.call("POST", f"{group}{scope}/{item['kind'].lower()}s", item)
        filled = until(lambda: self.call("GET", f"{SECRETS}/freshet-token").get("data"), "a token", 120)
        self.token = base64.b64decode(filled["token"]).decode()
        self.authority = base64.b64decode(filled["ca.crt"]).decode()
        until(
            lambda: self.maybe("GET", "/api/v1/namespaces/freshet/serviceaccounts/default"),
            "the pods' account",
        )

    def call(self, method, path, body=None):
        """As the administrator."""
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(
            f"https://127.0.0.1:{self.port}{path}",
            json.dumps(body).encode() if body is not None else None,
            {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": kind},
            method=method,
        )
        try:
            with self.opener.open(request, timeout=30) as reply:
                return json.load(reply) if "json" in reply.headers["Content-Type"] else reply.read()
        except urllib.error.HTTPError as refusal:
            with refusal:
                raise OSError(refusal.read().decode()) from None

    def maybe(self, *request):
        with contextlib.suppress(OSError):
            return self.call(*request)

    def list(self, path):
        return self.call("GET", path)["items"]

    def requests_of_freshet(self):
        """By the API server's own audit log: verb, resource, name and status."""
        events = map(json.loads, (self.folder / "audit.log").read_text().splitlines())
        return [
            (
                event["verb"],
                "/".join(filter(None, map(subject.get, ("resource", "subresource")))),
                subject.get("name"),
                code,
            )
            for event in events
            for subject, code in [(event["objectRef"], event["responseStatus"]["code"])]
        ]
