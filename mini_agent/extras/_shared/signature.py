"""Describe a tool in far fewer tokens than its schema: `add(a: integer, b?: integer) Add.`"""

from typing import Any

from ...agent import Json, alternatives
from .json_text import dumps


def signature(tool: Json) -> str:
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
