"""Checks the calls in calls.json against the vendor's SDK: method, path, parameters, fields and their types."""

import inspect
import json
import re
import typing
from pathlib import Path

from alibabacloud_cs20151215 import models
from alibabacloud_cs20151215.client import Client

OPERATIONS = {
    re.search(r"action = '(\w+)'", source).group(1): source
    for source in inspect.getsource(Client).split("    def ")
    if "action = '" in source
}


def check_types(model, place):
    for name, parameter in inspect.signature(type(model).__init__).parameters.items():
        value = getattr(model, name, None)
        kind = parameter.annotation
        if value is None:
            continue
        if kind in (str, int, bool, float):
            allowed = (int, float) if kind is float else (kind,)
            assert type(value) in allowed, f"{place}.{name} is {value!r}, not {kind}"
        elif kind == typing.List[str]:  # noqa: UP006 (it is the SDK's spelling)
            assert isinstance(value, list), f"{place}.{name} is no list"
        for item in value if isinstance(value, list) else [value]:
            if hasattr(item, "to_map"):
                check_types(item, f"{place}.{name}")


def without_blanks(value):
    """The SDK's models write an empty list for each list of objects that they were not given."""
    if isinstance(value, list):
        return [without_blanks(item) for item in value]
    if isinstance(value, dict):
        return {key: without_blanks(item) for key, item in value.items() if item != []}
    return value


def check(call):
    action, body = call["action"], call["body"]
    source = OPERATIONS[action]
    path = re.sub(r"\{.*?\}", "[^/]+", re.search(r"pathname = f?'(.*?)'", source).group(1))
    assert re.fullmatch(path, call["path"]), f"{action} is not at {call['path']}"
    assert f"method = '{call['method']}'" in source, f"{action} is no {call['method']}"
    for name, _ in call["query"]:
        assert f"query['{name}']" in source, f"{action} has no parameter {name}"
    if isinstance(body, list):
        body = {"addons" if action == "UnInstallClusterAddons" else "body": body}
    if body:
        model = getattr(models, f"{action}Request")().from_map(body)
        assert without_blanks(model.to_map()) == without_blanks(body), f"{action} has not all of {body}"
        check_types(model, action)


calls = json.loads(Path("calls.json").read_text())
for call in calls:
    check(call)
print(*sorted({call["action"] for call in calls}))
