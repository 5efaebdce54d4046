// Reads an account's quota from a response. A signal is known by its name, whatever its provider is called, since
// gateways pass it on. Pure. Whatever is malformed gives no window.

import { type News, nameOfLength } from "../../../shared/choice/windows.ts";
import type { ProviderResponse } from "../../../shared/hosts/types.ts";
import type { Window } from "../../../shared/state/quota.ts";
import { isObject } from "../../../shared/state/read.ts";
import { DAY_MS, HOUR_MS } from "../../../shared/text/time.ts";
import { type HeaderMap, resetOf } from "../errors/stated-wait.ts";

const MINUTE_MS = 60_000;
const LONGEST_MS = 366 * DAY_MS;
const MOST_WINDOWS = 16;
const LENGTHS: Record<string, number> = {
  minute: MINUTE_MS,
  hour: HOUR_MS,
  day: DAY_MS,
  session: 5 * HOUR_MS,
  weekly: 7 * DAY_MS,
};
/** A provider may report a little more than the whole. Much more is another unit. */
const MOST_USED = 1.5;

interface Found {
  name?: string;
  used: number;
  lengthMs?: number;
  /** As the provider wrote it. */
  reset?: unknown;
  isOwnModels?: boolean;
}

interface Signals {
  found: Found[];
  isOverage?: boolean;
}

function numberIn(value: unknown): number {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^\s*-?\d+(\.\d+)?\s*$/.test(value) ? Number(value) : Number.NaN;
}

function isYes(value: unknown): boolean {
  return String(value).trim().toLowerCase() === "true";
}

function usedOf(remaining: unknown, limit: unknown): number {
  return numberIn(limit) > 0 ? 1 - numberIn(remaining) / numberIn(limit) : Number.NaN;
}

/** The part that the pattern captures, of each header's name that matches. */
function partsOf(headers: HeaderMap, pattern: RegExp): string[] {
  return Object.keys(headers).flatMap((name) => pattern.exec(name)?.[1] ?? []);
}

function anthropicPlan(headers: HeaderMap): Signals {
  const field = (name: string): string | undefined => headers[`anthropic-ratelimit-unified-${name}`];
  const found = partsOf(headers, /^anthropic-ratelimit-unified-(\d{1,3}[hd](?:_\w{1,20})?)-utilization$/).map(
    (name) => ({
      name,
      used: numberIn(field(`${name}-utilization`)),
      lengthMs: Number.parseInt(name, 10) * (/^\d+h/.test(name) ? HOUR_MS : DAY_MS),
      reset: field(`${name}-reset`),
      isOwnModels: name.includes("_"),
    }),
  );
  const isPastPlan = field("status") === "rejected" && field("overage-status")?.startsWith("allowed") === true;
  const saysSo = found.length > 0 || (field("overage-in-use") ?? field("status")) !== undefined;
  return { found, isOverage: saysSo ? isYes(field("overage-in-use")) || isPastPlan : undefined };
}

/** Its `primary` is sometimes the week, so a window is named by its length. */
function codex(windows: unknown[], credits: unknown): Signals {
  const found = windows.filter(isObject).map(({ used_percent, window_minutes, reset_at }) => ({
    used: numberIn(used_percent) / 100,
    lengthMs: numberIn(window_minutes) * MINUTE_MS,
    reset: reset_at,
  }));
  const hasCredits = isObject(credits) && (isYes(credits.has_credits) || isYes(credits.unlimited));
  const isFull = found.some(({ used }) => used >= 1 && used <= MOST_USED);
  return { found, isOverage: found.length > 0 ? isFull && hasCredits : undefined };
}

function codexHeaders(headers: HeaderMap): Signals {
  const windows = partsOf(headers, /^x-codex-(primary|secondary)-used-percent$/).map((name) => ({
    used_percent: headers[`x-codex-${name}-used-percent`],
    window_minutes: headers[`x-codex-${name}-window-minutes`],
    reset_at: headers[`x-codex-${name}-reset-at`],
  }));
  return codex(windows, {
    has_credits: headers["x-codex-credits-has-credits"],
    unlimited: headers["x-codex-credits-unlimited"],
  });
}

function codexFrame({ rate_limits: limits, credits }: Record<string, unknown>): Signals {
  return codex(isObject(limits) ? [limits.primary, limits.secondary] : [], credits);
}

