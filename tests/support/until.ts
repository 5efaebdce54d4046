import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Polls until `check` gives something, and fails with `what` if it never does. */
export async function until<T>(check: () => T | Promise<T>, what: () => unknown = () => check, timeoutMs = 30_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(15)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`never happened: ${await what()}`);
}
