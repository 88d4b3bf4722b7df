import { ChevronLeft, ChevronRight } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { formatChannels } from "../../games/channels";
import { defineMessages } from "../../i18n/language";
import { formatPlayer } from "../../i18n/players";
import type { Explanation, Side } from "../../protocol";
import { selectedGroups } from "../../state/neuronGroups";
import { SIDES } from "../../state/players";
import { session, transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { IconButton } from "../../widgets/IconButton";
import { listRemarks } from "./remarks";
import { ExplanationBoard, STEPS } from "./steps";
import { stepDescriptions, stepTitles } from "./stepText";

const messages = defineMessages({
  none: ["Every move takes seven steps.", "每一步棋都经过七个步骤。"],
  chose: [
    (move: string, number: number) => `chose ${move} for move ${number}.`,
    (move, number) => `第 ${number} 手选了 ${move}。`,
  ],
  invitation: [
    "Click a step to hold it and find its cells in the brain.",
    "点击任一步骤，可定格这步棋并在脑中找到相应的细胞。",
  ],
  previous: ["Previous step", "上一步"],
  next: ["Next step", "下一步"],
  live: ["Back to live", "回到实时"],
  channels: ["What its inputs reported about this move", "输入通道对这步棋的报告"],
});

interface SideExplanation {
  side: Side;
  explanation: Explanation;
}

/** Return whether `explanation` is of a move in the game `moves`, and not of an earlier or undone one. */
export function isInGame(explanation: Pick<Explanation, "moves" | "move">, moves: string[]): boolean {
  return [...explanation.moves, explanation.move].every((move, index) => moves[index] === move);
}

function findLastDecidingSide(): Side | undefined {
  const getMoveNumber = (side: Side) => session.decisions[side]?.number ?? 0;
  return SIDES.filter(getMoveNumber).sort((first, second) => getMoveNumber(second) - getMoveNumber(first))[0];
}

async function fetchLastExplanation(): Promise<SideExplanation | null> {
  const side = findLastDecidingSide();
  if (side === undefined) return null;
  const explanation = await transport.query("getExplanation", side);
  return explanation && { side, explanation };
}

function StimulusDetails({ explanation }: { explanation: Explanation }) {
  return (
    <section class="card stimulus-details" aria-label={messages.channels}>
      <ExplanationBoard explanation={explanation} />
      <div>
        <h3>{messages.channels}</h3>
        <ul class="row wrap">
          {formatChannels(explanation, session.game).map((label) => (
            <li key={label} class="tag">
              {label}
            </li>
          ))}
        </ul>
      </div>
    </section>
  );
}

export function ExplanationPanel({ isActive }: { isActive: boolean }) {
  const [stepIndex, setStepIndex] = useState<number | null>(null);
  const [retained, setRetained] = useState<SideExplanation | undefined>(undefined);
  const { data } = useQuery(() => (isActive ? fetchLastExplanation() : null), [session.decisions, isActive]);
  const shown = retained && isInGame(retained.explanation, session.moves) ? retained : undefined;
  useEffect(() => {
    const isHeld = stepIndex !== null && shown !== undefined;
    if (data && !isHeld && isInGame(data.explanation, session.moves)) setRetained(data);
    else if (!shown) setRetained(undefined);
  }, [data, stepIndex, session.moves]);
  useEffect(() => {
    if (stepIndex === null || !isActive) return;
    selectedGroups.value = STEPS[stepIndex].groups;
    return () => {
      selectedGroups.value = [];
    };
  }, [stepIndex, isActive]);
  const moveStep = (offset: number) =>
    setStepIndex(stepIndex === null ? 0 : (stepIndex + offset + STEPS.length) % STEPS.length);
  const explanation = shown?.explanation;
  return (
    <div class="why">
      <header class="row">
        <p class="grow">
          {shown ? (
            <b>
              <span class={`name side-${shown.side}`}>{formatPlayer(shown.explanation.player)}</span>{" "}
              {messages.chose(shown.explanation.notation, shown.explanation.moves.length + 1)}
            </b>
          ) : (
            <b>{messages.none}</b>
          )}{" "}
          {stepIndex === null ? (
            <span class="note">{messages.invitation}</span>
          ) : (
            stepDescriptions[STEPS[stepIndex].name]
          )}
        </p>
        {stepIndex !== null && (
          <button type="button" onClick={() => setStepIndex(null)}>
            {messages.live}
          </button>
        )}
        <IconButton icon={ChevronLeft} label={messages.previous} onClick={() => moveStep(-1)} />
        <IconButton icon={ChevronRight} label={messages.next} onClick={() => moveStep(1)} />
      </header>
      <ol>
        {STEPS.map(({ name, color, Content }, index) => (
          <li key={name} class="card" aria-current={index === stepIndex} style={{ "--color": color }}>
            <button type="button" onClick={() => setStepIndex(index === stepIndex ? null : index)}>
              <i>{index + 1}</i> {stepTitles[name]}
            </button>
            {explanation ? <Content explanation={explanation} /> : <div class="note">{stepDescriptions[name]}</div>}
          </li>
        ))}
      </ol>
      <p class="remarks">{explanation && listRemarks(explanation).join(" ")}</p>
      {explanation && stepIndex === 0 && <StimulusDetails explanation={explanation} />}
    </div>
  );
}
