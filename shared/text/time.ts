// Times as a person reads them, in a session and in every command.
import prettyMs from "pretty-ms";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Such as "3m ago" or "in 2h". */
export function fromNow(epochMs: number, now: number = Date.now()): string {
  const ms = epochMs - now;
  if (Number.isNaN(ms)) return "-";
  // Within a minute of two hours is "2h".
  const span = prettyMs(Math.max(1000, Math.abs(ms) * 1.01), { compact: true });
  return ms > 0 ? `in ${span}` : `${span} ago`;
}

/** Such as "1h 20m". */
export function duration(ms: number): string {
  return prettyMs(ms, { unitCount: 2, secondsDecimalDigits: 0 });
}
