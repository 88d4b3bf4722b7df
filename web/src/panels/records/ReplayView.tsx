import { ChevronLeft, ChevronRight, Pause, Play } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { formatMove } from "../../games/coordinates";
import { FlatBoard } from "../../games/FlatBoard";
import { createMoveMarker, createPositionMarkers, createValueMarkers, HINT_COLOR } from "../../games/markers";
import { isSameVariant } from "../../games/variants";
import { defineMessages } from "../../i18n/language";
import { formatPlayer } from "../../i18n/players";
import type { ArchivedGame, MoveLesson, OpenedRecord } from "../../protocol";
import { canControl, hasFeature, session, transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { ErrorText } from "../../widgets/ErrorText";
import { IconButton } from "../../widgets/IconButton";
import { Select } from "../../widgets/Select";
import { LessonView } from "./LessonView";

const MOVE_INTERVAL_MS = 600;

const messages = defineMessages({
  board: ["Replayed position", "复盘局面"],
  move: ["Move", "手数"],
  counter: [(move: number, total: number) => `Move ${move} of ${total}`, (move, total) => `第 ${move} / ${total} 手`],
  back: ["One move back", "后退一手"],
  forward: ["One move on", "前进一手"],
  run: ["Run the replay", "播放"],
  stop: ["Stop the replay", "停止播放"],
  won: ["won", "胜"],
  ask: ["Show a fly's values", "显示果蝇的估值"],
  noFly: ["No saved fly plays this game.", "没有会下这种棋的果蝇。"],
  would: [
    (fly: string, move: string, played: string) => `${fly} would play ${move}${played && `; the game went ${played}`}.`,
    (fly, move, played) => `${fly} 会下 ${move}${played && `；实战下的是 ${played}`}。`,
  ],
  over: ["The game is over here. Step back to see values.", "对局到此结束，后退即可查看估值。"],
});

type GameRecord = ArchivedGame | OpenedRecord;

function listEvaluatingPlayers(record: GameRecord): string[] {
  const flies = session.flies.filter((fly) => isSameVariant(fly, record));
  const pretrained = isSameVariant(session, record) ? session.pretrained : [];
  return [...flies.flatMap(({ name }) => [`fly:${name}`, `naive:${name}`]), ...pretrained];
}

export function ReplayView({ record, lessons }: { record: GameRecord; lessons: MoveLesson[] }) {
  const { game, rules, start, moves, notation, positions } = record;
  const [moveCount, setMoveCount] = useState(moves.length);
  const [isRunning, setRunning] = useState(false);
  const [player, setPlayer] = useState("");
  const position = positions[moveCount];
  const isOver = position.to_move === null;
  const requestKey = `${player} ${moveCount}`;
  const fetchValues = async () => ({
    ...(await transport.query("getMoveValues", { player, game, rules, start, moves: moves.slice(0, moveCount) })),
    requestKey,
  });
  const { data, error } = useQuery(() => (player && !isOver ? fetchValues() : null), [requestKey]);
  const evaluation = data?.requestKey === requestKey ? data : undefined;
  useEffect(() => {
    if (!isRunning) return;
    const timer = setTimeout(
      () => (moveCount < moves.length ? setMoveCount(moveCount + 1) : setRunning(false)),
      MOVE_INTERVAL_MS,
    );
    return () => clearTimeout(timer);
  }, [isRunning, moveCount]);
  const togglePlayback = () => {
    if (!isRunning && moveCount === moves.length) setMoveCount(0);
    setRunning(!isRunning);
  };
  const players = listEvaluatingPlayers(record);
  const teacherMove = lessons.find(({ number }) => number === moveCount)?.best;
  const markers = [
    ...createPositionMarkers(position, moveCount === moves.length ? record.line : []),
    ...(evaluation
      ? [...createValueMarkers(evaluation.values), createMoveMarker(evaluation.move, "chosen", "#ffffff")]
      : []),
    ...(teacherMove && !evaluation ? [createMoveMarker(teacherMove, "hint", HINT_COLOR, 0.62)] : []),
  ];
  return (
    <div class="replay">
      <FlatBoard label={messages.board} game={game} position={position} markers={markers} />
      <div>
        {(["black", "white"] as const).map((color) => (
          <p key={color}>
            <i class={`stone ${color}`} /> {formatPlayer(record[color] || "?")}{" "}
            {record.winner === color && <span class="tag hint">{messages.won}</span>}
          </p>
        ))}
        <div class="row wrap">
          <IconButton
            icon={isRunning ? Pause : Play}
            label={isRunning ? messages.stop : messages.run}
            onClick={togglePlayback}
          />
          <IconButton
            icon={ChevronLeft}
            label={messages.back}
            onClick={() => setMoveCount(Math.max(moveCount - 1, 0))}
          />
          <IconButton
            icon={ChevronRight}
            label={messages.forward}
            onClick={() => setMoveCount(Math.min(moveCount + 1, moves.length))}
          />
          <span>
            {messages.counter(moveCount, moves.length)} <b>{notation[moveCount - 1]}</b>
          </span>
        </div>
        <input
          type="range"
          aria-label={messages.move}
          max={moves.length}
          value={moveCount}
          onInput={({ currentTarget }) => setMoveCount(currentTarget.valueAsNumber)}
        />
        {lessons.length > 0 && <LessonView lessons={lessons} moveCount={moveCount} onSeek={setMoveCount} />}
        {hasFeature("recordFiles") && (
          <Select
            label={messages.ask}
            value={player}
            disabled={!canControl.value || players.length === 0}
            options={[["", messages.ask], ...players.map((option): [string, string] => [option, formatPlayer(option)])]}
            onSelect={setPlayer}
          />
        )}
        {players.length === 0 && <p class="note">{messages.noFly}</p>}
        {player && isOver && <p class="note">{messages.over}</p>}
        {evaluation && (
          <p>{messages.would(formatPlayer(player), formatMove(evaluation.move), notation[moveCount] ?? "")}</p>
        )}
        <ErrorText error={error} />
      </div>
    </div>
  );
}
