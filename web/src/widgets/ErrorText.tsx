import { formatError, formatErrorInfo } from "../i18n/errors";
import type { ErrorInfo } from "../protocol";

/** Shows an error in the selected language, or nothing without one. */
export function ErrorText({ error }: { error?: Error | ErrorInfo | null }) {
  if (!error) return null;
  return (
    <p class="warning" role="alert">
      {error instanceof Error ? formatError(error) : formatErrorInfo(error)}
    </p>
  );
}
