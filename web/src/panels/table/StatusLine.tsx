import { formatMove } from "../../games/coordinates";
import { getPieceKind, pieceLabels } from "../../games/pieces";
import { defineMessages } from "../../i18n/language";
import { formatPlayer } from "../../i18n/players";
import { formatResult } from "../../i18n/results";
import type { BrainPhase, Side } from "../../protocol";
import { activeSide, brainPhases, carriedPieces, carryTargets, flightPhases, targetPoints } from "../../state/activity";
import { selectedSquare } from "../../state/moveInput";
import { canMove, getPlayerLabel, hasFly, isHumanTurn } from "../../state/players";
import { session } from "../../state/session";

const phaseMessages = defineMessages<Record<BrainPhase, string>>({
  waiting: ["is about to move", "即将走棋"],
  looking: ["is looking over the board", "正在观察棋盘"],
  glancing: ["is weighing each move", "正在逐步权衡"],
  racing: ["lets its neurons race", "的神经元正在竞赛"],
  learning: ["is learning from dopamine", "正从多巴胺中学习"],
  flying: ["is in the air", "正在飞行"],
});

const flightMessages = defineMessages<Record<string, (piece: string, point: string) => string>>({
  fetch: [
    (piece, point) => `chose ${point} and fetches the ${piece}`,
    (piece, point) => `选了 ${point}，正去取${piece}`,
  ],
  grab: [(piece, point) => `grips the ${piece} for ${point}`, (piece, point) => `抓起${piece}，准备放到 ${point}`],
  carry: [(piece, point) => `is carrying the ${piece} to ${point}`, (piece, point) => `正把${piece}送往 ${point}`],
  place: [(piece, point) => `sets the ${piece} down on ${point}`, (piece, point) => `正把${piece}放到 ${point}`],
  go_round: [() => "missed, and comes round again", () => "没抓准，正在重新进场"],
  remove: [(piece) => `takes the ${piece} off the board`, (piece) => `正把${piece}搬出棋盘`],
});

const messages = defineMessages({
  yourTurn: ["Your move", "轮到你了"],
  personTurn: ["A person is to move", "轮到人类棋手"],
  check: ["Check!", "将军！"],
  pickPoint: ["Click a point, or tap it twice.", "点击一个点，触屏上点两次。"],
  pickPiece: ["Click or drag a piece.", "点击或拖动一枚棋子。"],
  pickTarget: ["Green marks show where it can go.", "绿色标记是它能去的位置。"],
  loading: ["is taking its seat", "正在入座"],
  thinking: ["is thinking", "正在思考"],
  searching: ["is looking ahead", "正在前瞻"],
  paused: ["Paused", "已暂停"],
  hint: [
    (player: string, move: string) => `Hint from ${player}: ${move}`,
    (player, move) => `${player}的提示：${move}`,
  ],
});

function formatActivity(side: Side): string {
  const phase = brainPhases[side].value ?? "waiting";
  const { loading, search } = session.seats[side];
  if (loading) return messages.loading;
  if (!hasFly(side)) return messages.thinking;
  if (phase === "waiting" && search > 0) return messages.searching;
  const piece = carriedPieces[side].value;
  const point = piece ? carryTargets[side].value : targetPoints[side].value;
  if (phase !== "flying" || !(piece || point)) return phaseMessages[phase];
  const label = pieceLabels[piece ? getPieceKind(piece) : "stone"];
  const template = point
    ? (flightMessages[flightPhases[side].value ?? ""] ?? flightMessages.fetch)
    : flightMessages.remove;
  return template(label, point ?? "");
}

function TurnPrompt() {
  if (!canMove()) return <b>{messages.personTurn}</b>;
  const chessHelp = selectedSquare.value ? messages.pickTarget : messages.pickPiece;
  return (
    <>
      <b>{messages.yourTurn}</b> <span class="note">{session.game === "chess" ? chessHelp : messages.pickPoint}</span>
    </>
  );
}

function StatusText() {
  const side = activeSide.value;
  if (session.result) return <b class={`result side-${session.result.winner}`}>{formatResult(session.result)}</b>;
  if (isHumanTurn()) return <TurnPrompt />;
  if (side === null) return null;
  return (
    <>
      <b class={`name side-${side}`}>{getPlayerLabel(side)}</b> {formatActivity(side)}
    </>
  );
}

/** Says in one line what is happening. */
export function StatusLine() {
  const { paused, hint, result, position } = session;
  return (
    <div class="narration">
      <p aria-live={isHumanTurn() || result ? "polite" : "off"}>
        <StatusText />
      </p>
      {position.check && !result && <span class="tag warning">{messages.check}</span>}
      {hint && <span class="tag hint">{messages.hint(formatPlayer(hint.player), formatMove(hint.move))}</span>}
      {paused && <span class="tag">{messages.paused}</span>}
    </div>
  );
}
