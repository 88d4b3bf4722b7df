"""Saves and loads the flies of one connectome, with their checkpoints, training logs and evaluations."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.atomic_io import report_os_errors
from flygo.connectome import registry
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.games.registry import create_game
from flygo.storage import checkpoint_file, evaluations, layout, rollback, training_log
from flygo.storage.checkpoint_file import Header
from flygo.storage.errors import FlyBusyError, FlyNotFoundError
from flygo.storage.evaluations import EvaluationResult, History, StateId
from flygo.storage.fly_directories import FlyDirectories
from flygo.storage.training_log import LogEntry, LogPage

__all__ = ["CheckpointStore", "FlyBusyError", "derive_fly_seed"]

MAX_NUMBERED_CHECKPOINTS = 4
CHECKPOINT_INTERVAL_GAMES = 10


def derive_fly_seed(name: str, seed: int = 0) -> int:
    """Return the seed of the individual that a new fly of this name is."""
    return randomness.derive_seed("fly", name, seed)


class CheckpointStore(FlyDirectories):
    """Hold `lock_fly` around `save_fly`, `save_checkpoint` and `save_progress`. Other methods lock for themselves."""

    def __init__(self, root: Path, connectome: Connectome) -> None:
        super().__init__(root, connectome.name)
        self.connectome = connectome
        if self.directory.is_dir():
            self.register_directory()

    def register_directory(self) -> None:
        """Record that flies here depend on the connectome, so that `flygo prepare` does not replace it."""
        registry.register_saves_directory(self.connectome.name, self.root)

    @contextmanager
    def lock_fly(self, name: str) -> Iterator[None]:
        with super().lock_fly(name):
            directory = self.get_fly_directory(name)
            if (directory / evaluations.UNVERSIONED_FILE).exists():
                # A damaged fly must still be lockable, to be rolled back or deleted.
                with suppress(FlygoError):
                    evaluations.migrate_evaluation(directory, _read_history(directory))
            yield

    def read_header(self, name: str) -> Header:
        """Return a fly's configuration and statistics, without building its network."""
        return checkpoint_file.read_header(self.require_fly(name) / layout.CURRENT_FILE)

    def summarize_fly(self, name: str) -> dict[str, Any]:
        """Return a fly's row in a listing. One that does not open has only `name`, `path` and `fault`."""
        row = {"name": name, "path": str(self.get_fly_directory(name))}
        try:
            header = self.read_header(name)
            task = header.config.task
            rules = str(create_game(task.game, task.options)) if task else "custom task"
        except FlygoError as error:
            return {**row, "fault": str(error)}
        if not self.connectome.matches_fingerprint(header.fingerprint):
            return {**row, "fault": f"It was trained on other tables ({header.fingerprint}). Prepare them again."}
        config, stats = header.config, header.stats
        return {
            **row,
            "games": stats.games,
            "goal": stats.goal,
            "wins": stats.wins,
            "positions": stats.positions,
            "game": task and task.game,
            "encoder": task and task.encoder,
            "rules": rules,
            "control": config.control,
            "reward": config.reward,
            "score": stats.curve[-1].score if stats.curve else None,
            "checkpoints": self.list_checkpoints(name),
        }

    def load_fly(self, name: str) -> Fly:
        directory = self.require_fly(name)
        return checkpoint_file.read_checkpoint(directory / layout.CURRENT_FILE, self.connectome, directory.name)

    def save_fly(self, fly: Fly) -> None:
        directory = self.get_fly_directory(fly.name)
        if not self.has_fly(fly.name):
            self.require_unused_name(fly.name, ignored=self._find_directory(fly.name))
            self.register_directory()
        if fly.pending_log_entries:
            with report_os_errors(f"write {directory / layout.LOG_FILE}"):
                fly.stats.journal_bytes = training_log.append_entries(
                    directory / layout.LOG_FILE, fly.stats.journal_bytes, fly.pending_log_entries
                )
            fly.pending_log_entries = []
        checkpoint_file.write_checkpoint(fly, directory / layout.CURRENT_FILE)

    def save_checkpoint(self, fly: Fly, best: bool = False) -> None:
        """Save the fly, and keep this state among its last `MAX_NUMBERED_CHECKPOINTS` checkpoints."""
        self.save_fly(fly)
        directory = self.get_fly_directory(fly.name)
        checkpoint_file.write_checkpoint(fly, layout.get_checkpoint_path(directory, str(fly.stats.games)))
        if best:
            checkpoint_file.write_checkpoint(fly, layout.get_checkpoint_path(directory, layout.BEST))
            layout.remove_branch_logs(directory, layout.BEST)
        for games in self._list_checkpoint_games(fly.name)[:-MAX_NUMBERED_CHECKPOINTS]:
            # Windows cannot delete a file that is being read; the next checkpoint prunes it.
            with suppress(PermissionError, FileNotFoundError):
                layout.get_checkpoint_path(directory, str(games)).unlink()

    def save_progress(self, fly: Fly) -> None:
        """Save a fly that learns outside a training run, with a checkpoint every `CHECKPOINT_INTERVAL_GAMES` games."""
        checkpoint_games = self._list_checkpoint_games(fly.name)
        if not checkpoint_games or fly.stats.games >= checkpoint_games[-1] + CHECKPOINT_INTERVAL_GAMES:
            self.save_checkpoint(fly)
        else:
            self.save_fly(fly)

    def roll_back(self, name: str, label: str) -> None:
        """Return to a checkpoint, or on failure change nothing. The replaced fly is moved to the trash."""
        with self.lock_fly(name), report_os_errors(f'restore checkpoint {label[:60]!r} of fly "{name}"'):
            directory = self.require_fly(name)
            label, fly = rollback.load_checkpoint(directory, label, self.connectome)
            with self.open_staging_directory(directory.name) as staging_directory:
                layout.copy_fly_files(directory, staging_directory)
                rollback.reset_directory(staging_directory, label, fly)
                self._replace_directory(directory, staging_directory)

    def read_log_page(self, name: str, limit: int = 200, before: int | None = None) -> LogPage:
        """Return the last `limit` entries of the training log, or those before the cursor of a previous page."""
        if limit < 1 or (before or 0) < 0:
            raise FlygoError(f"limit must be positive and before must not be negative, got {limit} and {before}.")
        byte_count = self.read_header(name).stats.journal_bytes
        end = byte_count if before is None else min(before, byte_count)
        return training_log.read_page(self.get_fly_directory(name) / layout.LOG_FILE, end, limit)

    def read_training_log(self, name: str, limit: int = 200) -> list[LogEntry]:
        return self.read_log_page(name, limit).entries

    def identify_state(self, fly: Fly) -> StateId:
        """Return the id of a fly that has just been loaded or saved, for `save_evaluation`."""
        log = training_log.read_prefix(self.require_fly(fly.name) / layout.LOG_FILE, fly.stats.journal_bytes)
        return StateId.from_log(fly.config.seed, fly.stats.games, log)

    def save_evaluation(self, state: StateId, result: EvaluationResult) -> None:
        """Store `result` with every fly that descends from `state`, whatever its name is now, deleted ones included."""
        owners = [directory for directory in self.list_all_directories() if _descends_from(directory, state)]
        if not owners:
            raise FlyNotFoundError(f"The evaluated fly is no longer in {self.directory}, so its result was not stored.")
        for directory in owners:
            evaluations.write_evaluation(directory, state, result)

    def read_evaluations(self, name: str) -> list[EvaluationResult]:
        """Return the results of the fly's current state and of its earlier states, oldest first."""
        directory = self.require_fly(name)
        return evaluations.read_evaluations(directory, _read_history(directory))

    def read_evaluation(self, name: str) -> EvaluationResult | None:
        results = self.read_evaluations(name) if self.has_fly(name) else []
        return results[-1] if results else None

    def _list_checkpoint_games(self, name: str) -> list[int]:
        return [int(label) for label in self.list_checkpoints(name) if label.isdecimal()]


def _read_history(directory: Path) -> History:
    header = checkpoint_file.read_header(directory / layout.CURRENT_FILE)
    log = training_log.read_prefix(directory / layout.LOG_FILE, header.stats.journal_bytes)
    return History(header.config.seed, header.stats.games, log)


def _descends_from(directory: Path, state: StateId) -> bool:
    try:
        return state.is_ancestor_of(_read_history(directory))
    except FlygoError:
        return False
