import { defineMessages } from "../../i18n/language";
import type { RecordSummary } from "../../protocol";
import { recordSource } from "../../state/navigation";
import { Select } from "../../widgets/Select";

const encodingLabels = defineMessages({
  "": ["Encoding: as the file says", "编码：按文件所示"],
  "utf-8": ["UTF-8", "UTF-8"],
  gb18030: ["Simplified Chinese (GBK)", "简体中文（GBK）"],
  big5: ["Traditional Chinese (Big5)", "繁体中文（Big5）"],
  shift_jis: ["Japanese (Shift JIS)", "日文（Shift JIS）"],
  "euc-kr": ["Korean (EUC-KR)", "韩文（EUC-KR）"],
  cp1250: ["Central European", "中欧文字"],
  cp1251: ["Cyrillic", "西里尔文"],
  cp1252: ["Western European", "西欧文字"],
});

const messages = defineMessages({
  encoding: ["Encoding", "编码"],
  game: ["Game in the file", "文件中的对局"],
  gameNumber: ["Game number", "对局编号"],
  summary: [
    ({ number, length, fault }: RecordSummary) => `Game ${number}: ${length} moves${fault ? ", damaged" : ""}`,
    ({ number, length, fault }) => `第 ${number} 局：${length} 手${fault ? "，有损坏" : ""}`,
  ],
});

interface Props {
  source: { file: File; game?: number; encoding?: string };
  /** The file's games, from the last time that it opened. */
  contents?: { number: number; games: number; index: RecordSummary[] };
}

/** Selects a game and an encoding. Both stay available after an error, since either may be its remedy. */
export function RecordFileControls({ source, contents }: Props) {
  const openGame = (game: number) => {
    recordSource.value = { ...source, game };
  };
  const number = source.game ?? contents?.number ?? 1;
  return (
    <div class="row wrap">
      <b>{source.file.name}</b>
      {contents && contents.games > 1 && (
        <Select
          label={messages.game}
          value={String(number)}
          options={contents.index.map((summary) => [String(summary.number), messages.summary(summary)])}
          onSelect={(game) => openGame(Number(game))}
        />
      )}
      {contents && contents.games > contents.index.length && (
        <input
          type="number"
          aria-label={messages.gameNumber}
          min={1}
          max={contents.games}
          value={number}
          onChange={({ currentTarget }) =>
            currentTarget.value && currentTarget.reportValidity() && openGame(currentTarget.valueAsNumber)
          }
        />
      )}
      <Select
        label={messages.encoding}
        value={source.encoding ?? ""}
        options={Object.entries(encodingLabels)}
        onSelect={(encoding) => {
          recordSource.value = { ...source, encoding: encoding || undefined };
        }}
      />
    </div>
  );
}
