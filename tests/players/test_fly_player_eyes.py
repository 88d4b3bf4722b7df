import mujoco
import numpy as np
import pytest

from flygo.agent.action_selection import Decision
from flygo.embodiment.vision.board_estimate import Misread
from flygo.games.gomoku.board import FREESTYLE, Board
from flygo.games.loop import GameLoop
from flygo.physics.arena import Arena
from flygo.physics.optics import Viewpoint
from flygo.physics.scene import Scene
from flygo.players.builtin import create_builtin_player
from flygo.players.flies import create_fly
from flygo.players.fly_player import FlyPlayer

pytestmark = pytest.mark.slow

MIDGAME = Board.from_text("h8 g8 i8 a1 j8 a3 k8", FREESTYLE)
ONE_STONE = Board.from_text("h8", FREESTYLE)
CENTRE = FREESTYLE.point("h8")


@pytest.fixture(scope="module")
def untrained_fly(small):
    return create_fly(small, "iris", 7, encoder_name="lines")


@pytest.fixture
def player(untrained_fly):
    return FlyPlayer(untrained_fly.fork(), senses="eyes")


def create_occluded_scene(board, point):
    """Return a scene in which a disc of the board's colour occludes the stone at `point`."""
    scene = Scene.from_arena(Arena())
    scene.set_stones(board.cells)
    occluder = scene.model.geom("stone_224")
    occluder.size[0], occluder.rgba = 1.1 * scene.arena.stone_radius_cm, scene.model.geom("board").rgba
    occluder.pos = scene.arena.get_point_position(point) + np.array([0, 0, 0.005])
    scene.model.geom_rbound[occluder.id] *= 2
    scene.model.bvh_aabb[:, 3:] = 100
    mujoco.mj_kinematics(scene.model, scene.data)
    return scene


def decide_in_scene(scene, player, board):
    steps = []
    for step in player.iterate_decision_steps(board):
        steps.append(step)
        if isinstance(step, Viewpoint):
            player.board_estimate.take_sample(scene, step.get_head_pose())
    return steps


def test_correct_estimate_gives_the_decision_of_direct_senses(player):
    direct = FlyPlayer(player.fly.fork())
    assert player.select_action(MIDGAME, 3) == direct.select_action(MIDGAME, 3)
    assert player.get_action_values(MIDGAME) == direct.get_action_values(MIDGAME)
    assert direct.board_estimate is None


def test_occluded_stone_is_missing_from_the_estimate_and_changes_the_move(player):
    board, hidden = Board.from_text("c3", FREESTYLE), FREESTYLE.point("c3")
    unoccluded_action = player.select_action(board)
    assert player.board_estimate.cells[hidden] == board.cells[hidden]
    decide_in_scene(create_occluded_scene(board, hidden), player, board)
    assert player.board_estimate.find_errors(board.cells).tolist() == [hidden]
    assert player.board_estimate.cells[hidden] == 0
    assert player.decision.action == CENTRE != unoccluded_action


def test_selecting_an_occupied_point_is_counted_and_retried(player):
    board = ONE_STONE
    steps = decide_in_scene(create_occluded_scene(board, CENTRE), player, board)
    assert [type(step) for step in steps] == [Viewpoint] * 6 + [Decision, Misread, Viewpoint, Decision]
    assert steps[6].action == steps[7].point == CENTRE
    assert player.misread_count == 1
    assert player.decision is steps[-1]
    assert board.cells[player.decision.action] == 0


def test_resampling_corrects_the_estimate(player):
    board = ONE_STONE
    scene, before = player.vision.get_scene(board.cells), None
    occluded_scene = create_occluded_scene(board, CENTRE)
    for step in player.iterate_decision_steps(board):
        if isinstance(step, Misread):
            before = player.board_estimate.cells[CENTRE]
        elif isinstance(step, Viewpoint):
            player.board_estimate.take_sample(occluded_scene if before is None else scene, step.get_head_pose())
    assert (before, player.board_estimate.cells[CENTRE]) == (0, board.cells[CENTRE])


def test_blind_fly_plays_only_legal_moves(player):
    player.fly.agent.network.silence_cells(player.vision.decoder.columns.lamina)
    loop = GameLoop(
        player.game, [player, create_builtin_player("classic", player.game)], Board(FREESTYLE, MIDGAME.moves[:4])
    ).run()
    assert loop.state.is_over
    assert not loop.forfeit_reason
    assert loop.get_score(0) == 0


def test_fly_learns_only_from_a_correct_estimate(untrained_fly):
    player = FlyPlayer(untrained_fly.copy_untrained(), learning=True, senses="eyes")
    decide_in_scene(create_occluded_scene(MIDGAME, FREESTYLE.point("a1")), player, MIDGAME)
    player.observe_action(MIDGAME, player.decision.action)
    assert player.update_result is None
    player.observe_action(MIDGAME, player.select_action(MIDGAME))
    assert player.update_result is not None
