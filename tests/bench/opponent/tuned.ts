// The best set-up that we know of for each host, without evenkeel.
import { type HostName, root } from "../../support/rig.ts";

export const LOOP = root("tests/bench/opponent/loop.sh");

/** omp's `maxDelayMs` bounds both the sleeps before a hop and the wait for a class, so no one value is best for both. */
export const OMP_RETRY = {
  /** It gives up when its whole chain is down, and has to be started again. */
  hopsAtOnce: { maxDelayMs: 1 },
  waits: { maxDelayMs: 15_000, maxRetries: 1000, waitForUsageReset: true },
};

export interface HostSetUp {
  settings: object;
  args: string[];
  env?: Record<string, string>;
}

/** `chain` has the model to start on first. */
export function tuned(host: HostName, chain: string[], maxUsd: number, ompRetry: object): HostSetUp {
  if (host === "pi")
    return {
      settings: { retry: { maxRetries: 1000, baseDelayMs: 50, maxAgentDelayMs: 2000 } },
      args: ["-e", root("tests/bench/opponent/pi-router.mjs"), "--model", "router/auto"],
      env: { CHAIN: chain.join(" "), MAX_COST: `${maxUsd}` },
    };
  const fallbackChains = Object.fromEntries(chain.map((model) => [model, chain.filter((other) => other !== model)]));
  return {
    settings: { retry: { ...ompRetry, rateLimitWalksChain: true, fallbackChains } },
    args: ["--model", chain[0], "--max-cost", `${maxUsd}`],
  };
}
