import { FlatBoard } from "../../games/FlatBoard";
import { defineMessages } from "../../i18n/language";
import { hasWebGl } from "../../scene/renderLoop";
import { tableMarkers } from "../../state/activity";
import { handleBoardTap } from "../../state/moveInput";
import { isBoardFlipped, isHuman, SIDES } from "../../state/players";
import { canControl, session } from "../../state/session";
import { BoardRegion } from "./BoardRegion";
import { Controls } from "./Controls";
import { GameSelect } from "./GameSelect";
import { PlayControls } from "./PlayControls";
import { PromotionDialog } from "./PromotionDialog";
import { Scoreboard } from "./Scoreboard";
import { SettingsStatus } from "./SettingsStatus";
import { StatusLine } from "./StatusLine";
import { TableView } from "./TableView";

const messages = defineMessages({
  table: ["Table", "棋桌"],
  noWebGl: [
    "This browser offers no WebGL 2, so the flies and their brains cannot be drawn. Switch on hardware acceleration or try another browser. Everything else works.",
    "这个浏览器不支持 WebGL 2，无法绘制果蝇和它们的大脑。请开启硬件加速或换一个浏览器。其余功能不受影响。",
  ],
});

function FlatTable() {
  return (
    <div class="flat-table">
      <p class="warning">{messages.noWebGl}</p>
      <BoardRegion>
        <FlatBoard
          label={messages.table}
          game={session.game}
          position={session.position}
          markers={tableMarkers.value}
          isFlipped={isBoardFlipped()}
          onTap={handleBoardTap}
        />
      </BoardRegion>
    </div>
  );
}

export function TablePanel() {
  return (
    <section class="table-card" aria-label={messages.table}>
      <header>
        <GameSelect />
        <Scoreboard />
      </header>
      <StatusLine />
      {hasWebGl ? <TableView /> : <FlatTable />}
      {canControl.value && SIDES.some(isHuman) && <PlayControls />}
      <Controls />
      <SettingsStatus />
      <PromotionDialog />
    </section>
  );
}