/** `rem` is the percentage that is left, and an allowance of -1 has no limit. */
function copilot(headers: HeaderMap): Signals {
  const limits = partsOf(headers, /^x-((?:quota-snapshot|usage-ratelimit)-\w{1,30})$/).flatMap((part) => {
    const { ent, rem, rst, ovPerm } = Object.fromEntries(new URLSearchParams(headers[`x-${part}`]));
    const name = part.split("-").at(-1) ?? "";
    const used = 1 - numberIn(rem) / 100;
    return ent === "-1"
      ? []
      : { name, used, lengthMs: LENGTHS[name] ?? 30 * DAY_MS, reset: rst, mayOverrun: isYes(ovPerm) };
  });
  const isOverage = limits.some(({ used, mayOverrun }) => used >= 1 && mayOverrun);
  return { found: limits, isOverage: limits.length > 0 ? isOverage : undefined };
}

function radius(headers: HeaderMap): Signals {
  const pool = headers["x-radius-credit-pool"]?.trim().toLowerCase();
  return { found: [], isOverage: pool === "payg" || pool === "plan" ? pool === "payg" : undefined };
}

/** OpenAI's names, which Groq, Cerebras and Mistral use too, and those of an Anthropic key. */
function rateLimits(headers: HeaderMap): Signals {
  const read = (name: string, header: (field: string) => string): Found => ({
    name,
    used: usedOf(headers[header("remaining")], headers[header("limit")]),
    lengthMs: LENGTHS[name.split("-").at(-1) ?? ""],
    reset: headers[header("reset")],
    isOwnModels: true,
  });
  const openai = partsOf(headers, /^x-ratelimit-remaining-([a-z-]{1,30})$/);
  const anthropic = partsOf(headers, /^anthropic-ratelimit-((?!unified)[a-z-]{1,30})-remaining$/);
  return {
    found: [
      ...openai.map((name) => read(name, (field) => `x-ratelimit-${field}-${name}`)),
      ...anthropic.map((name) => read(name, (field) => `anthropic-ratelimit-${name}-${field}`)),
    ],
  };
}

function liteLlmBudget(headers: HeaderMap): Signals {
  const used = numberIn(headers["x-litellm-key-spend"]) / numberIn(headers["x-litellm-key-max-budget"]);
  return { found: Number.isNaN(used) ? [] : [{ name: "budget", used }] };
}

/** The IETF's draft, as in `"day";q=900;w=86400` and `"day";r=40;t=600`. */
function ietf(headers: HeaderMap): Signals {
  const itemsIn = (header = ""): Record<string, string>[] =>
    header
      .split(",")
      .map((item) => Object.fromEntries(`name=${item.trim()}`.split(";").map((pair) => pair.trim().split("="))));
  const policies = itemsIn(headers["ratelimit-policy"]);
  const found = (headers.ratelimit ? itemsIn(headers.ratelimit) : []).map(({ name, r, t }) => {
    const { q, w } = policies.find((policy) => policy.name === name) ?? {};
    return { used: usedOf(r, q), lengthMs: numberIn(w) * 1000, reset: t };
  });
  return { found };
}

const IN_HEADERS = [anthropicPlan, codexHeaders, copilot, radius, rateLimits, liteLlmBudget, ietf];

function windowOf({ name, used, lengthMs, reset, isOwnModels }: Found, model: string, now: number): Window[] {
  const resetAt = reset === undefined || reset === null ? undefined : Math.round(resetOf(String(reset), now));
  const isSound =
    used >= 0 &&
    used <= MOST_USED &&
    (lengthMs === undefined || (lengthMs >= 1 && lengthMs <= LONGEST_MS)) &&
    (resetAt === undefined || (resetAt > now && resetAt <= now + (lengthMs ?? LONGEST_MS) + DAY_MS));
  if (!isSound) return [];
  const window = { name: name ?? nameOfLength(lengthMs ?? 0), lengthMs, used: Math.min(used, 1), resetAt, at: now };
  return [isOwnModels ? { ...window, model } : window];
}

export function newsIn({ model, isSuccess, headers = {}, frame }: ProviderResponse, now: number): News {
  // LiteLLM passes a provider's headers on under a prefix.
  const named = Object.entries(headers).map(([name, value]) => [
    name.toLowerCase().replace(/^llm_provider-/, ""),
    value,
  ]);
  const plain: HeaderMap = Object.fromEntries(named);
  const all = frame ? [codexFrame(frame)] : IN_HEADERS.map((read) => read(plain));
  const windows = all.flatMap(({ found }) => found.flatMap((one) => windowOf(one, model, now))).slice(0, MOST_WINDOWS);
  const said = all.flatMap(({ isOverage }) => isOverage ?? []);
  // A refusal is not billed, whatever its headers say.
  return { windows, isOverage: isSuccess && said.length > 0 ? said.includes(true) : undefined };
}
