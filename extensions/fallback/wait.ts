// A wait for any model of a class. It looks at the wall clock and the fleet's cooldowns, so it follows a laptop's
// sleep, a cleared cooldown and another worker's answer.
import { setTimeout as sleep } from "node:timers/promises";
import { claimReturn, isDue, lastRound, recoveredAt } from "../../shared/state/cooldown.ts";
import { takeLock } from "../../shared/state/lock.ts";
import { thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import { cooldownInForce, cooldownOf, mayProbe } from "./health.ts";
import type { Step } from "./router/plan.ts";
import { roundMs } from "./router/rounds.ts";

const LOOK_MS = 250;
/** Waiting processes come back one at a time: slowly at first, and quickly once the model has held up that long. */
const TURNS = { slowMs: 300, slowForMs: 1000, quickMs: 50 };
/** After an outage with no stated end, all that are left come back after this long. */
const STAGGER_MS = 1500;
/** Resets are rounded to seconds, so two that fall together may seem this far apart. */
const SAME_RESET_MS = 2000;

/** A model that has let one reset pass already is not counted on. */
function resetsSoon(model: string, now: number): boolean {
  const cooldown = cooldownOf(model);
  return cooldown?.stated === true && cooldown.repeats === 0 && isDue(cooldown, now + SAME_RESET_MS);
}

/** A guessed cooldown is left to the rounds, until one of the class has answered. */
function isDueForProbe(model: string, hasAnyRecovered: boolean, now: number): boolean {
  const cooldown = cooldownOf(model);
  return cooldown !== undefined && isDue(cooldown, now) && (cooldown.stated || hasAnyRecovered);
}

/** The model that this process is to probe now, if the machine's next round is due and no other has claimed it. */
function claimRound(models: string[], outageMs: number, now: number): { model?: string; nextAt: number } {
  const rounds = models.map((model) => {
    const lock = lastRound(model, cooldownOf(model)?.account);
    const isInThisOutage = lock.since >= now - outageMs && lock.since <= now;
    return { model, lock, at: isInThisOutage ? lock.since : 0 };
  });
  const latest = Math.max(...rounds.map(({ at }) => at));
  const nextAt = latest + roundMs(Math.max(0, outageMs - (now - latest)), models.length);
  const [next] = rounds.toSorted((a, b) => a.at - b.at);
  if (!next || now < nextAt) return { nextAt };
  // With no state folder to write to, each process probes for itself.
  const isOurs = attempt(() => takeLock(next.lock, thisProcess(), now) !== undefined) ?? true;
  return { model: isOurs ? next.model : undefined, nextAt };
}

/** Returns the models to ask again: none if the budget has run out, a hold has ended, or `signal` has ended the wait. */
export async function waitFor(
  { ms, models, paid, budgetMs, outageMs }: Extract<Step, { action: "wait" }>,
  signal: AbortSignal,
  show: (until: number) => void,
  isHoldOver: () => Promise<boolean>,
): Promise<string[]> {
  const began = { clock: Date.now(), timer: performance.now() };
  const hadCooldowns = models.filter(cooldownOf);
  const wereStated = models.filter((model) => cooldownOf(model)?.stated);
  const waitedMs = (): number => performance.now() - began.timer;
  let recoverySeenMs: number | undefined;

  function hasRecovered(model: string): boolean {
    const cooldown = cooldownOf(model);
    if (!cooldown && hadCooldowns.includes(model)) return true;
    return !cooldown?.stated && recoveredAt(model) > Math.max(began.clock, cooldown?.at ?? 0);
  }

  function mayReturn(model: string, now: number): boolean {
    recoverySeenMs ??= waitedMs();
    const recoveredForMs = waitedMs() - recoverySeenMs;
    if (!wereStated.includes(model) && recoveredForMs > STAGGER_MS) return true;
    const turnMs = recoveredForMs < TURNS.slowForMs ? TURNS.slowMs : TURNS.quickMs;
    return attempt(() => claimReturn(model, turnMs, now)) ?? true;
  }

  /** The paid ones are left out while an unpaid one is coming back. */
  function wantedModels(recovered: string[], now: number): string[] {
    const unpaid = models.filter((model) => !paid.includes(model));
    const isComingBack = (model: string): boolean =>
      recovered.includes(model) || isDueForProbe(model, recovered.length > 0, now) || resetsSoon(model, now);
    return unpaid.some(isComingBack) ? unpaid : models;
  }

  /** Those that have recovered, once it is this process's turn, or else one that it may probe. */
  function readyAmong(wanted: string[], recovered: string[], now: number): string[] {
    const back = wanted.filter((model) => recovered.includes(model));
    if (back.length > 0) return back.some((model) => mayReturn(model, now)) ? back : [];
    const probed = wanted.find((model) => {
      const cooldown = isDueForProbe(model, recovered.length > 0, now) && cooldownOf(model);
      return cooldown && mayProbe(model, cooldown, now);
    });
    return probed ? [probed, ...recovered] : [];
  }

  for (let until = began.clock + ms; !signal.aborted; ) {
    show(until);
    const lookMs = recoverySeenMs === undefined ? LOOK_MS : TURNS.quickMs;
    const napMs = Date.now() > until ? lookMs : Math.min(lookMs, until - Date.now() + 1);
    await sleep(napMs, undefined, { signal }).catch(() => undefined);
    if (signal.aborted || (await isHoldOver())) break;
    const now = Date.now();
    const recovered = models.filter(hasRecovered);
    if (recovered.length === 0) recoverySeenMs = undefined;
    const wanted = wantedModels(recovered, now);
    const ready = readyAmong(wanted, recovered, now);
    if (ready.length > 0) return ready;

    // Another process has probed, and may have been told a later reset.
    const ends = models.flatMap((model) => (cooldownOf(model)?.stated && cooldownInForce(model, now)?.until) || []);
    const unstated = wanted.filter((model) => !recovered.includes(model) && !cooldownOf(model)?.stated);
    const isTime = now >= began.clock + ms || waitedMs() > Math.min(ms, roundMs(outageMs, unstated.length));
    if (unstated.length > 0 && isTime) {
      const { model, nextAt } = claimRound(unstated, outageMs + waitedMs(), now);
      if (model) return [model];
      ends.push(nextAt);
    }
    if (waitedMs() > budgetMs) break;
    if (now > until && ends.length > 0) until = Math.max(until, Math.min(...ends));
  }
  return [];
}
