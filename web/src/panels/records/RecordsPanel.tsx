import { FolderOpen } from "lucide-preact";
import { useRef } from "preact/hooks";
import { variantLabels } from "../../games/variants";
import { defineMessages } from "../../i18n/language";
import { formatPlayer } from "../../i18n/players";
import type { ErrorInfo, OpenedRecord } from "../../protocol";
import { type RecordSource, recordSource } from "../../state/navigation";
import { reportError } from "../../state/notifications";
import { hasFeature, limits, session, transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { Card } from "../../widgets/Card";
import { DownloadLink } from "../../widgets/DownloadLink";
import { ErrorText } from "../../widgets/ErrorText";
import { FileButton } from "../../widgets/forms";
import { EventLog } from "./EventLog";
import { RecordFileControls } from "./RecordFileControls";
import { ReplayView } from "./ReplayView";

const messages = defineMessages({
  past: ["Past games", "已结束的对局"],
  open: ["Open a record", "打开棋谱"],
  none: ["Finished games appear here.", "结束的对局会出现在这里。"],
  replay: ["Replay", "复盘"],
  choose: [
    "Choose a past game, or open a PGN, psq, SGF or pos file.",
    "选择一局对局，或打开 PGN、psq、SGF、pos 文件。",
  ],
  moves: [(count: number) => `${count} moves`, (count) => `${count} 手`],
  won: [" (won)", "（胜）"],
});

function openRecord(source: RecordSource): void {
  recordSource.value = source;
}

async function fetchRecord(source: RecordSource) {
  if ("number" in source) return { source, record: await transport.query("getGame", source.number) };
  const { file, ...options } = source;
  return { source, record: await transport.query("openRecord", file, options) };
}

/** Bytes that could not be decoded arrive as U+FFFD, so a name that holds one was read in the wrong encoding. */
function findRecordFault({ fault, black, white }: OpenedRecord): ErrorInfo | null {
  if (fault || !(black + white).includes("\uFFFD")) return fault;
  return { code: "refused", reason: "record_encoding", message: "", details: {} };
}

function PastGamesCard({ isActive }: { isActive: boolean }) {
  const { data, error } = useQuery(() => (isActive ? transport.query("listGames") : null), [session.games, isActive]);
  const source = recordSource.value;
  const openButton = hasFeature("recordFiles") && (
    <FileButton
      label={messages.open}
      limitBytes={limits.value.record_bytes}
      onFile={(file) => openRecord({ file })}
      onError={reportError}
    >
      <FolderOpen size={14} /> {messages.open}
    </FileButton>
  );
  return (
    <Card title={messages.past} aside={openButton}>
      <ErrorText error={error} />
      {data?.games.length === 0 && <p class="placeholder">{messages.none}</p>}
      <div class="scrolls list">
        {data?.games.map((game) => (
          <button
            type="button"
            key={game.number}
            aria-pressed={source !== null && "number" in source && source.number === game.number}
            onClick={() => openRecord({ number: game.number })}
          >
            <span class="note">#{game.number}</span>
            {(["black", "white"] as const).map((color) => (
              <span key={color} class={game.winner === color ? "winner" : "note"}>
                <i class={`stone ${color}`} /> {formatPlayer(game[color]) + (game.winner === color ? messages.won : "")}
              </span>
            ))}
            <span class="note end">
              {game.game === "chess" && `${variantLabels.chess} · `}
              {messages.moves(game.length)}
            </span>
          </button>
        ))}
      </div>
    </Card>
  );
}

function ReplayCard() {
  const source = recordSource.value;
  const { data, error } = useQuery(() => source && fetchRecord(source), [source]);
  const record = data?.record;
  const lastOpened = useRef<{ file: File; contents: OpenedRecord } | null>(null);
  if (data && "file" in data.source && "index" in data.record)
    lastOpened.current = { file: data.source.file, contents: data.record };
  const downloads =
    record &&
    "formats" in record &&
    record.formats.map((format) => (
      <DownloadLink key={format} file={{ kind: "game", number: record.number, format }} label={format} />
    ));
  return (
    <Card title={messages.replay} aside={downloads}>
      {source && "file" in source && (
        <RecordFileControls
          source={source}
          contents={lastOpened.current?.file === source.file ? lastOpened.current.contents : undefined}
        />
      )}
      <ErrorText error={error ?? (record && "fault" in record ? findRecordFault(record) : null)} />
      {record && <ReplayView key={data} record={record} lessons={"lessons" in record ? record.lessons : []} />}
      {!source && <p class="placeholder">{messages.choose}</p>}
    </Card>
  );
}

export function RecordsPanel({ isActive }: { isActive: boolean }) {
  return (
    <div class="cards games">
      {hasFeature("archive") && (
        <>
          <PastGamesCard isActive={isActive} />
          <ReplayCard />
        </>
      )}
      {isActive && <EventLog />}
    </div>
  );
}
