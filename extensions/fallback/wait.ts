// A wait for any model of a class. It looks at the wall clock and the fleet's cooldowns, so it follows a laptop's
// sleep, a cleared cooldown and another worker's answer.
import { setTimeout as sleep } from "node:timers/promises";
import { claimReturn, isDue } from "../../shared/state/cooldown.ts";
import { attempt } from "../../shared/state/read.ts";
import { cooldownOf, mayProbe, restOf } from "./health.ts";
import type { Step } from "./router/plan.ts";

const LOOK_MS = 250;

/** Returns the models to ask again: none if the budget has run out or `signal` has ended the wait. */
export async function waitFor(
  { ms, models, budgetMs }: Extract<Step, { action: "wait" }>,
  signal: AbortSignal,
  show: (until: number) => void,
): Promise<string[]> {
  const [began, planned] = [performance.now(), Date.now() + ms];
  const wereResting = models.filter(cooldownOf);

  function isReady(model: string, now: number): boolean {
    const cooldown = cooldownOf(model);
    const isTime = now >= planned || performance.now() - began > ms;
    if (!cooldown) return wereResting.includes(model) ? (attempt(() => claimReturn(model, now)) ?? true) : isTime;
    return (isDue(cooldown, now) || (isTime && !cooldown.stated)) && mayProbe(model, cooldown, now);
  }

  for (let until = planned; !signal.aborted; ) {
    show(until);
    await sleep(Date.now() > until ? LOOK_MS : Math.min(LOOK_MS, until - Date.now() + 1), undefined, { signal }).catch(
      () => undefined,
    );
    const now = Date.now();
    const ready = signal.aborted ? [] : models.filter((model) => isReady(model, now));
    if (ready.length > 0 || performance.now() - began > budgetMs) return ready;
    // Another process has probed, and may have been told a later reset.
    const resets = models.flatMap((model) => restOf(model, now)?.until ?? []);
    if (now > until && resets.length === models.length) until = Math.min(...resets);
  }
  return [];
}
