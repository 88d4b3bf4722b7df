import { ImagePlus } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { defineMessages } from "../../i18n/language";
import { GROUP_COLORS } from "../../palette";
import type { Picture } from "../../protocol";
import { limits, transport } from "../../state/session";
import { ErrorText } from "../../widgets/ErrorText";
import { FileButton } from "../../widgets/forms";

export const SLOT_LETTERS = ["A", "B"];
export const SLOT_COLORS = [GROUP_COLORS.kenyon, GROUP_COLORS.visual_projection];

const messages = defineMessages({ picture: [(letter: string) => `Picture ${letter}`, (letter) => `图片 ${letter}`] });

interface Props {
  slot: number;
  picture: Picture | null;
  onChange: (picture: Picture | null) => void;
}

/** Uploads a picture as soon as it is chosen, so that an invalid one is rejected in its own slot. */
export function PictureSlot({ slot, picture, onChange }: Props) {
  const [error, setError] = useState<Error | null>(null);
  const latestFile = useRef<File | null>(null);
  const setResult = (uploaded: Picture | null, failure: Error | null) => {
    onChange(uploaded);
    setError(failure);
  };
  const uploadFile = (file: File) => {
    latestFile.current = file;
    setResult(null, null);
    transport.query("uploadPicture", file).then(
      (uploaded) => latestFile.current === file && setResult(uploaded, null),
      (failure) => latestFile.current === file && setResult(null, failure),
    );
  };
  const label = messages.picture(SLOT_LETTERS[slot]);
  return (
    <div class="picture-slot">
      <FileButton
        label={label}
        accept="image/png,image/jpeg"
        limitBytes={limits.value.picture_bytes}
        onFile={uploadFile}
        onError={(failure) => setResult(null, failure)}
      >
        {picture ? (
          <img src={transport.getFileUrl({ kind: "picture", id: picture.id })} alt="" />
        ) : (
          <ImagePlus size={28} />
        )}
        <b style={{ color: SLOT_COLORS[slot] }}>{label}</b>
      </FileButton>
      {picture && <p class="note">{picture.name}</p>}
      <ErrorText error={error} />
    </div>
  );
}
