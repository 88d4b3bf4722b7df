/** One sentence for each event of a session. */
import type { EventCode, EventDetails, JobKind, SessionEvent } from "../protocol";
import { formatErrorInfo } from "./errors";
import { defineMessages, translateCode } from "./language";
import { formatPlayer } from "./players";

export const jobLabels = defineMessages<Record<JobKind, string>>({
  create: ["New fly", "新果蝇"],
  train: ["Training camp", "训练营"],
  exam: ["Exam", "考试"],
  download: ["Download", "下载"],
  choose: ["Picture choice", "图片选择"],
});

const settingLabels = defineMessages({
  autonomy: ["Autonomy", "自主等级"],
  senses: ["Senses", "感官"],
  safety: ["Safety filter", "安全过滤"],
  eyes: ["own eyes", "自己看"],
  direct: ["direct", "直接输入"],
  true: ["on", "开"],
  false: ["off", "关"],
});

function formatFields(details: EventDetails) {
  return {
    player: formatPlayer(details.player ?? ""),
    black: formatPlayer(details.black ?? ""),
    white: formatPlayer(details.white ?? ""),
    move: details.notation ?? details.point,
    moveCount: details.moves,
    fly: details.fly,
    newName: details.new_name,
    job: `${details.kind ? jobLabels[details.kind] : ""} ${details.fly ?? ""}`.trim(),
    setting: translateCode(settingLabels, details.setting ?? ""),
    value: translateCode(settingLabels, String(details.value)),
  };
}

const templates = defineMessages<Record<EventCode, (fields: ReturnType<typeof formatFields>) => string>>({
  game_started: [
    ({ black, white }) => `New game. Black: ${black}. White: ${white}.`,
    ({ black, white }) => `新对局：${black} 执黑，${white} 执白。`,
  ],
  move: [({ player, move }) => `${player} played ${move}.`, ({ player, move }) => `${player} 下了 ${move}。`],
  game_won: [
    ({ player, moveCount }) => `${player} won in ${moveCount} moves.`,
    ({ player, moveCount }) => `${player} 在第 ${moveCount} 手获胜。`,
  ],
  game_drawn: [() => "The game was drawn.", () => "和棋。"],
  forfeit: [({ player }) => `${player} forfeited.`, ({ player }) => `${player} 判负。`],
  resigned: [({ player }) => `${player} resigned.`, ({ player }) => `${player} 认输。`],
  undone: [() => "A move was taken back.", () => "悔了一步棋。"],
  seated: [({ player }) => `${player} sat down.`, ({ player }) => `${player} 入座。`],
  seat_failed: [({ player }) => `${player} could not sit down.`, ({ player }) => `${player} 无法入座。`],
  setting_applied: [
    ({ setting, value }) => `Now in force. ${setting}: ${value}.`,
    ({ setting, value }) => `已生效。${setting}：${value}。`,
  ],
  misread: [
    ({ player, move }) => `${player} saw ${move} as empty, and looked again.`,
    ({ player, move }) => `${player} 把 ${move} 错看成空点，重新观察。`,
  ],
  veto: [
    ({ player, move }) => `The safety filter vetoed ${move} for ${player}.`,
    ({ player, move }) => `安全过滤否决了 ${player} 的 ${move}。`,
  ],
  fallback: [({ player }) => `${player} fell back to level 1.`, ({ player }) => `${player} 退回 1 级自主。`],
  dropped: [({ player }) => `${player} dropped its piece.`, ({ player }) => `${player} 的棋子掉了。`],
  blowup: [
    ({ player }) => `The physics of ${player} became unstable and was reset.`,
    ({ player }) => `${player} 的物理模拟发散，已重置。`,
  ],
  save_failed: [({ fly }) => `${fly} was not saved.`, ({ fly }) => `${fly} 未能保存。`],
  game_not_kept: [() => "The game was not saved.", () => "对局未能保存。"],
  job_done: [({ job }) => `${job}: done.`, ({ job }) => `${job}：已完成。`],
  job_failed: [({ job }) => `${job} failed.`, ({ job }) => `${job} 失败。`],
  job_cancelled: [({ job }) => `${job}: stopped.`, ({ job }) => `${job}：已停止。`],
  table_restarted: [() => "The table started again.", () => "棋桌已重新启动。"],
  fly_copied: [
    ({ fly, newName }) => `${fly} was copied to ${newName}.`,
    ({ fly, newName }) => `${fly} 已复制为 ${newName}。`,
  ],
  fly_renamed: [
    ({ fly, newName }) => `${fly} is now ${newName}.`,
    ({ fly, newName }) => `${fly} 已改名为 ${newName}。`,
  ],
  fly_deleted: [({ fly }) => `${fly} was deleted.`, ({ fly }) => `${fly} 已删除。`],
  fly_restored: [({ fly }) => `${fly} was restored.`, ({ fly }) => `${fly} 已恢复。`],
  fly_rolled_back: [({ fly }) => `${fly} was rolled back.`, ({ fly }) => `${fly} 已回退。`],
  fly_reset: [({ fly }) => `${fly} starts again untrained.`, ({ fly }) => `${fly} 已重置为未训练。`],
  fly_imported: [({ fly }) => `${fly} was imported.`, ({ fly }) => `${fly} 已导入。`],
});

export function formatEvent({ code, details }: SessionEvent): string {
  const sentence = templates[code](formatFields(details));
  return details.error ? `${sentence} ${formatErrorInfo(details.error)}` : sentence;
}
