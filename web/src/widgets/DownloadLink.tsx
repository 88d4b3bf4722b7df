import { Download } from "lucide-preact";
import { transport } from "../state/session";
import type { FileReference } from "../transport/Transport";

export function DownloadLink({ file, label }: { file: FileReference; label: string }) {
  return (
    <a class="button" href={transport.getFileUrl(file)} download>
      <Download size={14} /> {label}
    </a>
  );
}
