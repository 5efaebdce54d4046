// One failed request, understood.
import type { Policy } from "../../../shared/policy/load.ts";
import { ERROR_CHARS, errorLine } from "../../../shared/text/text.ts";
import { KINDS, type Kind, kindInWords, kindOfStatus, statusIn } from "./classify.ts";
import { type Headers, statedReset } from "./stated-wait.ts";

export interface Reported {
  text: string;
  status?: number;
  headers?: Headers;
}

export interface Failure {
  kind: Kind;
  /** The provider says so: in words, or with the one status that cannot mean anything else, 413. */
  explicit: boolean;
  /** Safe to show and to store. */
  reason: string;
  /** When the provider says that it will serve again. */
  resetAt?: number;
}

export function assess(reported: Reported, settings: Policy["fallback"], now: number): Failure {
  const text = reported.text.slice(0, ERROR_CHARS);
  const status = reported.status && reported.status >= 400 ? reported.status : statusIn(text);
  const named = kindInWords(text, status);
  const meaning = named ?? kindOfStatus(status);
  const listed =
    (status !== undefined && settings.retry_on_errors.includes(status)) ||
    settings.retryable_error_patterns.some((pattern) => text.toLowerCase().includes(pattern.trim().toLowerCase()));
  const kind = listed && !KINDS[meaning].failOver && meaning !== "aborted" ? "configured" : meaning;
  return {
    kind,
    explicit: named !== undefined || meaning === "context_overflow",
    reason: `${kind.replace("_", " ")}: ${errorLine(text)}`,
    resetAt: statedReset(text, reported.headers ?? {}, now),
  };
}

/** The prompt cache is worth one round trip, unless the provider has asked for a pause. */
export function deservesRetry({ kind, resetAt }: Failure): boolean {
  return KINDS[kind].retry && resetAt === undefined;
}
