import re

import pytest

from flygo.cli.main import main


def test_version_option_prints_the_version(capsys):
    with pytest.raises(SystemExit) as exit_info:
        main(["--version"])
    assert exit_info.value.code == 0
    assert re.fullmatch(r"flygo \d+\.\d+\.\d+\n", capsys.readouterr().out)


def test_rule_options_are_refused_for_chess(expect_error):
    assert "--game chess" in expect_error("move", "random", "--game", "chess", "--size", 9)
