"""A client of the API that holds every reply against the OpenAPI file."""

import json
import re
from urllib.parse import urlencode

from jsonschema import Draft202012Validator

from harness.site import REPOSITORY

DESCRIPTION = json.loads((REPOSITORY / "daemon/web/page/openapi.json").read_text())


def keys_in(schema):
    if "$ref" in schema:
        return keys_in(DESCRIPTION["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    return set(schema.get("properties", ())).union(*map(keys_in, schema.get("allOf", ())))


class Api:
    def __init__(self, daemon):
        self.daemon = daemon
        self.routes_met = set()

    def call(self, path, **parameters):
        status, body = self.daemon.get(f"/api/v1{path}?{urlencode(parameters)}")
        reply, schema = json.loads(body), {"$ref": "#/components/schemas/Error"}
        if status == 200:
            (route,) = (r for r in DESCRIPTION["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", r), path))
            operation = DESCRIPTION["paths"][route]["get"]
            assert set(parameters) <= {parameter["name"] for parameter in operation.get("parameters", ())}
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            self.routes_met.add(route)
        Draft202012Validator(schema | {"components": DESCRIPTION["components"]}).validate(reply)
        # The file allows more keys, so that a client survives a later release. It must name today's.
        assert set(reply) == keys_in(schema) or path == "/openapi.json"
        for item in reply.get("items", ()):
            assert set(item) == keys_in(schema["properties"]["items"]["items"])
        return status, reply

    def get(self, path, **parameters):
        status, reply = self.call(path, **parameters)
        assert status == 200, reply
        return reply

    def all(self, path, **parameters):
        pages = [self.get(path, **parameters)]
        while pages[-1]["next"]:
            pages.append(self.get(path, **parameters, cursor=pages[-1]["next"]))
        return [item for page in pages for item in page["items"]]
