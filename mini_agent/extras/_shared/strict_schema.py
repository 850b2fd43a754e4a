"""Ask a server to let the model write only text that fits a JSON Schema.

Some ignore that, so whatever comes back still has to be read and checked.
"""

from typing import Any

from ...agent import Json, allows_null, inline, pick


def response_format(name: str, schema: Json) -> Json:
    """Ask for `schema`, in the strict form if it has one. A free-form dict, for one, has none."""
    try:
        details = {"name": name, "schema": strict(inline(schema)), "strict": True}
    except ValueError:
        details = {"name": name, "schema": schema, "strict": False}
    return {"type": "json_schema", "json_schema": details}


def strict(schema: Any) -> Json:
    """Rewrite a schema as strict providers want it: closed objects, all keys required, no limits.

    An optional key becomes one that may be null; `as_intended` undoes that in the reply.
    """
    match schema:
        case {"anyOf": options} | {"oneOf": options}:
            return {**pick(schema, "description"), "anyOf": list(map(strict, options))}
        case {"type": [*kinds]}:
            return {"anyOf": [strict({**schema, "type": kind}) for kind in kinds]}
        case {"const": value, "type": kind}:
            return {"type": kind, "enum": [value]}
        case {"properties": properties} if not schema.get("additionalProperties"):
            fields = {name: strict(field) for name, field in properties.items()}
            for name in fields.keys() - schema.get("required", []):
                if not allows_null(fields[name]):
                    fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
            return closed(**fields)
        case {"type": "array", "items": items}:
            return {**pick(schema, "type", "description"), "items": strict(items)}
        case {"type": kind} if kind not in ("object", "array"):
            return pick(schema, "type", "enum", "description")
    raise ValueError("this schema has no strict form")


def closed(**properties: Json) -> Json:
    """Return the schema of an object with exactly these keys."""
    keys = {"properties": properties, "required": list(properties)}
    return {"type": "object", **keys, "additionalProperties": False}
