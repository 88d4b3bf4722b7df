/** The settings that apply from the next move. Each is requested first, and in force later. */
import { defineMessages } from "../../i18n/language";
import type { AutonomyLevel, MoveSettings } from "../../protocol";
import { canControl, sendCommand, session } from "../../state/session";
import { SegmentedControl } from "../../widgets/SegmentedControl";

export const AUTONOMY_LEVELS: AutonomyLevel[] = [1, 2, 3];

export const levelDescriptions = defineMessages<Record<AutonomyLevel, string>>({
  1: [
    "guided: neurons bend the path; code homes, grabs and releases.",
    "引导：神经元影响路线，归航、抓取和释放由程序完成。",
  ],
  2: ["neural lead: motor neurons steer, grab and release.", "神经主导：由运动神经元转向、抓取和释放。"],
  3: [
    "fully physical: motor neurons steer and grab; only wings lift, only claws hold.",
    "完全物理：运动神经元转向、抓取；只靠翅膀升空，只靠爪子抓牢。",
  ],
});

export const settingLabels = defineMessages({
  autonomy: ["Autonomy", "自主等级"],
  senses: ["Senses", "感官"],
  safety: ["Safety filter", "安全过滤"],
  eyes: ["Own eyes", "自己看"],
  direct: ["Direct", "直接输入"],
  on: ["On", "开"],
  off: ["Off", "关"],
  pending: ["from the next move", "从下一步起生效"],
  inForce: ["in force", "已生效"],
});

export const isPending = (setting: keyof MoveSettings): boolean => session[setting] !== session.in_force[setting];

function PendingTag({ setting }: { setting: keyof MoveSettings }) {
  return (
    <span class={isPending(setting) ? "tag pending" : "tag"}>
      {settingLabels[isPending(setting) ? "pending" : "inForce"]}
    </span>
  );
}

export function AutonomyControl() {
  const canFly = session.capabilities.flight.available;
  return (
    <div class="row">
      <span class="note">{settingLabels.autonomy}</span>
      <SegmentedControl
        label={settingLabels.autonomy}
        value={session.autonomy}
        options={AUTONOMY_LEVELS.map((level) => ({ value: level, label: level, disabled: level > 1 && !canFly }))}
        onSelect={(level) => sendCommand({ type: "autonomy", level })}
      />
    </div>
  );
}

export function SensesControl() {
  const canSee = session.capabilities.sight.available;
  return (
    <div class="row wrap">
      <SegmentedControl
        label={settingLabels.senses}
        value={session.senses}
        disabled={!canControl.value}
        options={(["eyes", "direct"] as const).map((value) => ({
          value,
          label: settingLabels[value],
          disabled: value === "eyes" && !canSee,
        }))}
        onSelect={(senses) => sendCommand({ type: "senses", senses })}
      />
      <PendingTag setting="senses" />
    </div>
  );
}

export function SafetyControl() {
  return (
    <div class="row wrap">
      <SegmentedControl
        label={settingLabels.safety}
        value={session.safety}
        options={[false, true].map((value) => ({ value, label: value ? settingLabels.on : settingLabels.off }))}
        onSelect={(on) => sendCommand({ type: "safety", on })}
      />
      <PendingTag setting="safety" />
    </div>
  );
}
