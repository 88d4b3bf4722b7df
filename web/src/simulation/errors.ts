import type { ErrorCode, ErrorInfo, ErrorReason } from "../protocol";

export type FailureCode = "download" | "checksum" | "memory" | "unsupported" | "selfCheck" | "internal";

/** A failure that ends the session. `message` names the file, fly or size concerned. */
export class SiteError extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message);
  }
}

/** A rejected command or query, after which the session continues. */
export class CommandError extends Error {
  readonly info: ErrorInfo;

  constructor(code: ErrorCode, message: string, reason: ErrorReason | null = null) {
    super(message);
    this.info = { code, message, reason, details: {} };
  }
}

export interface Failure {
  code: FailureCode;
  detail: string;
}

/** A failed allocation is a `RangeError` in JavaScript, and an `unreachable` trap in the kernel's allocator. */
export function describeFailure(error: unknown): Failure {
  if (error instanceof SiteError) return { code: error.code, detail: error.message };
  const isAllocation = error instanceof RangeError || /unreachable/.test(String(error));
  return { code: isAllocation ? "memory" : "internal", detail: String(error) };
}
