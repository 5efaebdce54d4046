// How often to ask whether an outage with no stated end is over. A round is one request, to one model in turn.

const FIRST_ROUND_MS = 2000;
const SHORTEST_ROUND_MS = 1000;
/**
 * Work should go on within 10 s of an outage's end, or a twentieth of its length, and always within a minute. Each
 * model is asked a little more often than that, which leaves time for the other processes to follow.
 */
const EACH_MODEL = { shortestMs: 7500, shareOfOutage: 1 / 25, longestMs: 55_000 };

/** The time to the next round, from one that was `outageMs` into the outage. */
export function roundMs(outageMs: number, models: number): number {
  const { shortestMs, shareOfOutage, longestMs } = EACH_MODEL;
  const eachModelMs = Math.min(Math.max(shortestMs, outageMs * shareOfOutage), longestMs);
  return Math.max(SHORTEST_ROUND_MS, Math.min(FIRST_ROUND_MS + outageMs, eachModelMs / models));
}
