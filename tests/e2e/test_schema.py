"""The JSON Schemas, held against the parser: the same keys, and the same ranges."""

import copy
import json
import re
import subprocess

import pytest
import yaml
from jsonschema import Draft7Validator

from harness.docs import LAKE_PAGES, page
from harness.site import BINARY, REPOSITORY

SCHEMAS = {
    kind: json.loads(subprocess.check_output([BINARY, "schema", kind]))
    for kind in ("scheduler", "load", "either")
}

SCHEDULES = [
    {"type": "daily", "local_time": "4:00"},
    {"type": "weekly", "day_of_week": "Tue", "local_time": ["04:00"]},
    {"type": "monthly", "day_of_month": 1, "local_time": "04:00:30"},
    {"type": "cron", "expression": "@daily"},
    {"type": "intraday", "interval_minutes": 60},
]
# Every mapping that the parser reads is here at least once.
SCHEDULER = {
    "timezone": "UTC",
    "execution_window": {},
    "retry_policy": {"backoff_minutes": 0},
    "locks": {},
    "retention": {},
    "kubernetes": {},
    "defaults": {"freshness": {}},
    "loads": [{"domain": "A", "source": s["type"], "schedule": s} for s in SCHEDULES],
}
ENTITY = {
    "name": "t",
    "path": "*",
    "write": "merge",
    "primary_key": "id",
    "deletes": {"flag": "x"},
    "columns": {"c": {}},
}
VAULT = {
    "hubs": {"a": {"key": "id", "from": {"entity": "A_cron.t"}}},
    "links": {
        name: {"from": "A_cron.t", "hubs": {"a": "id", "other": {"hub": "a", "key": "x"}}} for name in "bc"
    },
    "satellites": {
        "a": {"parent": "a", "from": "A_cron.t"},
        "b": {"parent": "b", "from": "A_cron.t", "effectivity": {"driving_key": "a"}},
    },
    "pits": {"a": {"parent": "a", "satellites": "a"}},
    "bridges": {"z": {"links": ["b", "c"]}},
}
FOLLOW = {"status": "/s", "succeeded": "a", "failed": "b", "cancel": {"url": "${job}"}}
OAUTH = {"type": "oauth2", "token_url": "https://a", "client_id": "a", "client_secret": "${env:A}"}
# Each with the way to the part of it that is to be tried.
FILES = [
    ("scheduler", SCHEDULER, ()),
    ("load", {"command": "ls"}, ()),
    ("load", {"maintenance": {}}, ("maintenance",)),
    ("load", {"http": {"url": "https://a", "auth": OAUTH, "follow": FOLLOW}}, ("http",)),
    (
        "load",
        {"http": {"url": "https://a", "auth": {"type": "bearer", "token": "${env:A}"}}},
        ("http", "auth"),
    ),
    (
        "load",
        {
            "connection": {"type": "salesforce", "url": "https://a", "auth": OAUTH},
            "entities": [{"name": "t"}],
        },
        ("connection",),
    ),
    ("load", {"vault": VAULT}, ("vault",)),
    (
        "load",
        {"connection": {"type": "odbc", "dsn": "DSN=erp"}, "entities": [{"name": "t"}]},
        ("connection",),
    ),
    ("load", {"connection": {"type": "files", "path": "in"}, "entities": [ENTITY]}, ("connection",)),
    ("load", {"connection": {"type": "files", "path": "in"}, "entities": [ENTITY]}, ("entities",)),
]


def fits(choice, value):
    """Of an anyOf: by its `type` key, where the value has one."""
    if not isinstance(value, dict):
        return True
    kinds = choice.get("properties", {}).get("type", {})
    return "properties" in choice and value.get("type") in kinds.get("enum", [None])


def resolve(schema, value):
    if "$ref" in schema:
        target = SCHEMAS["either"]
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return resolve(target, value)
    for choice in (resolve(choice, value) for choice in schema.get("anyOf", [])):
        if fits(choice, value):
            return choice
    return schema


def mappings(value, schema, path=()):
    """Each mapping in `value`: the way to it, and its keys' schemas."""
    schema = resolve(schema, value)
    if isinstance(value, dict):
        if "properties" in schema:
            yield path, {key: resolve(keys, None) for key, keys in schema["properties"].items()}
        for key, inner in value.items():
            of_key = schema.get("properties", {}).get(key) or schema["additionalProperties"]
            yield from mappings(inner, of_key, (*path, key))
    elif isinstance(value, list) and "items" in schema:
        for index, inner in enumerate(value):
            yield from mappings(inner, schema["items"], (*path, index))


MAPPINGS = [
    pytest.param(kind, file, path, keys, id="/".join(map(str, (kind, *path))))
    for kind, file, part in FILES
    for path, keys in mappings(file, {"$ref": f"#/definitions/{kind}"})
    if path[: len(part)] == part
]


def judge(site, kind, file, path, key, value):
    """The parser's errors, and whether the schema is content, with that key set."""
    files = copy.deepcopy({"scheduler": SCHEDULER, "load": {"command": "ls"}, kind: file})
    mapping = files[kind]
    for step in path:
        mapping = mapping[step]
    if key.startswith("interval_"):
        mapping.pop("interval_minutes", None)
    if key == "business_day":
        mapping.pop("day_of_month")
    mapping[key] = value
    site.write("_Scheduler.yml", json.dumps(files["scheduler"]))
    site.write("A_daily.yml", json.dumps(files["load"]))
    problems = json.loads(site.call("validate", site.config / "_Scheduler.yml", "--json").stdout)
    return [p for p in problems if p["severity"] == "error"], Draft7Validator(SCHEMAS[kind]).is_valid(
        files[kind]
    )


@pytest.mark.parametrize(("kind", "file", "path", "keys"), MAPPINGS)
def test_the_schema_has_the_parsers_keys_and_ranges(private_site, kind, file, path, keys):
    (error,), valid = judge(private_site, kind, file, path, "zzzzzz", 1)
    assert set(error["suggestion"].removeprefix("the keys here are ").split(", ")) == set(keys)
    assert not valid

    for key, schema in keys.items():
        if "minimum" not in schema or (len(path) == 2 and path[1] != 0 and path[0] == "loads"):
            continue
        least, most = schema["minimum"], schema["maximum"]
        for value in (least - 1, 0, least * 2 if least > 0.001 else least + 0.001, most, most + 1, 1.5):
            errors, valid = judge(private_site, kind, file, path, key, value)
            errors = [
                error
                for error in errors
                if not re.search("cannot keep|makes a promise|business day|of type: odata", error["message"])
            ]
            assert valid == (not errors), (key, value, errors)


def test_the_schemas_take_the_projects_own_files():
    paths = [*REPOSITORY.glob("config/*.yml"), *REPOSITORY.glob("tests/e2e/fixtures/*.yml")]
    files = [(path.name, path.read_text()) for path in paths]
    files += re.findall(
        r"```yaml\n# (\w+\.yml)\n(.*?)```",  # Not an overlay, which is only part of a file.
        "".join(map(page, ["configuration.md", "http.md", "kubernetes.md", "apis.md", *LAKE_PAGES])),
        re.DOTALL,
    )
    for name, text in files:
        # Editors read YAML 1.2, which has no dates.
        document = json.loads(json.dumps(yaml.safe_load(text), default=str))
        valid = {kind for kind, schema in SCHEMAS.items() if Draft7Validator(schema).is_valid(document)}
        assert valid == {"either", "scheduler" if name.startswith("_") else "load"}, name
    Draft7Validator.check_schema(SCHEMAS["either"])
