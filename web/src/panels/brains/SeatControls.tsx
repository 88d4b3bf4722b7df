import { defineMessages } from "../../i18n/language";
import { type FlySpec, formatFlySpec, formatPlayer, parseFlySpec } from "../../i18n/players";
import type { Side } from "../../protocol";
import { canControl, hasFeature, limits, sendCommand, session } from "../../state/session";
import { SegmentedControl } from "../../widgets/SegmentedControl";
import { Select } from "../../widgets/Select";

const SEARCH_BUDGETS = [0, 16, 64, 256];

const messages = defineMessages({
  player: ["Player", "棋手"],
  training: ["Training", "训练状态"],
  fly: ["Trained", "已训练"],
  naive: ["Zero-training", "零训练"],
  difficulty: ["Difficulty", "难度"],
  noSearch: ["No lookahead", "不前瞻"],
  search: [(count: number) => `Lookahead ${count}`, (count) => `前瞻 ${count}`],
});

function listPlayers(): string[] {
  const flies = session.flies.filter(({ playable }) => playable).map(({ name }) => `fly:${name}`);
  return [...flies, ...session.pretrained, "human", ...session.built_in, ...session.engines];
}

function DifficultySelect({ search, onSelect }: { search: number; onSelect: (search: number) => void }) {
  const allowed = SEARCH_BUDGETS.filter((budget) => budget <= limits.value.search_positions);
  const budgets = [...new Set([...allowed, search])].sort((smaller, larger) => smaller - larger);
  return (
    <Select
      label={messages.difficulty}
      value={String(search)}
      options={budgets.map((budget) => [String(budget), budget ? messages.search(budget) : messages.noSearch])}
      needsConfirmation
      onSelect={(budget) => onSelect(Number(budget))}
    />
  );
}

export function SeatControls({ side }: { side: Side }) {
  const { player } = session.seats[side];
  const spec = parseFlySpec(player);
  const seatPlayer = (next: string) => sendCommand({ type: "seat", side, player: next });
  const changeSpec = (changes: Partial<FlySpec>) => spec && seatPlayer(formatFlySpec({ ...spec, ...changes }));
  const listed = spec ? formatFlySpec({ ...spec, kind: spec.kind === "naive" ? "fly" : spec.kind, search: 0 }) : player;
  return (
    <fieldset class="seat" disabled={!canControl.value}>
      <Select
        label={messages.player}
        value={listed}
        options={[...new Set([...listPlayers(), listed])].map((option) => [option, formatPlayer(option)])}
        needsConfirmation
        onSelect={seatPlayer}
      />
      <div class="row wrap">
        {spec && spec.kind !== "pretrained" && (
          <SegmentedControl
            label={messages.training}
            value={spec.kind}
            options={(["fly", "naive"] as const).map((value) => ({ value, label: messages[value] }))}
            onSelect={(kind) => changeSpec({ kind })}
          />
        )}
        {spec && hasFeature("search") && (
          <DifficultySelect search={spec.search} onSelect={(search) => changeSpec({ search })} />
        )}
      </div>
    </fieldset>
  );
}
