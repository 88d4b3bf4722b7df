import sys

import pytest

from flygo.cli.engine_startup import create_engine_parser, parse_engine_arguments


@pytest.fixture
def parse_settings(tmp_path, monkeypatch):
    def parse_arguments(text, *arguments, encoding="utf-8", executable="pbrain-ada.exe"):
        (tmp_path / "pbrain-ada.ini").write_bytes(text.encode(encoding))
        monkeypatch.setattr(sys, "argv", [str(tmp_path / executable), *arguments])
        return parse_engine_arguments(create_engine_parser("pbrain-flygo", "", ""))

    return parse_arguments


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "player = fly:果蝇+64\nsaves = my 100% flies\nseed = 7\nsafety-filter = yes\n",
        '; mine\r\n[Engine]\r\nPlayer="fly:果蝇+64"\r\n  saves: my 100% flies\r\n'
        'seed=7 # any\r\nsafety_filter="True"\r\nconnectome=',
    ],
)
def test_settings_file_gives_the_defaults(parse_settings, tmp_path, text, encoding):
    arguments = parse_settings(text, encoding=encoding)
    assert (arguments.player, arguments.saves) == ("fly:果蝇+64", tmp_path / "my 100% flies")
    assert (arguments.seed, arguments.safety_filter, arguments.connectome) == (7, True, None)


def test_command_line_overrides_the_settings_file(parse_settings):
    arguments = parse_settings("player = classic\nseed = 7\nsafety-filter = no", "expert", executable="pbrain-ada")
    assert (arguments.player, arguments.seed, arguments.safety_filter) == ("expert", 7, False)


def test_settings_of_another_executable_are_ignored(parse_settings):
    assert parse_settings("player = classic", executable="pbrain-bo.exe").player is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [("colour = red", "--colour"), ("seed = x", "--seed"), ("\nexpert", "line 2"), ("safety-filter = maybe", "maybe")],
)
def test_invalid_setting_names_the_file_and_the_cause(parse_settings, capsys, text, cause):
    with pytest.raises(SystemExit):
        parse_settings(text)
    message = capsys.readouterr().err.splitlines()[-1]
    assert "pbrain-ada.ini" in message
    assert cause in message
