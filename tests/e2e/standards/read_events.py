"""Reads events from standard input with openlineage-python's classes, and prints the classes of their facets.

A class refuses a missing field, an unknown field, and a bad time or UUID. This script also refuses a value of
another type than the class declares, and a facet whose _schemaURL no class has.
"""

import enum
import importlib
import json
import pkgutil
import sys
import types
import typing

import attr
from openlineage.client import generated
from openlineage.client.generated.base import BaseFacet, RunEvent

FACETS = {
    kind._get_schema(): kind
    for module in pkgutil.iter_modules(generated.__path__)
    for kind in vars(importlib.import_module(f"{generated.__name__}.{module.name}")).values()
    if isinstance(kind, type) and issubclass(kind, BaseFacet)
}


def read(kind, value):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return read(arguments[0], value)
    if origin is list:
        return [read(arguments[0], item) for item in read(list, value)]
    if origin is dict:
        return {key: read(arguments[1], item) for key, item in value.items()}
    if attr.has(kind):
        return read_object(kind, dict(value))
    if isinstance(kind, enum.EnumMeta):
        return kind(value)
    assert kind is typing.Any or (
        value in arguments if origin is typing.Literal else type(value) is kind
    ), value
    return value


def read_object(kind, fields):
    if issubclass(kind, BaseFacet):
        kind = FACETS[fields.pop("_schemaURL")]
        assert fields.pop("_producer")
        print(kind.__name__)
    elif kind is RunEvent:
        assert fields.pop("schemaURL") == kind._get_schema()
    hints = typing.get_type_hints(kind)
    return kind(**{name: read(hints[name], value) for name, value in fields.items()})


for event in json.load(sys.stdin):
    read(RunEvent, event)
