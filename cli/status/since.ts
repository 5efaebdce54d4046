// The value of `--since`.
import { UsageError } from "../command.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function sinceOf(typed: string | undefined): number {
  if (typed === undefined) return 0;
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([smhd])$/.exec(typed.trim().toLowerCase()) ?? [];
  const since = amount
    ? Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0)
    : /^\d{4}-/.test(typed)
      ? Date.parse(typed.replace(/^[\d-]{10}$/, "$&T00:00")) // A date alone would be read as UTC.
      : Number.NaN;
  if (Number.isNaN(since)) throw new UsageError(`--since takes an age such as 90m, 12h or 2d, or a date; not ${typed}`);
  return since;
}
