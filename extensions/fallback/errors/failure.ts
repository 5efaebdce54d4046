// One failed request, understood.
import type { Policy } from "../../../shared/policy/load.ts";
import { ERROR_CHARS, errorLine } from "../../../shared/text/text.ts";
import { KINDS, type Kind, kindInWords, kindOfStatus, statusIn } from "./classify.ts";
import { type HeaderMap, statedReset } from "./stated-wait.ts";

export interface Reported {
  text: string;
  status?: number;
  headers?: HeaderMap;
}

export interface Failure {
  kind: Kind;
  /** As the host reported it. */
  text: string;
  /** Safe to show and to store. */
  reason: string;
  /** When the provider says that it will serve again. */
  resetAt?: number;
}

export function assess(reported: Reported, settings: Policy["fallback"], now: number): Failure {
  const text = reported.text.slice(0, ERROR_CHARS);
  const status = reported.status && reported.status >= 400 ? reported.status : statusIn(text);
  const meaning = kindInWords(text, status) ?? kindOfStatus(status);
  const listed =
    (status !== undefined && settings.retry_on_errors.includes(status)) ||
    settings.retryable_error_patterns.some((pattern) => text.toLowerCase().includes(pattern.trim().toLowerCase()));
  const kind = listed && !KINDS[meaning].failOver && meaning !== "aborted" ? "configured" : meaning;
  return {
    kind,
    text,
    reason: `${kind.replace("_", " ")}: ${errorLine(text)}`,
    resetAt: statedReset(text, reported.headers ?? {}, now),
  };
}

/** The prompt cache is worth one round trip, unless the provider has asked for a pause. */
export function deservesRetry({ kind, resetAt }: Failure): boolean {
  return KINDS[kind].retry && resetAt === undefined;
}
