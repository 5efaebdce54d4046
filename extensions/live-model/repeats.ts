// Counts the calls in a row that got nowhere: each quick, and the same as an earlier one, with the same result. Pure.

/** A poll that waits between its tries takes longer than this. */
const QUICK_MS = 1000;
const MOST_REMEMBERED = 10_000;

/** Returns the function that takes each finished call, and gives the count so far. */
export function countRepeats(): (digest: string, tookMs: number) => number {
  const seen = new Set<string>();
  let repeats = 0;
  return (digest, tookMs) => {
    repeats = seen.has(digest) && tookMs < QUICK_MS ? repeats + 1 : 0;
    seen.add(digest);
    const [oldest = ""] = seen;
    if (seen.size > MOST_REMEMBERED) seen.delete(oldest);
    return repeats;
  };
}
