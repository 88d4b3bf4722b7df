from flygo.protocol import schema
from flygo.protocol.state import State


def test_typescript_types_match_the_structs():
    assert schema.TYPESCRIPT_PATH.read_text(encoding="utf-8") == schema.generate_typescript(), (
        "Run `python -m flygo.protocol.schema`."
    )


def test_json_schema_defines_every_state_key():
    definitions = schema.generate_json_schema()["$defs"]
    assert tuple(definitions["State"]["properties"]) == State.__struct_fields__
    assert "undo" in definitions["Command"]["discriminator"]["mapping"]
