/** Says what is off in this session, and why. */
import type { Capabilities, Capability } from "../protocol";
import { defineMessages } from "./language";

const effects = defineMessages<Record<keyof Capabilities, string>>({
  play: ["Play is unreliable", "对弈不可靠"],
  flight: ["Flight is guided (level 1)", "飞行由程序引导（1 级）"],
  sight: ["The eyes are off, so the board is handed to the flies", "复眼已关闭，棋盘直接交给果蝇"],
});

const checkFailures = defineMessages<Record<keyof Capabilities, string>>({
  play: ["a fly on this wiring failed the test of choosing and learning", "这个连接组上的果蝇没有通过选棋与学习测试"],
  flight: [
    "on this wiring the motor neurons could not steer, grab and release",
    "在这个连接组上，运动神经元无法完成转向、抓取和释放",
  ],
  sight: ["on this wiring the board could not be read from the optic lobes", "在这个连接组上，无法从视叶读出棋盘"],
});

const causes = defineMessages({
  no_eye_columns: [
    "this wiring does not say where in the eye each cell looks",
    "这个连接组没有记录每个细胞在复眼中的位置",
  ],
  game: ["they cannot tell this game's pieces apart", "复眼分辨不了这种棋的棋子"],
  visitors: ["this site saves that work to make room for more visitors", "本站省下这部分计算，以容纳更多访客"],
});

const messages = defineMessages({
  sentence: [(effect: string, cause: string) => `${effect}: ${cause}.`, (effect, cause) => `${effect}：${cause}。`],
});

/** Return null for an available capability. */
export function formatMissingCapability(name: keyof Capabilities, { available, reason }: Capability): string | null {
  if (available) return null;
  const cause = !reason || reason === "check_failed" ? checkFailures[name] : causes[reason];
  return messages.sentence(effects[name], cause);
}
