import type { ComponentChildren, Ref } from "preact";
import { colorLabels, getPieceColor, getPieceKind, pieceLabels } from "../../games/pieces";
import { defineMessages } from "../../i18n/language";
import { cursorPoint, handleBoardKey, showCursor } from "../../state/moveInput";
import { canMove } from "../../state/players";
import { session } from "../../state/session";

const messages = defineMessages({
  board: ["Board. Arrow keys aim, and Enter picks up or plays.", "棋盘。用方向键瞄准，按回车拿起棋子或落子。"],
});

function CursorAnnouncement() {
  const point = canMove() ? cursorPoint.value : null;
  const piece = point && session.position.pieces[point];
  return (
    <p class="visually-hidden" aria-live="polite">
      {point} {piece && `${colorLabels[getPieceColor(piece)]} ${pieceLabels[getPieceKind(piece)]}`}
    </p>
  );
}

/** The focusable element around a 2D or 3D board, which takes its keyboard input. */
export function BoardRegion({ hostRef, children }: { hostRef?: Ref<HTMLDivElement>; children: ComponentChildren }) {
  return (
    <div
      class="view"
      ref={hostRef}
      role="application"
      aria-label={messages.board}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the board is operated by keyboard
      tabIndex={0}
      onKeyDown={(event) => event.target === event.currentTarget && handleBoardKey(event)}
      onFocus={(event) => event.currentTarget.matches(":focus-visible") && showCursor()}
    >
      {children}
      <CursorAnnouncement />
    </div>
  );
}
