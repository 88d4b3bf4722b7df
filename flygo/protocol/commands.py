"""The schema of everything that a viewer may send."""

import re
from typing import Annotated, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct

from flygo.protocol.board import BoardRules, GameName, Side
from flygo.protocol.errors import ApiError

AutonomyLevel: TypeAlias = Literal[1, 2, 3]
ManipulationMode: TypeAlias = Literal["stimulate", "silence", "normal"]
Senses: TypeAlias = Literal["eyes", "direct"]
Name: TypeAlias = Annotated[str, Meta(min_length=1, max_length=80)]
Move: TypeAlias = Annotated[str, Meta(max_length=80)]
RequestT = TypeVar("RequestT")

DEFAULT_EXAM_GAMES = 20


class BaseCommand(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="type"):
    id: Annotated[int, Meta(ge=0, le=2**53)] | None = None


class PauseCommand(BaseCommand, frozen=True, tag="pause"):
    paused: bool


class StepCommand(BaseCommand, frozen=True, tag="step"):
    pass


class SpeedCommand(BaseCommand, frozen=True, tag="speed"):
    speed: Annotated[float, Meta(ge=0.02, le=50)] | None


class NewGameCommand(BaseCommand, frozen=True, tag="new_game"):
    pass


class SeatCommand(BaseCommand, frozen=True, tag="seat"):
    side: Side
    player: Name


class CompareCommand(BaseCommand, frozen=True, tag="compare"):
    fly: Name


class PlayCommand(BaseCommand, frozen=True, tag="play"):
    point: Move
    """A point, or a chess move in UCI or SAN."""
    wait: bool = False
    """Keep this game on the board after its end, until `new_game`."""


class UndoCommand(BaseCommand, frozen=True, tag="undo"):
    """Take back moves up to and including the last move of a person."""


class ResignCommand(BaseCommand, frozen=True, tag="resign"):
    side: Side | None = None
    """By default the side of the person, or of the person to move if there are two."""
    wait: bool = False


class HintCommand(BaseCommand, frozen=True, tag="hint"):
    """Set `state.hint`."""


class ResetSeatsCommand(BaseCommand, frozen=True, tag="reset_seats"):
    """Seat `state.default_players`, which ends a comparison or a person's seat."""


class GameCommand(BaseCommand, frozen=True, tag="game"):
    game: GameName
    rules: BoardRules | None = None


class AutonomyCommand(BaseCommand, frozen=True, tag="autonomy"):
    level: AutonomyLevel


class SensesCommand(BaseCommand, frozen=True, tag="senses"):
    senses: Senses


class SafetyCommand(BaseCommand, frozen=True, tag="safety"):
    on: bool


class ManipulateCommand(BaseCommand, frozen=True, tag="manipulate"):
    side: Side
    group: Name
    mode: ManipulationMode


class RulesCommand(BaseCommand, frozen=True, tag="rules"):
    size: int
    connect: int
    exact: bool = False


class CopyFlyCommand(BaseCommand, frozen=True, tag="copy_fly"):
    fly: Name
    new_name: Name


class RenameFlyCommand(BaseCommand, frozen=True, tag="rename_fly"):
    fly: Name
    new_name: Name


class DeleteFlyCommand(BaseCommand, frozen=True, tag="delete_fly"):
    fly: Name


class RestoreFlyCommand(BaseCommand, frozen=True, tag="restore_fly"):
    fly: Name
    new_name: Name | None = None


class RollBackFlyCommand(BaseCommand, frozen=True, tag="roll_back_fly"):
    fly: Name
    checkpoint: Name


class ResetFlyCommand(BaseCommand, frozen=True, tag="reset_fly"):
    """Replace a visitor's fly with an untrained one."""

    fly: Name


class BaseJobCommand(BaseCommand, frozen=True, kw_only=True):
    unique: bool = False
    """Do nothing if the same job is already queued or running."""


class ContinueTrainingCommand(BaseJobCommand, frozen=True, tag="continue_training"):
    """Train a fly up to its `goal`. The job's kind is `train`."""

    fly: Name


class CreateCommand(BaseJobCommand, frozen=True, tag="create"):
    fly: Name


class TrainCommand(BaseJobCommand, frozen=True, tag="train"):
    fly: Name
    games: Annotated[int, Meta(ge=1, le=100_000)]
    exams: bool = False
    """Run an exam before and after."""


class ExamCommand(BaseJobCommand, frozen=True, tag="exam"):
    player: Name
    games: Annotated[int, Meta(ge=2, le=1000)] = DEFAULT_EXAM_GAMES


class DownloadCommand(BaseJobCommand, frozen=True, tag="download"):
    what: Literal["connectome", "body"]


class ChooseCommand(BaseJobCommand, frozen=True, tag="choose"):
    fly: Name
    pictures: tuple[Name, Name]
    rewarded: Side | None = None
    trials: Annotated[int, Meta(ge=2, le=200)] = 20


class CancelCommand(BaseCommand, frozen=True, tag="cancel"):
    job: int


class ValuesRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST api/values`."""

    player: Name
    moves: Annotated[list[Move], Meta(max_length=2000)]
    rules: BoardRules | None = None
    game: GameName | None = None
    """By default Gomoku if `rules` is given, otherwise the game in force."""
    start: Annotated[str, Meta(max_length=200)] = ""
    """The FEN before `moves`, if it is not the standard start."""


SettingCommand: TypeAlias = PauseCommand | StepCommand | SpeedCommand | AutonomyCommand | SensesCommand | SafetyCommand
PlayerCommand: TypeAlias = SeatCommand | CompareCommand | ResetSeatsCommand | ManipulateCommand
MoveCommand: TypeAlias = NewGameCommand | PlayCommand | UndoCommand | ResignCommand | HintCommand
FlyCommand: TypeAlias = (
    CopyFlyCommand | RenameFlyCommand | DeleteFlyCommand | RestoreFlyCommand | RollBackFlyCommand | ResetFlyCommand
)
JobCommand: TypeAlias = (
    CreateCommand | TrainCommand | ContinueTrainingCommand | ExamCommand | DownloadCommand | ChooseCommand
)
GameStateCommand: TypeAlias = (
    AutonomyCommand
    | SensesCommand
    | SafetyCommand
    | PlayerCommand
    | NewGameCommand
    | PlayCommand
    | UndoCommand
    | ResignCommand
)
SessionCommand: TypeAlias = SettingCommand | PlayerCommand | MoveCommand | FlyCommand
Command: TypeAlias = SessionCommand | JobCommand | RulesCommand | GameCommand | CancelCommand


class _Envelope(Struct):
    id: Annotated[int, Meta(ge=0, le=2**53)] | None = None


COMMAND_DECODER: msgspec.json.Decoder[Command] = msgspec.json.Decoder(Command)
VALUES_REQUEST_DECODER = msgspec.json.Decoder(ValuesRequest)
_ENVELOPE_DECODER = msgspec.json.Decoder(_Envelope)


def create_schema_error(error: Exception) -> ApiError:
    field = re.search(r"- at `\$\.(\w+)", str(error))
    return ApiError("invalid", f"The request does not fit the API's schema: {error}", field=field and field[1])


def decode_request(text: str | bytes, decoder: msgspec.json.Decoder[RequestT]) -> RequestT:
    try:
        return decoder.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise create_schema_error(error) from error


def read_command_id(text: str | bytes) -> int | None:
    """Return the id to reply to, even if the rest of the command is invalid."""
    try:
        return decode_request(text, _ENVELOPE_DECODER).id
    except ApiError:
        return None
