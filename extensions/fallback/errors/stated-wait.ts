// When a provider says that it will serve again: in a header, a field of the body, or prose.

export type HeaderMap = Record<string, string>;

const SECOND_MS = 1000;
/** Beyond this it is a misreading, not a reset. */
const LONGEST_MS = 366 * 86_400_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND_MS, m: 60_000, h: 3_600_000, d: 86_400_000 };
const UNIT = "(?:milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)(?![a-z])";
const DURATION = String.raw`(?:\d{1,10}(?:\.\d{1,12})? ?${UNIT}(?:,| and)? ?){1,4}`;
const STAMP = String.raw`\d{4}-\d\d-\d\d(?:(?:T| at | )\d\d:\d\d[\d:.]{0,13} ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)?)?`;

function durationMs(text: string): number {
  let total = 0;
  for (const [, amount, unit = ""] of text.toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)) {
    total += Number(amount) * (UNIT_MS[/^(ms|milli)/.test(unit) ? "ms" : unit.charAt(0)] ?? 0);
  }
  return total;
}

/** A bare date is midnight UTC. A time with no zone could be hours out either way, so it is not believed. */
function momentOf(text: string): number {
  if (/\d:\d\d/.test(text) && !/(Z|UTC|GMT|[+-]\d\d:?\d\d)$/i.test(text)) return Number.NaN;
  return Date.parse(text.replace(" at ", " "));
}

/** Reads any form that a reset takes: seconds from now, an epoch time, a duration or a date. */
export function resetOf(value: string, now: number): number {
  const text = value.trim();
  if (new RegExp(`^${DURATION}$`, "i").test(text)) return now + durationMs(text);
  if (!/^[\d.]+$/.test(text)) return momentOf(text);
  const number = Number(text);
  if (number > 1e12) return number;
  return number > 1e9 ? number * SECOND_MS : now + number * SECOND_MS;
}

/** Most exact first. A longer window that is not yet used up may be listed too, so the longest is not taken. */
const IN_TEXT = [
  /\b(?:resets?_in_seconds|reset_seconds|retry_?after(?:_seconds)?|retry-after|retry_?delay|quotaResetDelay)\W{1,6}([\d.]+[\dhms.]*)/i,
  /\b(?:resets?_?at|x-ratelimit-reset)\W{1,6}(\d{10,13})\b/i,
  new RegExp(
    String.raw`\b(?:retry|again|resets?|wait|available)(?: (?:in|after|for))?:? (?:about |approximately |~)?(${DURATION})`,
    "i",
  ),
  new RegExp(String.raw`(?:reset|regain|again|until|retry|renew)[^\d.]{0,30}(${STAMP})`, "i"),
];

/** Of the rate-limit windows in the headers, the resets of those with nothing left. */
function spentWindows(headers: HeaderMap): string[] {
  return Object.entries(headers).flatMap(([name, value]) => {
    if (!/ratelimit.*reset/.test(name)) return [];
    const spent =
      headers[name.replace("reset", "remaining")] === "0" || headers[name.replace("reset", "status")] === "rejected";
    return spent ? [value] : [];
  });
}

export function statedReset(text: string, headers: HeaderMap, now: number): number | undefined {
  const milliseconds = headers["retry-after-ms"] ?? /retry-after-ms=(\d+)/.exec(text)?.[1];
  const values = [headers["retry-after"], ...IN_TEXT.map((pattern) => pattern.exec(text)?.[1])];
  const resets = [
    milliseconds ? now + Number(milliseconds) : Number.NaN,
    ...values.map((value) => (value ? resetOf(value, now) : Number.NaN)),
    Math.max(...spentWindows(headers).map((value) => resetOf(value, now))),
  ];
  return resets.find((reset) => reset > now && reset - now <= LONGEST_MS);
}
