"""Getting JSON of a given shape out of a model. Shared by react, typed and the negotiation.

A server that supports `response_format` lets the model write only text that fits a JSON Schema.
Others ignore it, so whatever comes back still has to be read and checked.
"""

import json
import re
from typing import Any

from ...agent import Json, allows_null, alternatives, inline, json_object, pick, tidy

MAX_COUNTED_CHARS = 500  # llama.cpp makes a rule for each character of a length that it enforces.


def response_format(name: str, schema: Json, may_omit: bool = False) -> Json:
    """Ask for `schema`, in the strict form when it has one. A free-form dict, for one, has none.

    With `may_omit`, optional keys and short lengths stay. llama.cpp takes them; OpenAI does not.
    """
    try:
        details = {"name": name, "schema": strict(inline(schema), may_omit), "strict": not may_omit}
    except ValueError:
        details = {"name": name, "schema": schema, "strict": False}
    return {"type": "json_schema", "json_schema": details}


def strict(schema: Any, may_omit: bool = False) -> Json:
    """Rewrite a schema as strict providers want it: closed objects, all keys required, no limits.

    An optional key becomes one that may be null; `as_intended` undoes that in the reply.
    """
    match schema:
        case {"anyOf": options} | {"oneOf": options}:
            forms = [strict(each, may_omit) for each in options]
            return {**pick(schema, "description"), "anyOf": forms}
        case {"type": [*kinds]}:
            return {"anyOf": [strict({**schema, "type": kind}, may_omit) for kind in kinds]}
        case {"type": "null"}:
            return {"type": "null"}
        case {"const": value, "type": kind}:
            return {"type": kind, "enum": [value]}
        case {"properties": properties} if not schema.get("additionalProperties"):
            fields = {name: strict(field, may_omit) for name, field in properties.items()}
            if may_omit:
                return closed(**fields) | {"required": schema.get("required", [])}
            for name in fields.keys() - schema.get("required", []):
                if not allows_null(fields[name]):
                    fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
            return closed(**fields)
        case {"type": "array", "items": items}:
            return {**pick(schema, "type", "description"), "items": strict(items, may_omit)}
        case {"type": "string", "maxLength": most} if may_omit and most <= MAX_COUNTED_CHARS:
            return pick(schema, "type", "enum", "description", "maxLength")
        case {"type": kind} if kind not in ("object", "array"):
            return pick(schema, "type", "enum", "description")
    raise ValueError("this schema has no strict form")


def closed(**properties: Json) -> Json:
    """Return the schema of an object with exactly these keys."""
    keys = {"properties": properties, "required": list(properties)}
    return {"type": "object", **keys, "additionalProperties": False}


def read_json(text: str | None) -> Json:
    """Read the JSON object in a reply, even inside a code fence or after a <think> block."""
    text = (tidy({"content": text}, [])["content"] or "").strip()
    fenced = re.search(r"```(?:json)?(.*)```", text, re.DOTALL)
    for candidate in (
        text,
        fenced[1] if fenced else "",
        text[text.find("{") : text.rfind("}") + 1],
    ):
        if (value := json_object(candidate)) is not None:
            return value
    raise ValueError("the reply must be one JSON object")


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def compact(value: Any) -> str:
    """Write JSON without spaces, each of which costs a model a token."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def signature(tool: Json) -> str:
    """Describe a tool in far fewer tokens than its schema: `add(a: integer, b?: integer) Add.`"""
    return f"{tool['name']}({spell_fields(tool['parameters'])}) {tool.get('description', '')}"


def spell_fields(schema: Json) -> str:
    spelled = []
    for name, field in schema.get("properties", {}).items():
        optional = "" if name in schema.get("required", []) else "?"
        about = isinstance(field, dict) and field.get("description")
        spelled.append(f"{name}{optional}: {spell_type(field)}" + (f" ({about})" if about else ""))
    return ", ".join(spelled)


def spell_type(schema: Any) -> str:
    match alternatives(schema):
        case [{"enum": values}]:
            return "|".join(map(dumps, values))
        case [{"properties": _} as form]:
            return f"{{{spell_fields(form)}}}"
        case [{"items": items}]:
            return f"[{spell_type(items)}]"
        case [form]:
            return str(form.get("format") or form.get("type", "any"))
        case forms:
            return "|".join(map(spell_type, forms))
