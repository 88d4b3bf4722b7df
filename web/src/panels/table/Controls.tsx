import { Pause, Play, RotateCcw, Settings2, StepForward, Swords, User, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { defineMessages } from "../../i18n/language";
import { hasFly, isComparison, isHuman, SIDES } from "../../state/players";
import { canControl, hasFeature, sendCommand, session } from "../../state/session";
import { IconButton } from "../../widgets/IconButton";
import { Select } from "../../widgets/Select";
import { SettingsDialog } from "./SettingsDialog";
import { AutonomyControl } from "./settingControls";

const SPEEDS = [0.02, 0.1, 0.25, 0.5, 1, 2, 4];
/** The reached speed is shown once it is below this fraction of the requested one. */
const LAGGING_FRACTION = 0.8;

const messages = defineMessages({
  pause: ["Pause", "暂停"],
  resume: ["Resume", "继续"],
  step: ["Play one move", "单步"],
  newGame: ["New game", "新对局"],
  speed: ["Speed", "速度"],
  maxSpeed: ["Max", "最快"],
  reached: [(factor: string) => `reaches ${factor}×`, (factor) => `实际 ${factor}×`],
  compare: ["Trained vs zero-training", "已训练 对 零训练"],
  endComparison: ["End the comparison", "结束对比"],
  challenge: ["Play a fly", "我来下"],
  settings: ["Settings", "设置"],
});

function SpeedSelect() {
  const { speed, realtime_factor: factor, paused } = session;
  const speeds = [...new Set([...SPEEDS, speed ?? 1])].sort((slower, faster) => slower - faster);
  const isLagging = factor !== null && !paused && factor < LAGGING_FRACTION * (speed ?? Infinity);
  return (
    <>
      <Select
        label={messages.speed}
        value={JSON.stringify(speed)}
        options={[...speeds, null].map((option) => [JSON.stringify(option), option ? `${option}×` : messages.maxSpeed])}
        onSelect={(option) => sendCommand({ type: "speed", speed: JSON.parse(option) })}
      />
      {isLagging && <span class="note">{messages.reached(String(Number(factor.toPrecision(2))))}</span>}
    </>
  );
}

function ComparisonButton() {
  const savedFlies = session.flies.filter(({ playable }) => playable).map(({ name }) => name);
  const fly = session.seats.find((seat) => seat.fly && savedFlies.includes(seat.fly))?.fly ?? savedFlies[0];
  if (isComparison()) {
    return (
      <button type="button" onClick={() => sendCommand({ type: "reset_seats" })}>
        <X size={14} /> {messages.endComparison}
      </button>
    );
  }
  return (
    <button type="button" disabled={!fly} onClick={() => sendCommand({ type: "compare", fly })}>
      <Swords size={14} /> {messages.compare}
    </button>
  );
}

async function seatPerson(): Promise<void> {
  if (!(await sendCommand({ type: "seat", side: hasFly(0) ? 1 : 0, player: "human" }))) return;
  await sendCommand({ type: "new_game" });
  await sendCommand({ type: "pause", paused: false });
}

export function Controls() {
  const [isSettingsOpen, setSettingsOpen] = useState(false);
  const { paused } = session;
  return (
    <>
      <fieldset class="controls" disabled={!canControl.value}>
        <div class="row">
          <IconButton
            icon={paused ? Play : Pause}
            label={paused ? messages.resume : messages.pause}
            onClick={() => sendCommand({ type: "pause", paused: !paused })}
          />
          <IconButton icon={StepForward} label={messages.step} onClick={() => sendCommand({ type: "step" })} />
          <IconButton icon={RotateCcw} label={messages.newGame} onClick={() => sendCommand({ type: "new_game" })} />
          <SpeedSelect />
        </div>
        {hasFeature("autonomy") && <AutonomyControl />}
        <div class="row wrap end">
          {hasFeature("comparison") && <ComparisonButton />}
          {!SIDES.some(isHuman) && (
            <button type="button" class="primary" onClick={seatPerson}>
              <User size={14} /> {messages.challenge}
            </button>
          )}
          <IconButton icon={Settings2} label={messages.settings} onClick={() => setSettingsOpen(true)} />
        </div>
      </fieldset>
      {isSettingsOpen && <SettingsDialog title={messages.settings} onClose={() => setSettingsOpen(false)} />}
    </>
  );
}
