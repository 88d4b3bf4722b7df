import {
  findVariantName,
  formatGameName,
  formatRules,
  VARIANTS,
  type VariantName,
  variantLabels,
} from "../../games/variants";
import { defineMessages } from "../../i18n/language";
import { canControl, hasFeature, sendCommand, session } from "../../state/session";
import { Select } from "../../widgets/Select";

const BASIC_VARIANTS: VariantName[] = ["ticTacToe", "gomoku", "chess"];

const messages = defineMessages({ game: ["Game", "棋类"] });

/** Names the game and rules in force, and switches to another game. */
export function GameSelect() {
  const current = findVariantName(session);
  const names = hasFeature("ruleVariants") ? (Object.keys(VARIANTS) as VariantName[]) : BASIC_VARIANTS;
  const options = names.map((name): [string, string] => [name, variantLabels[name]]);
  return (
    <div class="row game-select">
      <Select
        label={messages.game}
        value={current ?? ""}
        options={current ? options : [["", formatGameName(session)], ...options]}
        disabled={!canControl.value}
        needsConfirmation
        onSelect={(name) => sendCommand({ type: "game", ...VARIANTS[name as VariantName] })}
      />
      <span class="note">{formatRules(session)}</span>
    </div>
  );
}
