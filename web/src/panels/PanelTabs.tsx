import type { FunctionComponent } from "preact";
import { useState } from "preact/hooks";
import { jobLabels } from "../i18n/events";
import { defineMessages } from "../i18n/language";
import { activeTab, type TabName } from "../state/navigation";
import { hasFeature, session } from "../state/session";
import { ActivityPanel } from "./activity/ActivityPanel";
import { ImageChoicePanel } from "./choice/ImageChoicePanel";
import { ExplanationPanel } from "./explanation/ExplanationPanel";
import { FliesPanel } from "./flies/FliesPanel";
import { HonestyPanel } from "./HonestyPanel";
import { isJobActive, JobProgress } from "./JobRow";
import { RecordsPanel } from "./records/RecordsPanel";
import { VisionPanel } from "./VisionPanel";

interface Tab {
  Panel: FunctionComponent<{ isActive: boolean }>;
  isAvailable?: () => boolean;
  /** Stays mounted while hidden, to keep its state. The others would only cost rendering time. */
  isStateful?: boolean;
}

const TABS: Record<TabName, Tab> = {
  why: { Panel: ExplanationPanel, isStateful: true },
  activity: { Panel: ActivityPanel },
  eyes: { Panel: VisionPanel, isAvailable: () => hasFeature("vision") },
  flies: { Panel: FliesPanel, isAvailable: () => hasFeature("training"), isStateful: true },
  games: { Panel: RecordsPanel, isStateful: true },
  choice: { Panel: ImageChoicePanel, isAvailable: () => hasFeature("imageChoice"), isStateful: true },
  honesty: { Panel: HonestyPanel },
};

const messages = defineMessages({
  panels: ["Panels", "面板"],
  why: ["Why this move?", "为什么这样下？"],
  activity: ["Brain activity", "脑活动"],
  eyes: ["Eyes", "复眼"],
  flies: ["Flies and training", "果蝇与训练"],
  ownFly: ["Your fly", "你的果蝇"],
  games: ["Games", "棋谱"],
  choice: ["Picture choice", "图片选择"],
  honesty: ["What is real?", "哪些是真的？"],
});

function listTabs(): TabName[] {
  const names = (Object.keys(TABS) as TabName[]).filter((name) => TABS[name].isAvailable?.() ?? true);
  return session.visitor ? ["flies", ...names.filter((name) => name !== "flies")] : names;
}

export function PanelTabs() {
  const tabs = listTabs();
  const current = tabs.find((name) => name === activeTab.value) ?? tabs[0];
  const [visitedTabs] = useState(() => new Set<TabName>());
  visitedTabs.add(current);
  const job = session.jobs.find(isJobActive);
  const handleKeyDown = (event: KeyboardEvent) => {
    const index = tabs.indexOf(current);
    const nextIndex = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (nextIndex === undefined) return;
    event.preventDefault();
    activeTab.value = tabs.at(nextIndex) ?? null;
    document.getElementById(`tab-${activeTab.value}`)?.focus();
  };
  return (
    <div class="panels">
      <nav aria-label={messages.panels}>
        <div role="tablist" onKeyDown={handleKeyDown}>
          {tabs.map((name) => (
            <button
              type="button"
              role="tab"
              key={name}
              id={`tab-${name}`}
              aria-controls={`panel-${name}`}
              aria-selected={name === current}
              tabIndex={name === current ? 0 : -1}
              onClick={() => {
                activeTab.value = name;
              }}
            >
              {name === "flies" && session.visitor ? messages.ownFly : messages[name]}
            </button>
          ))}
        </div>
        {job && (
          <span class="row note">
            {jobLabels[job.kind]} {job.fly} <JobProgress job={job} />
          </span>
        )}
      </nav>
      {tabs.map((name) => {
        const { Panel, isStateful } = TABS[name];
        const isActive = name === current;
        return (
          <div key={name} role="tabpanel" id={`panel-${name}`} aria-labelledby={`tab-${name}`} hidden={!isActive}>
            {(isActive || (isStateful && visitedTabs.has(name))) && <Panel isActive={isActive} />}
          </div>
        );
      })}
    </div>
  );
}
