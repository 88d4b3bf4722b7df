import { PieceIcon } from "../../games/chess/PieceIcon";
import { pieceLabels } from "../../games/pieces";
import { defineMessages } from "../../i18n/language";
import { clearSelection, playMove, promotionMoves } from "../../state/moveInput";
import { session } from "../../state/session";
import { Dialog } from "../../widgets/Dialog";

const PROMOTIONS = [
  ["q", "queen"],
  ["r", "rook"],
  ["b", "bishop"],
  ["n", "knight"],
] as const;

const messages = defineMessages({ title: ["Promote the pawn to", "把兵升变为"] });

export function PromotionDialog() {
  const [move] = promotionMoves.value;
  if (!move) return null;
  return (
    <Dialog title={messages.title} onClose={clearSelection}>
      <div class="promotions">
        {PROMOTIONS.map(([letter, kind]) => (
          <button
            type="button"
            key={kind}
            autofocus={kind === "queen"}
            onClick={() => playMove(move.slice(0, 4) + letter)}
          >
            <PieceIcon kind={kind} color={session.position.to_move ?? "white"} />
            {pieceLabels[kind]}
          </button>
        ))}
      </div>
    </Dialog>
  );
}
