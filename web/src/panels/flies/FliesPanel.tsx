import { defineMessages } from "../../i18n/language";
import { hasFeature, session } from "../../state/session";
import { Card } from "../../widgets/Card";
import { JobRow } from "../JobRow";
import { FlyListCard } from "./FlyListCard";
import { FlyProfileCards } from "./FlyProfileCards";
import { getSelectedFly, selectedFlyName } from "./flySelection";
import { TrainingCard } from "./TrainingCard";
import { VisitorCard } from "./VisitorCard";

const messages = defineMessages({
  missing: ["This fly is not there. Choose one from the list.", "这只果蝇不在了，请从列表中选一只。"],
});

/** Stands in for a selected fly that is being created, or that is gone. */
function MissingFlyCard({ name }: { name: string }) {
  const job = session.jobs.findLast(({ kind, fly }) => kind === "create" && fly === name);
  return (
    <Card title={name}>
      {job && job.status !== "done" ? <JobRow job={job} /> : <p class="placeholder">{messages.missing}</p>}
    </Card>
  );
}

export function FliesPanel({ isActive }: { isActive: boolean }) {
  const fly = getSelectedFly();
  return (
    <div class="cards thirds">
      {hasFeature("flyManagement") && <FlyListCard selected={fly} />}
      {session.visitor && fly && <VisitorCard visitor={session.visitor} fly={fly} />}
      {fly && <TrainingCard fly={fly} />}
      {fly && <FlyProfileCards key={fly.name} fly={fly} isActive={isActive} />}
      {!fly && selectedFlyName.value && <MissingFlyCard name={selectedFlyName.value} />}
    </div>
  );
}
