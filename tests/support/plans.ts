// Providers that keep a plan's windows, and report them as Anthropic does.
import { type Rig, retryAfter } from "./rig.ts";

export const HOUR_MS = 3_600_000;
export const WEEK_MS = 168 * HOUR_MS;

const secondsFromNow = (ms: number) => `${Math.round((Date.now() + ms) / 1000)}`;

/** The shares that are used, of a week that is half over unless `resetMs` says otherwise. */
export function planHeaders({
  week = 0,
  hours = 0,
  resetMs = WEEK_MS / 2,
  hoursResetMs = 4 * HOUR_MS,
  isOverage = false,
}) {
  return {
    "anthropic-ratelimit-unified-5h-utilization": `${hours}`,
    "anthropic-ratelimit-unified-5h-reset": secondsFromNow(hoursResetMs),
    "anthropic-ratelimit-unified-7d-utilization": `${week}`,
    "anthropic-ratelimit-unified-7d-reset": secondsFromNow(resetMs),
    "anthropic-ratelimit-unified-overage-in-use": `${isOverage}`,
  };
}

/** A plan with room for this many more `turns` in its five hours, of a whole of `size`. */
export function keepPlan(rig: Rig, model: string, { size, turns, week }, answer) {
  let used = size - turns;
  const plan = { refusals: 0 };
  rig.script(model, (request) => {
    if (used >= size) return ++plan.refusals && retryAfter(14_400);
    used++;
    return { ...answer(request), headers: planHeaders({ week, hours: used / size }) };
  });
  return plan;
}
