"""Cuts a result down to what its hint declares, as a subclass or a database's row may have more."""

from typing import Any


def only_declared(value: Any, schema: dict[str, Any], definitions: dict[str, Any]) -> Any:
    """`value` is JSON. What does not fit the schema is left for the engine to warn of."""
    if not isinstance(value, dict | list):
        return value
    choices = _choices(schema, definitions)
    if {} in choices:
        return value
    if isinstance(value, list):
        lists = [it for it in choices if it.get("type") == "array"]
        if not lists:
            return value
        any_item = {"anyOf": [it["items"] for it in lists if it["items"] is not False]}
        places = lists[0].get("prefixItems", [])
        return [
            only_declared(item, places[at] if at < len(places) else any_item, definitions)
            for at, item in enumerate(value)
        ]
    objects = [it for it in choices if it.get("type") == "object"]
    if not objects:
        return value
    best = max(objects, key=lambda it: _fit(value, it)) if len(objects) > 1 else objects[0]
    fields = best.get("properties") or dict.fromkeys(value, best.get("additionalProperties", {}))
    return {it: only_declared(value[it], fields[it], definitions) for it in value if it in fields}


def _choices(schema: dict[str, Any], definitions: dict[str, Any]) -> list[dict[str, Any]]:
    if "$ref" in schema:
        return _choices(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    if "anyOf" in schema:
        return [choice for it in schema["anyOf"] for choice in _choices(it, definitions)]
    return [schema if "type" in schema or "enum" in schema else {}]


def _fit(value: dict[str, Any], schema: dict[str, Any]) -> tuple[bool, int]:
    """Whether it has the fields that are needed, and how many of its own would be kept."""
    kept = value.keys() & schema.get("properties", value).keys()
    return value.keys() >= set(schema.get("required", [])), len(kept)
