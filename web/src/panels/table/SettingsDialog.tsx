import { formatMissingCapability } from "../../i18n/capabilities";
import { defineMessages } from "../../i18n/language";
import { getPlayerLabel, hasFly, SIDES } from "../../state/players";
import { hasFeature, session } from "../../state/session";
import { Dialog } from "../../widgets/Dialog";
import { AUTONOMY_LEVELS, levelDescriptions, SafetyControl, SensesControl, settingLabels } from "./settingControls";

const messages = defineMessages({
  safety: [
    "An engineered rule that vetoes moves which lose by force. While it is on, the spikes do not choose alone.",
    "一条人工规则，否决必然输棋的着法。开启时，着法不再完全由放电决定。",
  ],
  senses: [
    "With its own eyes a fly reads the board from its optic lobes, and can misread it. Direct hands it the board.",
    "“自己看”时果蝇从视叶读出棋盘，可能看错；“直接输入”则把棋盘直接交给它。",
  ],
  levels: ["Levels of autonomy", "自主等级"],
  chessGrasp: [
    "Engineered for chess: a fly grips a stone-sized handle at the top of a piece, and the piece is drawn hanging from it.",
    "国际象棋的人工简化：果蝇抓的是棋子顶端一个围棋子大小的把手，棋子只是画在它下面。",
  ],
  flightCounts: [
    (flights: number, fallbacks: number, drops: number, resets: number) =>
      `${flights} flights, ${fallbacks} fallbacks, ${drops} drops, ${resets} physics resets`,
    (flights, fallbacks, drops, resets) =>
      `飞行 ${flights} 次，退回 1 级 ${fallbacks} 次，掉子 ${drops} 次，物理重置 ${resets} 次`,
  ],
});

function AutonomySection() {
  return (
    <>
      <h3>{messages.levels}</h3>
      <ol>
        {AUTONOMY_LEVELS.map((level) => (
          <li key={level} class={level === session.autonomy ? "" : "note"}>
            {levelDescriptions[level]}
          </li>
        ))}
      </ol>
      <p class="warning">{formatMissingCapability("flight", session.capabilities.flight)}</p>
      {SIDES.filter(hasFly).map((side) => {
        const { flights, fallbacks, drops, blowups } = session.seats[side];
        return (
          <p key={side} class="note">
            <b class={`name side-${side}`}>{getPlayerLabel(side)}</b>{" "}
            {messages.flightCounts(flights, fallbacks, drops, blowups)}
          </p>
        );
      })}
    </>
  );
}

export function SettingsDialog({ title, onClose }: { title: string; onClose: () => void }) {
  return (
    <Dialog title={title} onClose={onClose}>
      {hasFeature("safetyFilter") && (
        <>
          <h3>{settingLabels.safety}</h3>
          <SafetyControl />
          <p class="note">{messages.safety}</p>
        </>
      )}
      {hasFeature("vision") && (
        <>
          <h3>{settingLabels.senses}</h3>
          <SensesControl />
          <p class="note">{formatMissingCapability("sight", session.capabilities.sight) ?? messages.senses}</p>
        </>
      )}
      {hasFeature("autonomy") && <AutonomySection />}
      {session.game === "chess" && <p class="note">{messages.chessGrasp}</p>}
    </Dialog>
  );
}
