import { defineMessages } from "../../i18n/language";
import { flownLevels } from "../../state/activity";
import { hasFly, SIDES } from "../../state/players";
import { session } from "../../state/session";
import { isPending, levelDescriptions, settingLabels } from "./settingControls";

const messages = defineMessages({
  level: [(level: number) => `Level ${level}`, (level) => `${level} 级`],
  flying: [(level: number) => `Flying level ${level}`, (level) => `正按 ${level} 级飞行`],
  separator: [", ", "，"],
  colon: [": ", "："],
  replayed: [
    "Flights are replayed from paths simulated earlier. The brain and its choices are live.",
    "飞行是回放事先模拟好的路线；大脑和它的选择是实时的。",
  ],
  safety: ["Safety filter on: a rule may veto moves", "安全过滤已开启：规则可以否决着法"],
});

/** Return the level of the flight being shown, which is 1 after a fallback. */
function getFlownLevel(): number {
  const side = session.turn;
  return (side === null ? undefined : flownLevels[side].value) ?? session.in_force.autonomy;
}

function AutonomyStatus() {
  const flownLevel = getFlownLevel();
  const { autonomy } = session;
  const isInForce = flownLevel === autonomy && !isPending("autonomy");
  return (
    <>
      <p>
        <b>{isInForce ? messages.flying(autonomy) : messages.level(autonomy)}</b>
        {messages.separator}
        {levelDescriptions[autonomy]}
      </p>
      {!isInForce && (
        <span class="tag pending">
          {messages.flying(flownLevel)} · {messages.level(autonomy)} {settingLabels.pending}
        </span>
      )}
    </>
  );
}

/** Explains the autonomy level, and lists the settings that are pending or that override the fly. */
export function SettingsStatus() {
  const requested = {
    senses: settingLabels[session.senses],
    safety: session.safety ? settingLabels.on : settingLabels.off,
  };
  return (
    <div class="settings-status note">
      {SIDES.some(hasFly) && (session.flight_replayed ? <p>{messages.replayed}</p> : <AutonomyStatus />)}
      {session.in_force.safety && <span class="tag warning">{messages.safety}</span>}
      {(["senses", "safety"] as const).filter(isPending).map((setting) => (
        <span key={setting} class="tag pending">
          {settingLabels[setting] + messages.colon + requested[setting] + messages.separator + settingLabels.pending}
        </span>
      ))}
    </div>
  );
}
