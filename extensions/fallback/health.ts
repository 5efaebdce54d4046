// What this process knows about each model: its own failures, and the fleet's as advice.
import { tryWrite } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { keyOf } from "../../shared/models.ts";
import { processState } from "../../shared/process-state.ts";
import { accountFor, learnAccount } from "../../shared/session/accounts.ts";
import {
  announceRecovery,
  type Cooldown,
  claimProbe,
  isDue,
  listCooldowns,
  recoveredAt,
  removeCooldown,
  writeCooldown,
} from "../../shared/state/cooldown.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Failure } from "./errors/failure.ts";
import { KINDS, type Kind } from "./errors/kinds.ts";
import { nextCooldown } from "./router/cooldown.ts";
import type { Candidate } from "./router/plan.ts";

/** For this long, what a model told one session is taken to hold for the others. */
const HEARSAY_MS = 10_000;

const own = processState("cooldowns", () => new Map<string, { cooldown: Cooldown; shared: boolean }>());

function remove(cooldowns: { file: string }[]): void {
  attempt(() => cooldowns.forEach(removeCooldown));
}

function sharedWithUs(model: string): ReturnType<typeof listCooldowns> {
  return listCooldowns(model).filter(({ account }) => !account || account === accountFor(model));
}

/** To be awaited before the functions below. It asks the host only where an account's cooldown could apply. */
export async function learnAccounts(ctx: Context, models: string[]): Promise<void> {
  for (const model of models) if (listCooldowns(model).some(({ account }) => account)) await learnAccount(ctx, model);
}

export function cooldownOf(model: string): Cooldown | undefined {
  const mine = own.get(keyOf(model));
  const [fleet] = sharedWithUs(model).sort((a, b) => b.until - a.until);
  // One that was shared and is gone has been cleared, or the model has answered someone.
  if (mine?.shared && !fleet) own.delete(keyOf(model));
  return mine && !mine.shared && !(fleet && fleet.until > mine.cooldown.until) ? mine.cooldown : fleet;
}

/** The cooldown that holds a model back now. */
export function cooldownInForce(model: string, now: number): Cooldown | undefined {
  const cooldown = cooldownOf(model);
  return cooldown && !isDue(cooldown, now) ? cooldown : undefined;
}

/** A wait that the provider asked of this very process, which is more than advice. */
export function promisedPause(model: string, now: number): number | undefined {
  const mine = cooldownInForce(model, now) && own.get(keyOf(model))?.cooldown;
  return mine?.stated && !isDue(mine, now) ? mine.until : undefined;
}

/** A passing failure that a model has only just had, and after `since`. A dropped connection may be nobody else's. */
export function recentRefusal(model: string, since: number, now: number): Candidate["refusedAnother"] {
  const cooldown = cooldownInForce(model, now);
  if (!cooldown || cooldown.at <= Math.max(since, now - HEARSAY_MS)) return undefined;
  const kind = cooldown.kind as Kind;
  if (!KINDS[kind]?.heals || kind === "network") return undefined;
  return { kind, resetAt: cooldown.stated ? cooldown.until : undefined };
}

/** Whether to send the next request to this model. When a shared cooldown ends, only one process is told yes. */
export function claimTurn(model: string, now: number): boolean {
  const cooldown = cooldownOf(model);
  if (!cooldown) return true;
  return isDue(cooldown, now) && mayProbe(model, cooldown, now);
}

export function mayProbe(model: string, cooldown: Cooldown, now: number): boolean {
  return cooldown === own.get(keyOf(model))?.cooldown || (attempt(() => claimProbe(cooldown, now)) ?? true);
}

export async function noteFailure(
  ctx: Context,
  model: string,
  failure: Failure,
  cooldownSeconds: number,
): Promise<void> {
  const { scope } = KINDS[failure.kind];
  if (scope === "account") await learnAccount(ctx, model, { fresh: true });
  const account = scope === "account" ? accountFor(model) : undefined;
  // A longer cooldown of another scope must not be carried into this one.
  const previous = cooldownOf(model);
  const isAlike = previous && KINDS[previous.kind as Kind]?.scope === scope;
  const cooldown = {
    ...nextCooldown(model, failure, isAlike ? previous : undefined, cooldownSeconds, Date.now()),
    account,
  };
  own.set(keyOf(model), { cooldown, shared: scope !== undefined && tryWrite(ctx, () => writeCooldown(cooldown)) });
}

/** An answer to a request sent before the latest failure proves nothing about now. */
export function noteAnswer(model: string, askedAt: number): void {
  own.delete(keyOf(model));
  const disproved = sharedWithUs(model).filter((fleet) => fleet.at <= askedAt || isDue(fleet, Date.now()));
  remove(disproved);
}

/**
 * Tells the waiting processes that a model has begun to answer again. What took a whole class down, such as a gateway,
 * often brings all of it back, so the first to see that also makes its `equals` due for a probe.
 */
export function noteRecovery(model: string, equals: string[], now: number): void {
  const cooldown = cooldownOf(model);
  const endsOutage = cooldown !== undefined && !cooldown.stated && recoveredAt(model) < cooldown.at;
  const mayBeOver = ({ stated, kind }: Cooldown): boolean => !stated && KINDS[kind as Kind]?.heals === true;
  const guessed = endsOutage ? equals.flatMap(sharedWithUs).filter(mayBeOver) : [];
  for (const { file: _, ...other } of guessed) writeCooldown({ ...other, until: Math.min(other.until, now) });
  announceRecovery(model, now);
}

export function clearCooldowns(models: string[], kind: Kind): void {
  for (const model of models) {
    if (own.get(keyOf(model))?.cooldown.kind === kind) own.delete(keyOf(model));
    remove(sharedWithUs(model).filter((fleet) => fleet.kind === kind));
  }
}
