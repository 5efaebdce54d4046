// One failed request, understood.
import type { Policy } from "../../../shared/policy/load.ts";
import type { Conversation } from "../../../shared/text/quotes.ts";
import { ERROR_CHARS, errorLine } from "../../../shared/text/text.ts";
import { readBody } from "./body.ts";
import { KINDS, type Kind } from "./kinds.ts";
import { type HeaderMap, statedReset } from "./stated-wait.ts";
import { kindInStructure, kindOfStatus, statusOf } from "./structure.ts";
import { plain, RULES, ruleFor } from "./words.ts";

export interface Reported {
  /** As the host words it. */
  text: string;
  /** The response's body or the error frame, where it was seen. */
  body?: string;
  status?: number;
  headers?: HeaderMap;
  /** The provider's own reason for ending the reply. */
  stopReason?: string;
  /** The host has already sent it a second time. */
  wasRetried?: boolean;
  /** What an error may be quoting. */
  conversation?: Conversation;
}

export interface Failure extends Pick<Reported, "wasRetried"> {
  kind: Kind;
  /** As the host words it. */
  text: string;
  /** Safe to show and to store. */
  reason: string;
  /** When the provider says that it will serve again. */
  resetAt?: number;
  /** It is waited for, but it may be a ban or an empty account, which no wait mends. */
  mayNeedPerson?: boolean;
}

const ABOUT_MONEY = /billing|credit|balance|budget|payment|insufficient.quota|exceeded your current quota/i;
/** A gateway states a pause of its own after any error. A reset further off than this is the provider's. */
const BELIEVED_RESET_MS = 300_000;

function kindOf({ text, body = text, status: given, stopReason, conversation }: Reported): {
  kind: Kind;
  status?: number;
} {
  let recent: string | undefined;
  const isQuoted = (words: string): boolean => {
    recent ??= plain(conversation?.text ?? "");
    return recent.includes(plain(words));
  };
  const { codes, words } = readBody(body, isQuoted);
  const status = statusOf(given, body, codes);
  // A broad code has had its say in the status; any other may be the only words that there are.
  const described = `${words} ${codes.filter((code) => !/^invalid_request|^\d+$/.test(code)).join(" ")}`;
  return {
    status,
    kind:
      kindInStructure(stopReason, codes) ?? RULES[ruleFor(described, status, isQuoted)]?.[0] ?? kindOfStatus(status),
  };
}

export function classify(reported: Reported, settings: Policy["fallback"], now: number): Failure {
  const text = reported.text.slice(0, ERROR_CHARS);
  const body = reported.body?.slice(0, ERROR_CHARS) || undefined;
  const { kind: meaning, status } = kindOf({ ...reported, text, body });
  const both = `${body ?? ""}\n${text}`;
  const listed =
    (status !== undefined && settings.retry_on_errors.includes(status)) ||
    settings.retryable_error_patterns.some((pattern) => both.toLowerCase().includes(pattern.trim().toLowerCase()));
  const isTheRequests = meaning === "bad_request" || meaning === "content_policy" || meaning === "context_overflow";
  const kind = listed && isTheRequests ? "configured" : meaning;
  const resetAt = KINDS[kind].scope || kind === "auth" ? statedReset(both, reported.headers ?? {}, now) : undefined;
  const isDoubtful = status === 402 || status === 403 || ABOUT_MONEY.test(both);
  return {
    kind,
    text,
    reason: `${kind.replace("_", " ")}: ${errorLine(text, reported.conversation)}`,
    mayNeedPerson: isDoubtful && (resetAt ?? now) - now < BELIEVED_RESET_MS,
    resetAt,
    wasRetried: reported.wasRetried,
  };
}

/** The prompt cache is worth one round trip, unless the provider has asked for a pause. */
export function deservesRetry({ kind, resetAt, wasRetried }: Failure): boolean {
  return KINDS[kind].retry === true && resetAt === undefined && !wasRetried;
}
