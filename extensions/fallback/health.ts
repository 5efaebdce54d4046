// What this process knows about each model: its own failures, and the fleet's as advice.
import type { Context } from "../../shared/hosts/types.ts";
import { keyOf } from "../../shared/models.ts";
import { processState } from "../../shared/process-state.ts";
import { tryWrite } from "../../shared/session/notify.ts";
import {
  type Cooldown,
  claimProbe,
  isDue,
  readCooldown,
  removeCooldown,
  writeCooldown,
} from "../../shared/state/cooldown.ts";
import { attempt } from "../../shared/state/read.ts";
import { KINDS } from "./errors/classify.ts";
import type { Failure } from "./errors/failure.ts";
import { nextCooldown } from "./router/cooldown.ts";

const own = processState("cooldowns", () => new Map<string, { cooldown: Cooldown; shared: boolean }>());

export function cooldownOf(model: string): Cooldown | undefined {
  const mine = own.get(keyOf(model));
  const fleet = readCooldown(model);
  // One that was shared and is gone has been cleared, or the model has answered someone.
  if (mine?.shared && !fleet) own.delete(keyOf(model));
  return mine && !mine.shared && !(fleet && fleet.until > mine.cooldown.until) ? mine.cooldown : fleet;
}

export function isCooling(model: string, now: number): boolean {
  const cooldown = cooldownOf(model);
  return cooldown !== undefined && !isDue(cooldown, now);
}

/** A wait that the provider asked of this very process, which is more than advice. */
export function promisedPause(model: string, now: number): number | undefined {
  const mine = isCooling(model, now) ? own.get(keyOf(model))?.cooldown : undefined;
  return mine?.stated && !isDue(mine, now) ? mine.until : undefined;
}

/** Whether to send the next request to this model. When a shared cooldown ends, only one process is told yes. */
export function claimTurn(model: string, now: number): boolean {
  const cooldown = cooldownOf(model);
  if (!cooldown) return true;
  if (!isDue(cooldown, now)) return false;
  return cooldown === own.get(keyOf(model))?.cooldown || (attempt(() => claimProbe(cooldown, now)) ?? true);
}

export function noteFailure(ctx: Context, model: string, failure: Failure, cooldownSeconds: number): Cooldown {
  const cooldown = nextCooldown(model, failure, cooldownOf(model), cooldownSeconds, Date.now());
  // One worker's bad key, or one conversation's rejection, is not the fleet's.
  const concernsAll = failure.kind !== "auth" && KINDS[failure.kind].failOver;
  own.set(keyOf(model), {
    cooldown,
    shared: concernsAll && tryWrite(ctx, () => writeCooldown(cooldown)),
  });
  return cooldown;
}

/** An answer to a request sent before the latest failure proves nothing about now. */
export function noteAnswer(model: string, askedAt: number): void {
  own.delete(keyOf(model));
  const fleet = readCooldown(model);
  if (fleet && (fleet.at <= askedAt || isDue(fleet, Date.now()))) attempt(() => removeCooldown(model));
}

export function forgetDrops(models: string[]): void {
  for (const model of models) if (cooldownOf(model)?.kind === "network") noteAnswer(model, Number.POSITIVE_INFINITY);
}
