// How long a cooldown lasts.
import { CLOCK_SLACK_MS, type Cooldown, isDue } from "../../../shared/state/cooldown.ts";
import type { Failure } from "../errors/failure.ts";

const SHORTEST_MS = 1000;
const LONGEST_GUESS_MS = 600_000;

export function nextCooldown(
  model: string,
  { kind, reason, resetAt }: Failure,
  previous: Cooldown | undefined,
  cooldownSeconds: number,
  now: number,
): Cooldown {
  const recent =
    previous && previous.at - CLOCK_SLACK_MS <= now && now < previous.until + LONGEST_GUESS_MS ? previous : undefined;
  // Twenty workers that meet one outage are one failure, not twenty repeats.
  const repeats = recent ? recent.repeats + Number(isDue(recent, now)) : 0;
  const cooldown = { version: 1, model, kind, reason, at: now, repeats } as const;
  if (resetAt !== undefined) return { ...cooldown, stated: true, until: Math.max(resetAt, now + SHORTEST_MS) };
  const baseMs = Math.max(SHORTEST_MS, cooldownSeconds * 1000);
  const until = now + Math.max(baseMs, Math.min(baseMs * 2 ** repeats, LONGEST_GUESS_MS));
  return recent && recent.until > until
    ? { ...cooldown, stated: recent.stated, until: recent.until }
    : { ...cooldown, stated: false, until };
}
