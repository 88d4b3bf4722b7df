/** Translates error codes. The English `message` of an error is for scripts, and is never shown. */
import type { ErrorCode, ErrorDetails, ErrorInfo, ErrorReason } from "../protocol";
import { RequestError } from "../transport/Transport";
import { defineMessages } from "./language";

type Template = string | ((details: ErrorDetails) => string);

const codeMessages = defineMessages<Record<ErrorCode, Template>>({
  invalid: ["That entry cannot be used. Check it and try again.", "输入的内容无法使用，请检查后重试。"],
  refused: ["That could not be done.", "这个操作没能完成。"],
  forbidden: ["That is not allowed from this page.", "本页面不允许这个操作。"],
  not_found: ["That is no longer there.", "要找的内容已经不存在了。"],
  occupied: ["That point is taken. Choose an empty one.", "这个点已经有棋子了，请选一个空点。"],
  not_your_turn: ["It is not your turn.", "还没轮到你。"],
  no_fly: ["That side has no fly. Seat one first.", "这一方没有果蝇，请先让一只果蝇入座。"],
  name_taken: ["A fly of that name exists. Choose another name.", "已有同名的果蝇，请换一个名字。"],
  wrong_rules: ["That player cannot play this game.", "这位棋手不会下这种棋。"],
  too_large: ["That is too large. Choose something smaller.", "超过了大小上限，请换一个小一些的。"],
  too_fast: ["Too many requests. Wait a moment.", "请求太频繁，请稍等。"],
  too_many: ["Too much is going on at once. Try again shortly.", "同时进行的事情太多，请稍后再试。"],
  starting: ["The table is still starting.", "棋桌还在启动。"],
  worker_died: ["The simulation stopped unexpectedly.", "模拟意外中止了。"],
});

