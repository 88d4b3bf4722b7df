from flygo.games.registry import create_game
from flygo.session.explanation import describe_line_channels


def test_two_open_threes_are_listed_once_with_their_count():
    game = create_game()
    encoder, state = game.get_encoder("lines"), game.parse_position("h8 a1 i8 a3 j9 a5 j10")
    actions, stimuli = encoder.encode_actions(state)
    stimulus = stimuli[actions == game.parse_action(state, "j8")][0]
    names = [name for name, is_on in zip(encoder.channel_names, stimulus, strict=True) if is_on]
    assert {"opponent open_three 1", "opponent open_three 2"} <= set(names)
    threes = [channel for channel in describe_line_channels(names, 5) if channel.line == "open_three"]
    assert [(channel.whose, channel.lines) for channel in threes] == [("opponent", 2)]
