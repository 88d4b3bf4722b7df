"""Builds "Why this move?": one decision, from its stimulus to the synapses that changed."""

import re

import numpy as np
from msgspec.structs import replace

from flygo.agent.fly import Fly
from flygo.arrays import FloatArray
from flygo.games.gomoku.lines import CLASS_NAMES, FIVE
from flygo.games.protocols import GameState
from flygo.players.builtin import EvaluatorPlayer
from flygo.players.fly_player import FlyPlayer
from flygo.players.teaching import get_default_teacher_name, score_actions
from flygo.protocol.board import Side
from flygo.protocol.explanation import (
    Candidate,
    DopamineSpikes,
    Explanation,
    KenyonCode,
    LineChannel,
    NoLessonReason,
    SynapseChange,
    SynapseChanges,
    Verdict,
)
from flygo.protocol.responses import MoveLesson
from flygo.session.game_views import GameView
from flygo.session.player_slot import FlySlot
from flygo.simulation.network import SpikeRecording

LISTED_CHANGE_COUNT = 12
_LINE_CHANNEL = re.compile(rf"(own|opponent) ({'|'.join(CLASS_NAMES)}) (\d)")


def describe_line_channels(channel_names: list[str], connect: int) -> list[LineChannel]:
    """A class with n lines has its channels "at least 1" to "at least n" on, and is listed once with n."""
    counts: dict[tuple[str, str], int] = {}
    for whose, line, count in (match.groups() for match in map(_LINE_CHANNEL.fullmatch, channel_names) if match):
        counts[whose, line] = max(int(count), counts.get((whose, line), 0))
    return [
        LineChannel(
            whose="own" if whose == "own" else "opponent",
            line=line,
            stones=connect - 1 - (FIVE + 1 - CLASS_NAMES.index(line)) // 2,
            several=bool(CLASS_NAMES.index(line) % 2),
            lines=count,
        )
        for (whose, line), count in counts.items()
    ]


def explain_decision(slot: FlySlot, view: GameView, state: GameState, recording: SpikeRecording) -> Explanation:
    """Explain the player's last decision, whose spikes are `recording`."""
    player, decision, format_action = slot.player, slot.player.decision, view.game.format_action
    assert decision is not None
    settings, kenyon, search = slot.fly.config.trial, slot.fly.agent.circuit.kenyon, player.search_result
    values, index = player.get_action_values(state), decision.get_stimulus_index(decision.action)
    fired = recording.get_spikes_between(index * settings.tick_count, (index + 1) * settings.tick_count)
    channels = [
        name for name, is_on in zip(slot.fly.config.channel_names, decision.stimuli[index], strict=True) if is_on
    ]
    pools = zip(decision.pool_actions.tolist(), decision.pool_spikes.tolist(), strict=True)
    ranking = sorted((pool for pool in pools if pool[0] >= 0), key=lambda pool: (-pool[1], pool[0] != decision.action))
    leaders = [action for action, spike_count in ranking if spike_count == ranking[0][1]]
    estimate = player.board_estimate
    return Explanation(
        player=str(slot.spec),
        moves=view.format_moves(state),
        position=view.describe_position(state),
        move=format_action(decision.action),
        notation=view.format_notation(state, decision.action),
        values=view.format_values(values),
        channels=channels,
        view=describe_line_channels(channels, view.rules.connect) if view.rules else [],
        kenyon=KenyonCode(len(kenyon), np.flatnonzero(np.isin(kenyon, fired)).tolist()),
        approach=float(decision.approach[index]),
        avoid=float(decision.avoid[index]),
        spikes_per_value=settings.spikes_per_value,
        value=values[decision.action],
        race=[Candidate(format_action(action), values[action], spike_count) for action, spike_count in ranking],
        tied=list(map(format_action, leaders)) if len(leaders) > 1 and search is None else [],
        vetoed=list(map(format_action, player.vetoed_actions.tolist())),
        misread=list(map(format_action, estimate.find_errors(view.get_stones(state)).tolist())) if estimate else [],
        expected_line=list(map(format_action, search.line)) if search else [],
        searched_positions=search.position_count if search else 0,
    )


def find_best_vetoed_action(player: FlyPlayer, state: GameState) -> int:
    """Return the vetoed action that the fly values most. A fork evaluates them, so the game is unaffected."""
    actions, stimuli = player.encoder.encode_actions(state)
    is_vetoed = np.isin(actions, player.vetoed_actions)
    if not is_vetoed.any():  # The eyes saw other candidates.
        return int(player.vetoed_actions[0])
    return int(actions[is_vetoed][player.fly.agent.fork().evaluate_stimuli(stimuli[is_vetoed]).argmax()])


def explain_update(
    explanation: Explanation, slot: FlySlot, view: GameView, state: GameState, gains_before: FloatArray
) -> Explanation:
    """Add what the move taught. `state` is the position before it."""
    update, verdict = slot.player.update_result, _get_verdict(slot.player, view, state)
    if update is None:
        reason: NoLessonReason = slot.not_learning or ("misread" if explanation.misread else "no_update")
        return replace(explanation, verdict=verdict, no_lesson=reason if slot.spec.kind == "fly" else "not_a_learner")
    synapses = _describe_changes(slot.fly, slot.fly.agent.plastic.gains - gains_before)
    return replace(explanation, verdict=verdict, dopamine=DopamineSpikes(*update.dopamine), synapses=synapses)


def summarize_lesson(explanation: Explanation, side: Side) -> MoveLesson | None:
    dopamine, synapses = explanation.dopamine, explanation.synapses
    if dopamine is None or synapses is None:
        return None
    return MoveLesson(
        number=len(explanation.moves) + 1,
        side=side,
        move=explanation.move,
        value=round(explanation.value, 4),
        best=explanation.verdict.best if explanation.verdict else None,
        reward=dopamine.reward,
        punishment=dopamine.punishment,
        strengthened=synapses.strengthened,
        weakened=synapses.weakened,
    )


def _get_verdict(player: FlyPlayer, view: GameView, state: GameState) -> Verdict | None:
    """A fly that was not taught still gets the opinion of the game's teacher, for the viewer's sake."""
    update, decision, name = player.update_result, player.decision, get_default_teacher_name(player.fly, view.game)
    if update and update.score is not None and update.best_action is not None and update.best_score is not None:
        return Verdict(name or "search", update.score, view.game.format_action(update.best_action), update.best_score)
    name = name or view.game.default_teacher
    if name is None or decision is None:
        return None
    actions = state.get_legal_actions()
    scores = score_actions(EvaluatorPlayer(name, view.game), state, actions, 0)
    score = float(scores[actions == decision.action][0])
    best_action = decision.action if score == scores.max() else int(actions[scores.argmax()])
    return Verdict(name, score, view.game.format_action(best_action), float(scores.max()))


def _describe_changes(fly: Fly, changes: FloatArray) -> SynapseChanges:
    circuit, plastic, connectome = fly.agent.circuit, fly.agent.plastic, fly.connectome
    changed = np.flatnonzero(changes)
    largest = changed[np.argsort(-np.abs(changes[changed]))[:LISTED_CHANGE_COUNT]]
    edges = zip(circuit.kenyon[plastic.senders[largest]], circuit.mbon[plastic.receivers[largest]], strict=True)
    return SynapseChanges(
        strengthened=int((changes > 0).sum()),
        weakened=int((changes < 0).sum()),
        largest=[
            SynapseChange(str(connectome.ids[kenyon]), str(connectome.ids[mbon]), connectome.types[mbon], float(change))
            for (kenyon, mbon), change in zip(edges, changes[largest], strict=True)
        ],
    )
