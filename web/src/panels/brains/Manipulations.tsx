import { X } from "lucide-preact";
import { defineMessages, translateCode } from "../../i18n/language";
import type { ManipulationMode, NotLearningReason, Seat, Side } from "../../protocol";
import { groupNames, selectedGroups } from "../../state/neuronGroups";
import { canControl, hasFeature, sendCommand, session } from "../../state/session";
import { SegmentedControl } from "../../widgets/SegmentedControl";

const notLearningMessages = defineMessages<Record<NotLearningReason, string>>({
  locked: ["Not learning here: in training elsewhere", "此处不学习：正在别处训练"],
  both_sides: ["Not learning: it sits on both sides", "不学习：它同时坐在两边"],
  manipulated: ["Not learning, so its save is safe", "暂不学习，存档不受影响"],
});

const modeLabels = defineMessages<Record<ManipulationMode, string>>({
  normal: ["Normal", "正常"],
  stimulate: ["Stimulate", "刺激"],
  silence: ["Silence", "抑制"],
});

const modeMessages = defineMessages<Record<ManipulationMode, (group: string) => string>>({
  normal: [(group) => `${group} back to normal`, (group) => `${group}恢复正常`],
  stimulate: [(group) => `${group} stimulated`, (group) => `刺激${group}`],
  silence: [(group) => `${group} silenced`, (group) => `抑制${group}`],
});

const messages = defineMessages({
  pending: [" from the next move", "（从下一步起）"],
  restore: [(group: string) => `Restore ${group}`, (group) => `恢复${group}`],
});

function getMode(group: string, stimulated: string[], silenced: string[]): ManipulationMode {
  return stimulated.includes(group) ? "stimulate" : silenced.includes(group) ? "silence" : "normal";
}

/** List each group that is manipulated or about to be, with its requested mode. */
export function listManipulations({ stimulated, silenced, stimulated_in_force, silenced_in_force }: Seat) {
  return [...new Set([...stimulated, ...silenced, ...stimulated_in_force, ...silenced_in_force])].map((group) => {
    const mode = getMode(group, stimulated, silenced);
    return { group, mode, isPending: mode !== getMode(group, stimulated_in_force, silenced_in_force) };
  });
}

/** Stimulates or silences the group that is selected in the legend, and shows what is pending or in force. */
export function Manipulations({ side }: { side: Side }) {
  const seat = session.seats[side];
  const [selected] = selectedGroups.value.length === 1 && hasFeature("manipulation") ? selectedGroups.value : [];
  const setMode = (group: string, mode: ManipulationMode) => sendCommand({ type: "manipulate", side, group, mode });
  return (
    <fieldset class="manipulations" disabled={!canControl.value}>
      {listManipulations(seat).map(({ group, mode, isPending }) => {
        const label = translateCode(groupNames, group);
        return (
          <span key={group} class={isPending ? "tag pending" : "tag warning"}>
            {modeMessages[mode](label) + (isPending ? messages.pending : "")}
            {mode !== "normal" && (
              <button type="button" aria-label={messages.restore(label)} onClick={() => setMode(group, "normal")}>
                <X size={13} />
              </button>
            )}
          </span>
        );
      })}
      {seat.not_learning && <span class="tag">{notLearningMessages[seat.not_learning]}</span>}
      {selected && (
        <SegmentedControl
          label={translateCode(groupNames, selected)}
          value={getMode(selected, seat.stimulated, seat.silenced)}
          options={(["normal", "stimulate", "silence"] as const).map((value) => ({ value, label: modeLabels[value] }))}
          onSelect={(mode) => setMode(selected, mode)}
        />
      )}
    </fieldset>
  );
}
