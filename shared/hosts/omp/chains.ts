// Whether omp's next hop is certain to be a ready equal. It does not resolve chains as omp does: it says yes only
// when every chain that omp could pick agrees.
import { keyOf, sameName, THINKING_LEVELS } from "../../models.ts";

export interface HopQuestion {
  chains: Record<string, string[]>;
  primary: string;
  live: string;
  /** omp passes over a model that it is resting. */
  isResting(model: string): boolean;
  isReadyEqual(model: string): boolean;
}

/** omp takes any abbreviation of a thinking level, such as `:hi`, and has two levels of its own. */
export function keyMayName(key: string, model: string): boolean {
  const [name, bare] = [keyOf(key), keyOf(model)];
  return (
    name === bare ||
    (name.length > bare.length + 2 &&
      [...THINKING_LEVELS, "auto", "inherit"].some((level) => `${bare}:${level}`.startsWith(name)))
  );
}

export function nextHopIsReadyEqual({ chains, primary, live, isResting, isReadyEqual }: HopQuestion): boolean {
  // Without a bare key of its own, a model may inherit a wildcard's or a role's chain.
  if (!Array.isArray(chains[live]) || !Array.isArray(chains[primary])) return false;
  const firstHops = (model: string): (string | undefined)[] =>
    Object.entries(chains)
      .filter(([key]) => keyMayName(key, model))
      .map(([, chain]) =>
        chain.slice(chain.findIndex((entry) => sameName(entry, live)) + 1).find((entry) => !isResting(entry)),
      );
  const isReady = (hop: string | undefined): boolean => hop !== undefined && isReadyEqual(hop);
  // omp walks the rest of the primary's chain first, and then the live model's own.
  return firstHops(primary).every((hop) => (hop === undefined ? firstHops(live).every(isReady) : isReady(hop)));
}
