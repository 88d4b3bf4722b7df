import { defineMessages } from "../../i18n/language";
import type { NoLessonReason } from "../../protocol";

export const stepTitles = defineMessages({
  stimulus: ["It glances", "扫视"],
  kenyon: ["Kenyon code", "肯扬编码"],
  value: ["Approach or avoid", "趋近还是回避"],
  selection: ["The race", "竞赛"],
  verdict: ["The verdict", "评判"],
  dopamine: ["Dopamine", "多巴胺"],
  synapses: ["Synapses change", "突触改变"],
});

export type StepName = keyof typeof stepTitles;

export const stepDescriptions = defineMessages<Record<StepName, string>>({
  stimulus: [
    "It glances at each possible move. Engineered input channels report facts about it, with no value attached.",
    "它逐个扫视可走的棋。人工设计的输入通道只报告这步棋的事实，不附带任何好坏评价。",
  ],
  kenyon: [
    "The inputs fire a small share of the Kenyon cells: this fly's own code for that view.",
    "输入使一小部分肯扬细胞放电，这就是这只果蝇对该局面独有的编码。",
  ],
  value: [
    "Kenyon cells drive output neurons (MBONs) through learned synapses. Approach minus avoid spikes, scaled, is the move's value.",
    "肯扬细胞经学到的突触驱动输出神经元（MBON）。趋近放电减去回避放电，再按比例缩放，就是这步棋的价值。",
  ],
  selection: [
    "Through an engineered link, each good move drives its own descending neurons. The group that fires most is played.",
    "经由一段人工连接，每步好棋各自驱动一组下行神经元，放电最多的一组就是着法。",
  ],
  verdict: [
    "Only after the choice does a teacher score it. The teacher never picks a move.",
    "选定之后，教师才为它打分。教师只负责教，从不替果蝇选棋。",
  ],
  dopamine: [
    "Better than expected fires the PAM cells, and worse fires the PPL1 cells. It also compares better and worse views again.",
    "好于预期时 PAM 细胞放电，差于预期时 PPL1 细胞放电。它还会重新比较较好与较差的局面。",
  ],
  synapses: [
    "Where a Kenyon cell had just fired and dopamine arrived, its synapses onto MBONs change. That is the memory.",
    "肯扬细胞刚放过电又遇上多巴胺，它通往 MBON 的突触就会改变。这就是记忆。",
  ],
});

export const noLessonMessages = defineMessages<Record<NoLessonReason, string>>({
  not_a_learner: ["No lesson: this fly is kept as it is.", "没有学习：这只果蝇保持原样。"],
  locked: ["No lesson: it is in training elsewhere.", "没有学习：它正在别处训练。"],
  both_sides: ["No lesson: it sits on both sides.", "没有学习：它同时坐在两边。"],
  manipulated: ["No lesson while cells are stimulated or silenced.", "有细胞被刺激或抑制时不学习。"],
  misread: ["No lesson: it misread the board.", "没有学习：它看错了棋盘。"],
  no_update: ["No lesson: there was nothing to correct.", "没有学习：没有需要纠正的地方。"],
});
