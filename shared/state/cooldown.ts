// cooldowns/<model>.json: how long a failed model is left alone, for the processes that use this state folder. While that
// file holds one account's cooldown, another's is <model>@<account>.json.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Static, Type } from "sinclair-typebox";
import { keyOf } from "../models.ts";
import { type Lock, readLock, takeLock } from "./lock.ts";
import { statePath } from "./paths.ts";
import { isAnotherLiveProcess, thisProcess } from "./processes.ts";
import { listFolder, readJson } from "./read.ts";
import { compile, EpochMs, Version } from "./schema.ts";
import { writeJson } from "./write.ts";

export const Cooldown = Type.Object({
  version: Version,
  model: Type.String(),
  /** A fingerprint of the account that it is for. With none, it is for all. */
  account: Type.Optional(Type.String({ pattern: "^\\w+$" })),
  kind: Type.String(),
  reason: Type.String(),
  at: EpochMs,
  until: EpochMs,
  /** Whether `until` is the provider's word or our guess. */
  stated: Type.Boolean(),
  /** How many cooldowns in a row have ended in another failure. */
  repeats: Type.Integer({ minimum: 0 }),
});
export type Cooldown = Static<typeof Cooldown>;
export const isCooldown = compile(Cooldown);

/** Stated resets are often wrong, so a model is tried again after this long at most. */
const PROBE_EVERY_MS = 600_000;
/** A failure dated further ahead than this means that the clock has been set back. */
export const CLOCK_SLACK_MS = 5000;

export function isDue({ at, until }: Cooldown, now: number): boolean {
  return now >= Math.min(until, at + PROBE_EVERY_MS) || now < at - CLOCK_SLACK_MS;
}

/** How long the others wait for a probe whose owner is alive and says nothing. */
const PROBE_LEASE_MS = 60_000;

function pathOf(
  model: string,
  extension: "json" | "probe" | "pick" | "return" | "round" | "served",
  account?: string,
): string {
  return statePath("cooldowns", `${encodeURIComponent(keyOf(model))}${account ? `@${account}` : ""}.${extension}`);
}

/** Of one model, or of all. */
export function listCooldowns(model?: string): (Cooldown & { file: string })[] {
  const folder = statePath("cooldowns");
  // Every healthy turn asks, and a failed read costs an exception.
  const names = existsSync(folder) ? listFolder(folder) : [];
  const stem = model && encodeURIComponent(keyOf(model));
  return names
    .filter((name) => name.endsWith(".json") && (!stem || name === `${stem}.json` || name.startsWith(`${stem}@`)))
    .flatMap((name) => {
      const cooldown = readJson(join(folder, name), isCooldown);
      return cooldown ? { ...cooldown, file: join(folder, name) } : [];
    });
}

export function writeCooldown(cooldown: Cooldown): void {
  const { model, account, at } = cooldown;
  const others = listCooldowns(model);
  const isOccupied = others.some((other) => other.file === pathOf(model, "json") && other.until > at);
  const own = others.find((other) => other.account === account)?.file;
  writeJson(own ?? pathOf(model, "json", isOccupied ? (account ?? "all") : undefined), cooldown);
}

export function removeCooldown({ file }: { file: string }): void {
  rmSync(file, { force: true });
}

/** The cooldown that ends last, of those that have not run out. A command cannot know its caller's account. */
export function activeCooldown(model: string, now: number): Cooldown | undefined {
  const active = listCooldowns(model).filter(({ at, until }) => now < until && now >= at - CLOCK_SLACK_MS);
  return active.sort((a, b) => b.until - a.until)[0];
}

function isTaken({ holder, since }: Lock, cooldown: Cooldown, now: number): boolean {
  return since > cooldown.at && Math.abs(now - since) < PROBE_LEASE_MS && isAnotherLiveProcess(holder);
}

/** Of the processes that find a cooldown over, one gets true. */
export function claimProbe(cooldown: Cooldown, now: number): boolean {
  const lock = readLock(pathOf(cooldown.model, "probe", cooldown.account));
  return !isTaken(lock, cooldown, now) && takeLock(lock, thisProcess(), now) !== undefined;
}

/** Of the callers of `pick`, one is told to probe. It exits at once, so its claim lasts by the clock. */
export function claimPick(cooldown: Cooldown, now: number): boolean {
  if (!isDue(cooldown, now) || isTaken(readLock(pathOf(cooldown.model, "probe", cooldown.account)), cooldown, now))
    return false;
  const lock = readLock(pathOf(cooldown.model, "pick"));
  const isLeased = lock.since > cooldown.at && Math.abs(now - lock.since) < PROBE_LEASE_MS;
  return !isLeased && takeLock(lock, thisProcess(), now) !== undefined;
}

/** Of the processes that were waiting for a model that serves again, one gets true in each `turnMs`. */
export function claimReturn(model: string, turnMs: number, now: number): boolean {
  const lock = readLock(pathOf(model, "return"));
  return Math.abs(now - lock.since) >= turnMs && takeLock(lock, thisProcess(), now) !== undefined;
}

/** When a model with no stated reset was last probed, by any process. Taking this lock claims its next probe. */
export function lastRound(model: string, account: string | undefined): Lock {
  return readLock(pathOf(model, "round", account));
}

/** Tells the processes that are waiting for a model that it has begun to answer again. */
export function announceRecovery(model: string, now: number): void {
  takeLock(readLock(pathOf(model, "served")), thisProcess(), now);
}

export function recoveredAt(model: string): number {
  return readLock(pathOf(model, "served")).since;
}
