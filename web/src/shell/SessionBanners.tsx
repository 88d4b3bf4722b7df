import { Info, TriangleAlert } from "lucide-preact";
import { formatMissingCapability } from "../i18n/capabilities";
import { formatErrorInfo } from "../i18n/errors";
import { defineMessages } from "../i18n/language";
import { getPlayerLabel, SIDES } from "../state/players";
import { session } from "../state/session";

const messages = defineMessages({
  fallbacks: [
    (fly: string, fallbacks: number, flights: number) =>
      `${fallbacks} of ${flights} flights by ${fly} fell back to level 1: code finished them, not its motor neurons.`,
    (fly, fallbacks, flights) =>
      `${fly} 的 ${flights} 次飞行中有 ${fallbacks} 次退回 1 级：由程序而不是运动神经元完成。`,
  ],
  notSaving: ["Learning and games are not being saved.", "学习成果和对局目前没有被保存。"],
  connectomeChanged: [
    "This site now runs on other wiring, which your earlier flies do not fit. They are kept, and you have new ones.",
    "本站换用了另一个连接组，你以前的果蝇与它不匹配。它们仍被保留，你现在有了新的果蝇。",
  ],
});

function listWarnings(): string[] {
  const fallbacks = SIDES.filter((side) => session.seats[side].fallbacks > 0).map((side) => {
    const { fallbacks, flights } = session.seats[side];
    return messages.fallbacks(getPlayerLabel(side), fallbacks, Math.max(flights, fallbacks));
  });
  const { save_failure, visitor } = session;
  return [
    ...fallbacks,
    ...(save_failure ? [`${messages.notSaving} ${formatErrorInfo(save_failure)}`] : []),
    ...(visitor?.notice === "connectome_changed" ? [messages.connectomeChanged] : []),
  ];
}

/** Only limits of the connectome are listed here. Those of the game or the site are shown beside their controls. */
function listConnectomeLimits(): string[] {
  return (["play", "flight", "sight"] as const).flatMap((name) => {
    const capability = session.capabilities[name];
    if (capability.reason === "game" || capability.reason === "visitors") return [];
    return formatMissingCapability(name, capability) ?? [];
  });
}

/** Leads the page with fallbacks and with whatever is off, for as long as that holds. */
export function SessionBanners() {
  return (
    <div class="banners" role="status">
      {listWarnings().map((text) => (
        <p key={text} class="warning">
          <TriangleAlert size={15} /> {text}
        </p>
      ))}
      {listConnectomeLimits().map((text) => (
        <p key={text}>
          <Info size={15} /> {text}
        </p>
      ))}
    </div>
  );
}
