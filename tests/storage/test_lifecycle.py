"""Random sequences of training and management commands, checked against a model that is a list of games."""

import copy
import io
import shutil
import tempfile
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from flygo.agent.config import RunOptions
from flygo.cli.main import main
from flygo.storage.checkpoint_store import CheckpointStore

NAMES = st.sampled_from(["ada", "bo", "小蝇"])
OPPONENTS = st.sampled_from(["random", "clever", "minimax"])
INDICES = st.integers(0, 5)


@dataclass
class FlyModel:
    opponents: list[str] = field(default_factory=list)
    """One for each game played."""
    unfinished_run: tuple[int, str] | None = None
    """The goal and the opponent."""
    checkpoints: dict[str, "FlyModel"] = field(default_factory=dict)


class FlyLifecycle(RuleBasedStateMachine):
    def __init__(self, template_store, parent_directory):
        super().__init__()
        root = Path(tempfile.mkdtemp(dir=parent_directory), "saves")
        shutil.copytree(template_store.root, root)
        self.store = CheckpointStore(root, template_store.connectome)
        self.flies, self.trash = {"ada": FlyModel(checkpoints={"0": FlyModel()})}, []

    def run_command(self, *words, expected_status=0):
        errors = io.StringIO()
        with redirect_stdout(io.StringIO()), redirect_stderr(errors):
            status = main([*map(str, words), "--connectome", "small", "--saves", str(self.store.root)])
        assert status == expected_status, errors.getvalue()

    def select_name(self, index):
        return sorted(self.flies)[index % len(self.flies)]

    def run_training(self, name, words, goal, opponent, stop_after=None):
        """Train until `goal`, or press Ctrl-C after `stop_after` games."""
        model = self.flies[name]
        stop_at = goal if stop_after is None else min(goal, len(model.opponents) + stop_after)

        def interrupt_at_stop(step, done, total):
            if stop_at < goal and step.startswith("Training") and done >= stop_at:
                raise KeyboardInterrupt

        save_checkpoint = CheckpointStore.save_checkpoint

        def record_checkpoint(store, fly, best=False):
            save_checkpoint(store, fly, best)
            opponents = model.opponents + [opponent] * (fly.stats.games - len(model.opponents))
            snapshot = FlyModel(opponents, (goal, opponent) if fly.stats.run else None)
            model.checkpoints |= dict.fromkeys([str(fly.stats.games), *["best"] * best], snapshot)

        with (
            mock.patch("flygo.cli.train.open_progress_bar", lambda: nullcontext(interrupt_at_stop)),
            mock.patch.object(CheckpointStore, "save_checkpoint", record_checkpoint),
            mock.patch("flygo.cli.train.RunOptions", lambda: RunOptions(exam_games=2)),
        ):
            self.run_command("train", name, *words, "--jobs", 1, expected_status=130 if stop_at < goal else 0)
        model.opponents = model.opponents + [opponent] * (stop_at - len(model.opponents))
        model.unfinished_run = (goal, opponent) if stop_at < goal else None
        for label in sorted(filter(str.isdecimal, model.checkpoints), key=int)[:-4]:
            del model.checkpoints[label]

    @precondition(lambda self: self.flies)
    @rule(index=INDICES, opponent=OPPONENTS, game_count=st.integers(1, 4), stop_after=st.none() | st.integers(0, 2))
    def train_fly(self, index, opponent, game_count, stop_after):
        name = self.select_name(index)
        words = ("--games", game_count, "--opponent", opponent, "--exam-every", 3)
        self.run_training(name, words, len(self.flies[name].opponents) + game_count, opponent, stop_after)

    @precondition(lambda self: any(model.unfinished_run for model in self.flies.values()))
    @rule()
    def resume_training(self):
        name = next(name for name, model in self.flies.items() if model.unfinished_run)
        goal, opponent = self.flies[name].unfinished_run
        self.run_training(name, ("--until", goal), goal, opponent)

    @precondition(lambda self: self.flies)
    @rule(index=INDICES, new_name=NAMES, action=st.sampled_from(["copy", "rename"]))
    def copy_or_rename_fly(self, index, new_name, action):
        name = self.select_name(index)
        self.run_command("flies", action, name, new_name, expected_status=2 if new_name in self.flies else 0)
        if new_name not in self.flies:
            self.flies[new_name] = copy.deepcopy(self.flies[name]) if action == "copy" else self.flies.pop(name)

    @precondition(lambda self: len(self.flies) > 1)
    @rule(index=INDICES)
    def delete_fly(self, index):
        name = self.select_name(index)
        self.run_command("flies", "delete", name)
        self.trash.append((name, self.flies.pop(name)))

    @precondition(lambda self: self.trash)
    @rule(index=INDICES, new_name=NAMES)
    def restore_fly(self, index, new_name):
        name = self.trash[index % len(self.trash)][0]
        self.run_command("flies", "restore", name, new_name, expected_status=2 if new_name in self.flies else 0)
        if new_name not in self.flies:
            last_index = max(index for index, (deleted_name, _) in enumerate(self.trash) if deleted_name == name)
            self.flies[new_name] = self.trash.pop(last_index)[1]

    @precondition(lambda self: any(len(model.checkpoints) > 1 for model in self.flies.values()))
    @rule(index=INDICES, label_index=INDICES)
    def roll_back_fly(self, index, label_index):
        name = self.select_name(index)
        model = self.flies[name]
        label = sorted(model.checkpoints)[label_index % len(model.checkpoints)]
        self.run_command("flies", "restore", name, "--checkpoint", label)
        self.trash.append((name, model))
        target = model.checkpoints[label]
        checkpoints = {
            other: state
            for other, state in model.checkpoints.items()
            if other == "best" or state.opponents == target.opponents[: len(state.opponents)]
        }
        checkpoints[str(len(target.opponents))] = target
        self.flies[name] = FlyModel(target.opponents, target.unfinished_run, checkpoints)

    @invariant()
    def check_every_fly_against_its_model(self):
        assert self.store.list_flies() == sorted(self.flies)
        assert self.store.list_deleted_flies() == sorted({name for name, _ in self.trash})
        for name, model in self.flies.items():
            stats = self.store.read_header(name).stats
            games = [entry for entry in self.store.read_training_log(name) if entry["kind"] == "game"]
            assert [(game["games"], game["opponent"]) for game in games] == list(enumerate(model.opponents, 1))
            scores = [game["score"] for game in games]
            assert (stats.wins, stats.draws, stats.losses) == tuple(map(scores.count, (1, 0.5, 0)))
            assert set(self.store.list_checkpoints(name)) == set(model.checkpoints)


@pytest.mark.slow
def test_no_sequence_of_commands_loses_a_game_or_corrupts_a_log(small, tmp_path, flygo):
    template_store = CheckpointStore(tmp_path / "template", small)
    flygo("train", "ada", "--size", 3, "--games", 0, "--connectome", "small", "--saves", template_store.root)
    run_state_machine_as_test(
        lambda: FlyLifecycle(template_store, tmp_path),
        settings=settings(
            max_examples=5, stateful_step_count=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        ),
    )
