import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 15;

/** Polls until `check` gives something, and fails with `what` if it never does. */
export async function until<T>(
  check: () => T | Promise<T>,
  what: () => unknown = () => check,
  timeoutMs = 30_000,
): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(POLL_MS)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`never happened: ${await what()}`);
}
