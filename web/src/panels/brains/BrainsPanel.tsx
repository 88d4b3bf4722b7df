import { Maximize2, Minimize2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { defineMessages } from "../../i18n/language";
import { formatCount } from "../../i18n/numbers";
import { GROUP_COLORS } from "../../palette";
import { Anatomy } from "../../scene/brain/Anatomy";
import { brainLayout } from "../../scene/brain/BrainScene";
import { hasWebGl } from "../../scene/renderLoop";
import { groupNames, isGroupVisible, selectedGroups } from "../../state/neuronGroups";
import { SIDES } from "../../state/players";
import { hasFeature, session, transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { ErrorText } from "../../widgets/ErrorText";
import { IconButton } from "../../widgets/IconButton";
import { SegmentedControl } from "../../widgets/SegmentedControl";
import { BrainCard } from "./BrainCard";

const messages = defineMessages({
  brains: ["Brains", "大脑"],
  caption: [
    (neurons: string, canPick: boolean) =>
      `${neurons} neurons each. Every flash is a spike${canPick ? "; click one" : ""}.`,
    (neurons, canPick) => `各有 ${neurons} 个神经元。每次闪光都是一次放电${canPick ? "，可点击查看" : ""}。`,
  ],
  layout: ["Layout", "布局"],
  anatomy: ["Whole brain", "全脑"],
  circuit: ["Decision circuit", "决策回路"],
  fill: ["Fill the screen", "全屏显示"],
  shrink: ["Back to the table", "返回棋桌"],
  populations: ["Populations", "神经元群"],
});

function Legend() {
  const toggleGroup = (group: string) => {
    selectedGroups.value = selectedGroups.value.join() === group ? [] : [group];
  };
  return (
    <fieldset class="legend" aria-label={messages.populations}>
      {Object.entries(groupNames).map(([group, name]) => (
        <button
          type="button"
          key={group}
          class={isGroupVisible(group) ? "" : "dimmed"}
          style={{ "--color": GROUP_COLORS[group] }}
          aria-pressed={selectedGroups.value.includes(group)}
          onClick={() => toggleGroup(group)}
        >
          {name}
        </button>
      ))}
    </fieldset>
  );
}

export function BrainsPanel() {
  const { data, error } = useQuery(
    () => (hasWebGl ? transport.query("getNeurons").then((neurons) => new Anatomy(neurons)) : null),
    [],
  );
  const [isFullScreen, setFullScreen] = useState(false);
  useEffect(() => {
    const handleKeyDown = (event: KeyboardEvent) => event.key === "Escape" && setFullScreen(false);
    addEventListener("keydown", handleKeyDown);
    return () => removeEventListener("keydown", handleKeyDown);
  }, []);
  return (
    <section class={isFullScreen ? "brains fills" : "brains"} aria-label={messages.brains}>
      {SIDES.map((side) => (
        <BrainCard key={side} side={side} anatomy={data} />
      ))}
      <footer>
        <div class="row">
          <p class="grow">{messages.caption(formatCount(session.neurons), hasFeature("neuronDetails"))}</p>
          <SegmentedControl
            label={messages.layout}
            value={brainLayout.value}
            onSelect={(next) => {
              brainLayout.value = next;
            }}
            options={(["anatomy", "circuit"] as const).map((value) => ({ value, label: messages[value] }))}
          />
          <IconButton
            icon={isFullScreen ? Minimize2 : Maximize2}
            label={isFullScreen ? messages.shrink : messages.fill}
            onClick={() => setFullScreen(!isFullScreen)}
          />
        </div>
        <ErrorText error={error} />
        <Legend />
      </footer>
    </section>
  );
}
