import pytest

from flygo.errors import FlygoError
from flygo.players.specs import parse_player_spec


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("classic", ("built_in", "classic", 1)),
        ("fly:ada+64", ("fly", "ada", 64)),
        ("pretrained:chess+8", ("pretrained", "chess", 8)),
        ("fly:c++", ("fly", "c++", 1)),
        ("fly:v1+2", ("fly", "v1+2", 1)),
        ("fly:v1+2+16", ("fly", "v1+2", 16)),
        ("engine:./pbrain fly:a+64", ("engine", "./pbrain fly:a+64", 1)),
        ("uci:C:\\engines\\g++2", ("uci", "C:\\engines\\g++2", 1)),
    ],
)
def test_spec_round_trips(text, expected):
    spec = parse_player_spec(text, has_fly=lambda name: name == "v1+2")
    assert (spec, str(spec)) == (expected, text)


@pytest.mark.parametrize("text", ["fly:", "bird:ada", "fly:ada+0", "fly:ada+" + "9" * 5000])
def test_invalid_spec_is_refused(text):
    with pytest.raises(FlygoError):
        parse_player_spec(text)