const reasonMessages = defineMessages<Record<ErrorReason, Template>>({
  invalid_move: [
    "That is not a move. Type a point such as h8, or a chess move such as Nf3.",
    "这不是一步棋。请输入 h8 这样的点，或 Nf3 这样的国际象棋着法。",
  ],
  illegal_move: ["The rules do not allow that move here.", "按规则这里不能这样走。"],
  game_over: ["This game is over. Start a new one.", "这局已经结束，请开始新的一局。"],
  nothing_to_undo: ["You have no move to take back.", "没有可以悔的棋。"],
  invalid_rules: ["Those rules cannot be played.", "这种规则无法使用。"],
  invalid_name: [
    "That name cannot be used. Use a short one made of letters, digits, - and _.",
    "这个名字不能用。请用文字、数字、- 和 _ 起一个简短的名字。",
  ],
  invalid_player: ["That player cannot be seated here.", "这位棋手无法在这里入座。"],
  no_sight: ["The flies cannot use their eyes here.", "果蝇在这里无法使用复眼。"],
  no_flight: ["The flies cannot fly by themselves here.", "果蝇在这里无法自主飞行。"],
  no_play: ["This wiring lacks the circuit that a fly needs to play.", "这个连接组缺少下棋所需的回路。"],
  fly_missing: ["That fly no longer exists.", "这只果蝇已经不存在了。"],
  fly_busy: [
    "That fly is in training or sitting an exam. Wait, or stop it first.",
    "这只果蝇正在训练或考试。请稍等，或先停止。",
  ],
  fly_seated: ["That fly is at the table. Seat someone else first.", "这只果蝇正在棋桌上，请先换别的棋手入座。"],
  fly_damaged: ["That fly's saved files are damaged.", "这只果蝇的存档已损坏。"],
  checkpoint_missing: ["That checkpoint no longer exists.", "这个存档点已经不存在了。"],
  nothing_to_continue: ["That fly has finished its training.", "这只果蝇的训练已经完成。"],
  invalid_fly_file: ["That file is not an exported fly, or it is damaged.", "这不是导出的果蝇文件，或文件已损坏。"],
  invalid_picture: ["That file is not a PNG or JPEG picture that can be read.", "这不是可以读取的 PNG 或 JPEG 图片。"],
  picture_missing: ["That picture has expired. Choose it again.", "图片已过期，请重新选择。"],
  invalid_record: [
    ({ line }) => `This game record cannot be read${line ? ` at line ${line}` : ""}.`,
    ({ line }) => `无法读取这份棋谱${line ? `（第 ${line} 行）` : ""}。`,
  ],
  record_encoding: [
    "This file's text is in another encoding. Choose the right one from the list.",
    "这个文件使用了别的文字编码，请从列表中选择正确的编码。",
  ],
  unknown_encoding: ["That encoding is not known. Choose one from the list.", "无法识别这种编码，请从列表中选择。"],
  record_game_missing: ["The file has no such game.", "文件中没有这一局。"],
  record_stops_early: [
    ({ line }) => `This record stops early: a move${line ? ` on line ${line}` : ""} is illegal or unreadable.`,
    ({ line }) => `这份棋谱提前中断：${line ? `第 ${line} 行` : ""}有一步棋不合规则或无法识别。`,
  ],
  disk_full: ["The disk is full. Free some space.", "磁盘已满，请腾出一些空间。"],
  storage_failed: ["The files could not be written.", "文件无法写入。"],
  download_failed: ["The download failed. Trying again continues it.", "下载失败。重试会从中断处继续。"],
  download_status: ["The download site refused the file. Try again later.", "下载站点拒绝提供这个文件，请稍后重试。"],
  download_disconnected: [
    "The connection was lost. Trying again continues the download.",
    "连接中断了。重试会从中断处继续下载。",
  ],
  download_checksum: ["The downloaded file arrived damaged. Try again.", "下载到的文件已损坏，请重试。"],
  engine_failed: ["The engine stopped answering.", "引擎没有响应。"],
  viewer_limit: [
    "The table has as many viewers as it can take. This page will join when there is room.",
    "观众已满。一有空位，本页面会自动加入。",
  ],
  job_limit: ["Too many tasks are waiting. Let one finish first.", "排队的任务太多，请等一个完成后再试。"],
  search_limit: ["That is more lookahead than this table allows.", "超过了本棋桌允许的前瞻上限。"],
  watch_only: [
    "You may only watch. To steer, open the host's full link.",
    "你只能观看。如需操作，请打开主持人的完整链接。",
  ],
  visitors_restricted: ["Visitors cannot do that on this site.", "访客不能在本站进行这个操作。"],
  server_full: [
    "Sorry, all our flies are busy just now. Keep this page open, and it will let you in when there is room.",
    "抱歉，果蝇们现在都在忙。请保持本页面打开，一有空位就会让你进入。",
  ],
  training_quota: [
    ({ retry_after_s = 3600 }) => `Your fly needs a rest. It can train again in ${Math.ceil(retry_after_s / 60)} min.`,
    ({ retry_after_s = 3600 }) => `你的果蝇需要休息，${Math.ceil(retry_after_s / 60)} 分钟后可以继续训练。`,
  ],
  cookie_required: [
    "This site remembers your fly with one cookie. Allow cookies here, then reload.",
    "本站用一个 Cookie 记住你的果蝇。请允许 Cookie，然后刷新页面。",
  ],
});

const messages = defineMessages({
  unreachable: ["The server cannot be reached.", "连接不上服务器。"],
  cause: [(cause: string) => ` Cause: ${cause}`, (cause) => `原因：${cause}`],
});

/** An error that the page raises itself. Its text is a function, so that it follows a change of language. */
export class LocalizedError extends Error {
  constructor(readonly getText: () => string) {
    super(getText());
  }
}

export function formatErrorInfo({ code, reason, details }: ErrorInfo): string {
  const template = reason ? reasonMessages[reason] : codeMessages[code];
  const text = typeof template === "string" ? template : template(details);
  return details.cause ? text + messages.cause(details.cause) : text;
}

export function formatError(error: Error): string {
  if (error instanceof LocalizedError) return error.getText();
  if (!(error instanceof RequestError)) return codeMessages.refused as string;
  return error.info ? formatErrorInfo(error.info) : messages.unreachable;
}
