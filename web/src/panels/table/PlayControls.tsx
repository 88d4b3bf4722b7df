import { BookOpen, Flag, Lightbulb, LogOut, RotateCcw, Undo2 } from "lucide-preact";
import { defineMessages } from "../../i18n/language";
import { cursorPoint, submitMoveText } from "../../state/moveInput";
import { openTab, recordSource } from "../../state/navigation";
import { canMove, hasFly, SIDES } from "../../state/players";
import { hasFeature, sendCommand, session } from "../../state/session";
import { Form } from "../../widgets/forms";

const messages = defineMessages({
  controls: ["Your game", "你的对局"],
  move: ["Move to play", "要走的棋"],
  play: ["Play", "落子"],
  undo: ["Undo", "悔棋"],
  hint: ["Hint", "提示"],
  resign: ["Resign", "认输"],
  playAgain: ["Play again", "再来一局"],
  review: ["What did it learn?", "它学到了什么？"],
  leave: ["Leave the seat", "离座"],
});

/** The field stays mounted and enabled between turns, so that it keeps the focus. */
function MoveForm() {
  const handleSubmit = async (fields: FormData, form: HTMLFormElement) => {
    const text = String(fields.get("move"));
    const input = form.elements.namedItem("move") as HTMLInputElement;
    if (!(await submitMoveText(text))) return input.select();
    if (input.value === text) input.value = "";
  };
  return (
    <Form onSubmit={handleSubmit}>
      <input
        name="move"
        class="move"
        aria-label={messages.move}
        maxLength={20}
        autocomplete="off"
        autocapitalize="none"
        spellcheck={false}
        placeholder={cursorPoint.value ?? (session.game === "chess" ? "Nf3" : "")}
      />
      <button type="submit" aria-disabled={!canMove()}>
        {messages.play}
      </button>
    </Form>
  );
}

function reviewLastGame(): void {
  recordSource.value = { number: session.games };
  openTab("games");
}

/** The controls of a seated person. */
export function PlayControls() {
  const isOver = session.result !== null;
  const hasLearner = SIDES.some((side) => hasFly(side) && session.seats[side].learning);
  return (
    <fieldset class="controls play-controls" aria-label={messages.controls}>
      <MoveForm />
      {isOver ? (
        <button key="again" type="button" class="primary" onClick={() => sendCommand({ type: "new_game" })}>
          <RotateCcw size={14} /> {messages.playAgain}
        </button>
      ) : (
        <>
          <button type="button" disabled={!session.can_undo} onClick={() => sendCommand({ type: "undo" })}>
            <Undo2 size={14} /> {messages.undo}
          </button>
          {hasFeature("hint") && (
            <button type="button" disabled={!canMove()} onClick={() => sendCommand({ type: "hint" })}>
              <Lightbulb size={14} /> {messages.hint}
            </button>
          )}
          <button type="button" onClick={() => sendCommand({ type: "resign", wait: true })}>
            <Flag size={14} /> {messages.resign}
          </button>
        </>
      )}
      {isOver && hasLearner && hasFeature("archive") && (
        <button type="button" onClick={reviewLastGame}>
          <BookOpen size={14} /> {messages.review}
        </button>
      )}
      {!session.default_players.includes("human") && (
        <button type="button" class="end" onClick={() => sendCommand({ type: "reset_seats" })}>
          <LogOut size={14} /> {messages.leave}
        </button>
      )}
    </fieldset>
  );
}
