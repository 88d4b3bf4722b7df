/** Labels of the neuron groups, and the user's selection among them. */
import { signal } from "@preact/signals";
import { defineMessages } from "../i18n/language";

export const groupNames = defineMessages({
  projection: ["Inputs", "输入神经元"],
  kenyon: ["Kenyon cells", "肯扬细胞"],
  mbon: ["MBONs", "MBON"],
  pam: ["Dopamine PAM", "多巴胺 PAM"],
  ppl1: ["Dopamine PPL1", "多巴胺 PPL1"],
  descending: ["Descending", "下行神经元"],
  wing_motor: ["Wings", "翅运动"],
  leg_motor: ["Legs", "足运动"],
  neck_motor: ["Neck", "颈运动"],
  optic: ["Optic lobes", "视叶"],
  visual_projection: ["Visual projection", "视觉投射"],
  sensory: ["Sensory", "感觉神经元"],
  apl: ["APL", "APL"],
  central: ["Central brain", "中央脑"],
  cord: ["Nerve cord", "腹神经索"],
});

/** An empty selection shows all groups. */
export const selectedGroups = signal<string[]>([]);

export const isGroupVisible = (group: string): boolean =>
  selectedGroups.value.length === 0 || selectedGroups.value.includes(group === "input" ? "projection" : group);
