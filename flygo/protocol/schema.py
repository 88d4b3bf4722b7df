"""Generates the JSON schema and the page's TypeScript types. Run `python -m flygo.protocol.schema` after a change."""

import ast
import inspect
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_origin

import msgspec
from msgspec import inspect as types

from flygo.paths import PACKAGE
from flygo.protocol import board, commands, errors, explanation, jobs, limits, messages, responses, state

TYPESCRIPT_PATH = PACKAGE.parent / "web" / "src" / "protocol" / "index.ts"
_MODULES = (board, errors, limits, jobs, state, messages, commands, responses, explanation)
_UNIONS = {"Command": commands.Command, "ServerMessage": messages.ServerMessage, "JobResult": jobs.JobResult}
_ABSTRACT_STRUCTS = (messages.Message, commands.BaseCommand, commands.BaseJobCommand)
_SCALARS = {
    types.BoolType: "boolean",
    types.IntType: "number",
    types.FloatType: "number",
    types.StrType: "string",
    types.BytesType: "Uint8Array",
    types.NoneType: "null",
}


def _find_structs() -> Iterator[type[msgspec.Struct]]:
    for module in _MODULES:
        for name, value in vars(module).items():
            is_public = isinstance(value, type(msgspec.Struct)) and not name.startswith("_")
            if is_public and value.__module__ == module.__name__ and value not in _ABSTRACT_STRUCTS:
                yield value


def _find_literal_aliases() -> dict[tuple[Any, ...], str]:
    """Return the name of each `Literal` alias by its sorted values."""
    return {
        tuple(sorted(value.__args__)): name
        for module in _MODULES
        for name, value in vars(module).items()
        if get_origin(value) is Literal
    }


def _format_literals(values: tuple[Any, ...]) -> str:
    return " | ".join(map(json.dumps, values))


def _format_type(info: types.Type) -> str:
    match info:
        case types.Metadata():
            return (info.extra or {}).get("typescript") or _format_type(info.type)
        case types.StructType():
            return info.cls.__name__
        case types.LiteralType():
            return _find_literal_aliases().get(info.values) or _format_literals(info.values)
        case types.UnionType():
            return " | ".join(map(_format_type, info.types))
        case types.ListType():
            item = _format_type(info.item_type)
            return f"({item})[]" if "|" in item else f"{item}[]"
        case types.TupleType():
            return f"[{', '.join(map(_format_type, info.item_types))}]"
        case types.DictType():
            return f"Record<string, {_format_type(info.value_type)}>"
    return _SCALARS[type(info)]


def _read_field_docstrings(struct: type[msgspec.Struct]) -> dict[str, str]:
    docstrings = {}
    for base in (base for base in struct.__mro__ if base.__module__.startswith("flygo.")):
        definition: Any = ast.parse(inspect.getsource(base)).body[0]
        for statement, following in itertools.pairwise(definition.body):
            if isinstance(statement, ast.AnnAssign) and isinstance(following, ast.Expr):
                docstrings[ast.unparse(statement.target)] = ast.literal_eval(following.value)
    return docstrings


def _format_interface(struct: type[msgspec.Struct]) -> Iterator[str]:
    """A field with a default is optional if the page sends it, or if the server omits it."""
    info, docstrings = types.type_info(struct), _read_field_docstrings(struct)
    assert isinstance(info, types.StructType)
    has_optional_fields = struct.__module__ == commands.__name__ or struct.__struct_config__.omit_defaults
    if struct.__doc__:
        yield f"/** {struct.__doc__} */"
    yield f"export interface {struct.__name__} {{"
    if info.tag_field:
        yield f"  {info.tag_field}: {json.dumps(info.tag)};"
    for field in info.fields:
        if field.name in docstrings:
            yield f"  /** {docstrings[field.name]} */"
        field_type = _format_type(field.type)
        if struct.__struct_config__.omit_defaults and field.default is None:
            field_type = field_type.removesuffix(" | null")
        yield f"  {field.encode_name}{'?' * (has_optional_fields and not field.required)}: {field_type};"
    yield "}"


def generate_typescript() -> str:
    blocks = ["// Generated from flygo/protocol by `python -m flygo.protocol.schema`. Do not edit."]
    blocks += [f"export type {name} = {_format_literals(values)};" for values, name in _find_literal_aliases().items()]
    blocks += ["\n".join(_format_interface(struct)) for struct in _find_structs()]
    blocks += [f"export type {name} = {_format_type(types.type_info(union))};" for name, union in _UNIONS.items()]
    return "\n\n".join(blocks) + "\n"


def generate_json_schema() -> dict[str, Any]:
    schemas, definitions = msgspec.json.schema_components([*_UNIONS.values(), *_find_structs()])
    return {"$defs": definitions | dict(zip(_UNIONS, schemas, strict=False))}


def write_typescript(path: Path = TYPESCRIPT_PATH) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(generate_typescript(), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    write_typescript()
